"""`pyccel.cuda`."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from lanewise import _core
from lanewise._core import synchronize
from lanewise._intrinsic import Intrinsic
from lanewise.pyccel._annotations import dtype_of

__all__ = ["blockDim", "blockIdx", "device_empty", "gridDim", "host_empty", "synchronize", "threadIdx"]

threadIdx = Intrinsic("pyccel.cuda.threadIdx", "threadIdx(dim): the thread's position in its block; 0 is x.")
blockIdx = Intrinsic("pyccel.cuda.blockIdx", "blockIdx(dim): the block's position in the grid.")
blockDim = Intrinsic("pyccel.cuda.blockDim", "blockDim(dim): the number of threads in a block.")
gridDim = Intrinsic("pyccel.cuda.gridDim", "gridDim(dim): the number of blocks in the grid.")


def host_empty(shape: int | Sequence[int], dtype: Any = "float", order: Literal["C", "F"] = "C") -> Any:
    """An uninitialised NumPy array."""
    return np.empty(shape, dtype_of(dtype), order)


def device_empty(shape: int | Sequence[int], dtype: Any = "float", order: Literal["C", "F"] = "C") -> _core.Array:
    """An uninitialised array on the device."""
    return _core.Array(shape, None, dtype_of(dtype), order=order)


def __getattr__(name: str) -> Any:
    raise AttributeError(f"pyccel.cuda.{name} does not exist, or lanewise does not support it", name=name)
