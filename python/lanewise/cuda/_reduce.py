"""`cuda.reduce`."""

from collections.abc import Callable
from typing import Any

from lanewise import _core
from lanewise._kernel import jit
from lanewise.cuda import _intrinsics
from lanewise.cuda._memory import device_array
from lanewise.cuda._operands import in_stream_order, operand_of
from lanewise.cuda._streams import StreamLike, queue_of

THREADS = 256
CHUNK = 32 * THREADS


def _folding_kernel(combine: Any) -> Any:
    """A kernel in which each block folds one chunk of `values` into one element of `totals`."""
    cuda: Any = _intrinsics

    def fold(values: Any, totals: Any, initial: Any) -> None:
        tile = cuda.shared.array(THREADS, totals.dtype)
        thread, block = cuda.threadIdx.x, cuda.blockIdx.x
        start = block * CHUNK
        count = min(CHUNK, values.size - start)
        if thread < count:
            total = values[start + thread]
            for k in range(thread + THREADS, count, THREADS):
                total = combine(total, values[start + k])
            tile[thread] = total
        half = THREADS // 2
        while half > 0:
            cuda.syncthreads()
            if thread < half and thread + half < count:
                tile[thread] = combine(tile[thread], tile[thread + half])
            half //= 2
        if thread == 0:
            totals[block] = tile[0] if initial is None else combine(tile[0], initial)

    return jit(fold)


def _ordered_kernel(combine: Any) -> Any:
    """A kernel in which one thread folds `values`, from the left, into `totals[0]`."""

    def fold(values: Any, totals: Any, initial: Any) -> None:
        total = values[0] if initial is None else combine(initial, values[0])
        for k in range(1, values.size):
            total = combine(total, values[k])
        totals[0] = total

    return jit(fold)


class Reduce:
    """Makes a reduction of a function of two values, which must be associative and commutative."""

    def __init__(self, functor: Callable[[Any, Any], Any]) -> None:
        self._fold = _folding_kernel(functor if isinstance(functor, _core.Dispatcher) else jit(functor, device=True))

    def __call__(
        self, arr: Any, size: int | None = None, res: Any = None, init: Any = 0, stream: StreamLike = 0
    ) -> Any:
        """Combine `init`, unless it is None, and the first `size` elements of `arr`.

        The result is returned, or with `res`, a device array, left in `res[0]` with no wait.
        """
        if arr.ndim != 1:
            raise TypeError(f"a reduction takes an array of one dimension, not {arr.ndim}")
        values, res = operand_of(arr), operand_of(res)
        if init is not None and values.dtype.names is None:
            _core.check_number(init, values.dtype)
        with in_stream_order([values, res], stream):
            return self._combine(values[:size], res, init, stream)

    def _combine(self, values: Any, res: Any, init: Any, stream: StreamLike) -> Any:
        initial = None if init is None else values.dtype.type(init)
        if values.size == 0:
            if initial is None:
                raise TypeError("a reduction of an empty array needs an initial value")
            if res is None:
                return initial
            res[0] = initial
            return None
        with values.device if isinstance(values, _core.Array) else _core.Device():
            totals = self._launch(values, res, initial, stream)
        if res is not None:
            return None
        queue_of(stream).wait()
        return totals[0]

    def _launch(self, values: Any, res: Any, initial: Any, stream: StreamLike) -> Any:
        blocks = 0
        while blocks != 1:
            blocks = -(-values.size // CHUNK)
            totals = res if blocks == 1 and res is not None else device_array(blocks, values.dtype, stream=stream)
            self._fold[blocks, THREADS, stream](values, totals, initial if blocks == 1 else None)
            values = totals
        return values


class OrderedReduce(Reduce):
    """Combines from the left, as NumPy does, so any device function of two values will do."""

    def __init__(self, function: Any) -> None:
        self._fold = _ordered_kernel(function)

    def _launch(self, values: Any, res: Any, initial: Any, stream: StreamLike) -> Any:
        totals = device_array(1, values.dtype, stream=stream) if res is None else res
        self._fold[1, 1, stream](values, totals, initial)
        return totals
