"""pycuda.curandom."""

from typing import Any

import numpy as np

from lanewise._stand_ins.pycuda.gpuarray import GPUArray, to_gpu
from lanewise._unsupported import unsupported


def rand(shape: Any, dtype: Any = np.float32, stream: Any = None) -> GPUArray:
    """As in PyCUDA, NumPy's global generator gives the seed."""
    return to_gpu(np.random.default_rng(np.random.randint(2**31 - 1)).random(shape, dtype))


def __getattr__(name: str) -> Any:
    raise unsupported("pycuda.curandom", name)
