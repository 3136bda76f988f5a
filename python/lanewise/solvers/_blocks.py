"""The building blocks. Each queues its work after `depends`, and returns the event for its end without waiting.

Without a `queue`, one takes that of its first device array, else the default device's.
"""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np

from lanewise import _core, cuda
from lanewise._core import Event, LaunchError, Queue
from lanewise._kernel import jit
from lanewise.solvers._device import block_sum, is_leader, multiply_dense, multiply_sparse, my_elements, total
from lanewise.solvers._matrices import as_csr, described


def _multiply_into(out: Any, multiply: Any, matrix: Any, x: Any, block_rows: int) -> None:
    def store(row: int, value: Any) -> float:
        out[row] = value
        return 0.0

    multiply(matrix, x, cuda.blockIdx.x * block_rows, block_rows, out.dtype.type(0), store)


@jit
def gemv_kernel(matrix: Any, x: Any, out: Any, block_rows: int) -> None:
    _multiply_into(out, multiply_dense, matrix, x, block_rows)


@jit
def sparse_gemv_kernel(matrix: Any, x: Any, out: Any, block_rows: int) -> None:
    _multiply_into(out, multiply_sparse, matrix, x, block_rows)


@jit
def axpby_kernel(a: Any, x: Any, b: Any, y: Any) -> None:
    a, b = y.dtype.type(a.item()), y.dtype.type(b.item())
    for i in my_elements(y.size):
        y[i] = a * x[i] + b * y[i] if b else a * x[i]


@jit
def sub_kernel(x: Any, y: Any, out: Any) -> None:
    for i in my_elements(out.size):
        out[i] = x[i] - y[i]


@jit
def dot_kernel(x: Any, y: Any, parts: Any) -> None:
    own = 0.0
    for i in my_elements(x.size):
        own += np.float64(x[i]) * y[i]
    part = block_sum(own)
    if is_leader():
        parts[cuda.blockIdx.x] = part


@jit
def total_kernel(parts: Any, out: Any) -> None:
    result = total(parts)
    if is_leader():
        out.fill(result)


def gemv(A: Any, x: Any, out: Any, *, queue: Queue | None = None, depends: Iterable[Event] = ()) -> Event:
    """`out = A @ x` for a dense matrix."""
    if as_csr(A) is not None:
        raise LaunchError("gemv takes a dense matrix\nhelp: use sparse_gemv")
    rows, columns = _shape("A", A, 2)
    _check_product(A, rows, columns, x, out)
    queue = _core.queue_for(queue, A, x, out)
    shape, block_rows = _core.dense_shape(queue.device, rows, columns)
    return queue.submit(gemv_kernel[shape], A, x, out, block_rows, depends=depends)


def sparse_gemv(A: Any, x: Any, out: Any, *, queue: Queue | None = None, depends: Iterable[Event] = ()) -> Event:
    """`out = A @ x` for a `CsrMatrix`, or a sparse matrix of SciPy or CuPy."""
    matrix = as_csr(A)
    if matrix is None:
        raise LaunchError(f"sparse_gemv takes a sparse matrix, but got {type(A).__name__}\nhelp: use gemv")
    rows, columns = matrix.shape
    _check_product(matrix.data, rows, columns, x, out)
    queue = _core.queue_for(queue, *matrix[:3], x, out)
    _core.check_sparse(queue, matrix[:3], rows, columns)
    shape, block_rows = _core.sparse_shape(queue.device, rows, len(matrix.data))
    return queue.submit(sparse_gemv_kernel[shape], matrix[:3], x, out, block_rows, depends=depends)


def axpby(a: Any, x: Any, b: Any, y: Any, *, queue: Queue | None = None, depends: Iterable[Event] = ()) -> Event:
    """`y = a * x + b * y`. `a` and `b` are numbers, or arrays of one element. If `b` is zero, `y` is not read."""
    size = _common_size(x=x, y=y)
    a, b = (float(v) if isinstance(v, numbers.Real) else _scalar(name, v) for name, v in (("a", a), ("b", b)))
    queue = _core.queue_for(queue, x, y, a, b)
    return queue.submit(axpby_kernel[_core.vector_shape(queue.device, size)], a, x, b, y, depends=depends)


def sub(x: Any, y: Any, out: Any, *, queue: Queue | None = None, depends: Iterable[Event] = ()) -> Event:
    """`out = x - y`. `out` may be one of the two."""
    size = _common_size(x=x, y=y, out=out)
    queue = _core.queue_for(queue, x, y, out)
    return queue.submit(sub_kernel[_core.vector_shape(queue.device, size)], x, y, out, depends=depends)


def dot(x: Any, y: Any, out: Any, *, queue: Queue | None = None, depends: Iterable[Event] = ()) -> Event:
    """Puts `x @ y`, summed in float64, into `out`, an array of one element."""
    size = _common_size(x=x, y=y)
    queue = _core.queue_for(queue, x, y, _scalar("out", out))
    blocks, threads = _core.vector_shape(queue.device, size)
    parts = queue.empty(blocks, np.float64)
    queue.submit(dot_kernel[blocks, threads], x, y, parts, depends=depends)
    return queue.submit(total_kernel[1, threads], parts, out)


def squared_norm(x: Any, out: Any, *, queue: Queue | None = None, depends: Iterable[Event] = ()) -> Event:
    """Puts `x @ x`, summed in float64, into `out`, an array of one element."""
    return dot(x, x, out, queue=queue, depends=depends)


def _reals(name: str, array: Any) -> Any:
    facts = described(array)
    if facts.dtype not in (np.float32, np.float64):
        raise LaunchError(f"{name} must hold float32 or float64, but holds {facts.dtype}")
    return facts


def _shape(name: str, array: Any, ndim: int) -> tuple[int, ...]:
    shape: tuple[int, ...] = _reals(name, array).shape
    if len(shape) != ndim:
        raise LaunchError(f"{name} must be a {'vector' if ndim == 1 else 'matrix'}, but has the shape {shape}")
    return shape


def _scalar(name: str, array: Any) -> Any:
    facts = _reals(name, array)
    if facts.size != 1 or isinstance(array, numbers.Number):
        raise LaunchError(f"{name} must be an array of one element, but is {type(array).__name__} {facts.shape}")
    return array


def _same(what: str, values: dict[str, Any]) -> None:
    if len(set(values.values())) > 1:
        listed = ", ".join(f"{name} has {value}" for name, value in values.items())
        raise LaunchError(f"the arrays must have the same {what}, but {listed}")


def _common_size(**vectors: Any) -> int:
    sizes = {name: _shape(name, vector, 1)[0] for name, vector in vectors.items()}
    _same("size", sizes)
    _same("type", {name: described(vector).dtype for name, vector in vectors.items()})
    return sizes.popitem()[1]


def _check_product(values: Any, rows: int, columns: int, x: Any, out: Any) -> None:
    for name, vector, size in (("x", x, columns), ("out", out, rows)):
        if (shape := _shape(name, vector, 1)) != (size,):
            raise LaunchError(f"A has the shape {(rows, columns)}, so {name} must have {(size,)}, but has {shape}")
    _same("type", {name: described(array).dtype for name, array in (("A", values), ("x", x), ("out", out))})
    if out is x or (isinstance(x, np.ndarray) and isinstance(out, np.ndarray) and np.shares_memory(x, out)):
        raise LaunchError("out must not overlap x, which every row reads")
