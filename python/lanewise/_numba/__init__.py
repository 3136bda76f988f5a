"""What `import numba` gives after `lanewise.install()` where numba is not installed.

Kernels are compiled as always. Functions for numba's own CPU compiler run as plain Python.
"""

import threading
from typing import Any

from lanewise import cuda, types
from lanewise._intrinsic import Intrinsic
from lanewise._jitted import jit
from lanewise._numba import core, extending
from lanewise._numba.core import config, errors
from lanewise._numba.core.errors import *
from lanewise._numba.np.numpy_support import carray as carray, farray as farray
from lanewise._numba.ufuncs import guvectorize, vectorize
from lanewise.types import *

__version__ = "0.62.0"  # of numba, for programs that ask for a recent one

prange = range
_thread = threading.local()


class _LiteralUnroll(Intrinsic):
    """In plain Python a loop over mixed types needs no help."""

    def __call__(self, items: Any) -> Any:
        return items


literal_unroll = _LiteralUnroll("numba.literal_unroll", "The tuple itself: any loop may run over items of mixed types.")


njit = jit


def set_num_threads(n: int) -> None:
    """Only remembered: `prange` is serial here, and LANEWISE_THREADS sets the workers of kernels."""
    if not 1 <= n <= config.NUMBA_NUM_THREADS:
        raise ValueError(f"the number of threads must be from 1 to {config.NUMBA_NUM_THREADS}, not {n}")
    _thread.count = n


def get_num_threads() -> int:
    return getattr(_thread, "count", config.NUMBA_NUM_THREADS)


def get_thread_id() -> int:
    return 0


def __getattr__(name: str) -> Any:
    raise AttributeError(f"numba is not installed, and lanewise's stand-in for it has no {name!r}", name=name)
