"""Between NumPy's dtypes and the types of signatures, and from pointers to arrays."""

import numpy as np

from lanewise._core import dtype_of_type as as_dtype
from lanewise._intrinsic import Intrinsic
from lanewise.types import from_dtype

__all__ = ["as_dtype", "carray", "farray", "from_dtype", "numpy_version"]

numpy_version = tuple(map(int, np.__version__.split(".")[:2]))

carray = Intrinsic("numba.carray", "carray(ptr, shape, dtype=None): the array in C's order that starts at a pointer.")
farray = Intrinsic("numba.farray", "farray(ptr, shape, dtype=None): the same in Fortran's order.")
