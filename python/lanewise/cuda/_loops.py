"""Kernels that call a device function once for each point of a broadcast shape."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lanewise._kernel import jit
from lanewise.cuda import _intrinsics
from lanewise.cuda._streams import StreamLike

THREADS = 256


class Operand(NamedTuple):
    value: Any  # a NumPy scalar, or an array on the host or the device
    core_rank: int  # the trailing axes that the function sees
    as_array: bool  # the function takes an array; of one element, if there are no core axes

    @property
    def loop_shape(self) -> tuple[int, ...]:
        return tuple(self.value.shape[: self.value.ndim - self.core_rank])


def _access(name: str, operand: Operand, shape: tuple[int, ...]) -> str:
    """The expression for the part of `operand` that belongs to the point (i0, i1, ...) of `shape`."""
    axes = enumerate(operand.loop_shape, len(shape) - len(operand.loop_shape))
    indices = [f"i{axis}" if size == shape[axis] else "0" for axis, size in axes]
    if operand.as_array and not operand.core_rank:
        indices[-1] = f"{indices[-1]}:{indices[-1]} + 1"
    return f"{name}[{', '.join(indices)}]" if indices else name


def _source(operands: Sequence[Operand], shape: tuple[int, ...], returns: bool) -> str:
    names = [f"a{k}" for k in range(len(operands))]
    accesses = [_access(name, operand, shape) for name, operand in zip(names, operands)]
    call = f"function({', '.join(accesses[: len(accesses) - returns])})"
    lines = [f"def loop(count, shape, {', '.join(names)}):", "    i0 = cuda.grid(1)", "    if i0 < count:"]
    lines += [f"        i0, i{axis} = divmod(i0, shape[{axis}])" for axis in range(len(shape) - 1, 0, -1)]
    lines += [f"        {accesses[-1]} = {call}" if returns else f"        {call}"]
    return "\n".join(lines) + "\n"


def _flattened(operands: Sequence[Operand], shape: tuple[int, ...]) -> list[Operand] | None:
    """The operands with one loop axis, which saves the kernel its divisions, if their layouts allow."""
    if not all(not o.loop_shape or (o.loop_shape == shape and o.value.flags["C_CONTIGUOUS"]) for o in operands):
        return None
    count = math.prod(shape)
    return [
        o._replace(value=o.value.reshape(count, *o.value.shape[len(shape) :])) if o.loop_shape else o for o in operands
    ]


class Loop:
    """If the function `returns` a value, that goes to the last operand. Otherwise it is given them all."""

    def __init__(self, function: Any, returns: bool, options: dict[str, Any]) -> None:
        self._function = function
        self._returns = returns
        self._options = options
        self._kernels: dict[str, Any] = {}

    def run(self, operands: Sequence[Operand], shape: tuple[int, ...], stream: StreamLike) -> None:
        count = math.prod(shape)
        if count == 0:
            return
        if len(shape) != 1 and (flat := _flattened(operands, shape)):
            operands, shape = flat, (count,)
        operands = [o._replace(value=o.value.reshape(1)) if _needs_an_axis(o) else o for o in operands]
        source = _source(operands, shape, self._returns)
        if source not in self._kernels:
            names = {"__name__": __name__, "cuda": _intrinsics, "function": self._function}
            exec(compile(source, "<lanewise ufunc>", "exec"), names)
            self._kernels[source] = jit(**self._options)(names["loop"])
        self._kernels[source][-(-count // THREADS), THREADS, stream](count, shape, *(o.value for o in operands))


def _needs_an_axis(operand: Operand) -> bool:
    return operand.value.ndim == 0 and not isinstance(operand.value, np.generic)
