"""A transposed copy of a matrix on the device."""

from typing import Any

from lanewise import _core
from lanewise.cuda._memory import device_array


def transpose(a: _core.Array, b: _core.Array | None = None) -> Any:
    """Writes the transpose of `a` into `b`, or into a new array, and returns that."""
    if a.ndim != 2:
        raise ValueError(f"only a matrix can be transposed, and this array has {a.ndim} dimensions")
    if b is None:
        with a.device:
            b = device_array(a.shape[::-1], a.dtype, stream=a.stream)
    b.copy_to_device(a.T, stream=a.stream)
    return b
