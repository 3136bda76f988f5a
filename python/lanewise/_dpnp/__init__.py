"""What `import dpnp` gives after `lanewise.install()` where dpnp is not installed: making arrays, and `asnumpy`."""

from typing import Any

import numpy as np
from numpy import allclose, array_equal, bool_, complexfloating, double, floating, intc, integer, issubdtype, single

from lanewise._dpctl import tensor as _tensor
from lanewise._dpctl.tensor import *
from lanewise._dpnp import random
from lanewise._unsupported import unsupported

__version__ = "0.15.0"  # of dpnp, for programs that ask for a recent one

ndarray = _tensor.usm_ndarray
identity = _tensor._uploading(np.identity)


def array(object: Any, dtype: Any = None, *, copy: Any = True, **options: Any) -> Any:
    return _tensor.asarray(object, dtype, copy=copy, **options)


def ascontiguousarray(a: Any, dtype: Any = None, **options: Any) -> Any:
    return _tensor.asarray(a, dtype, order="C", **options)


def asfortranarray(a: Any, dtype: Any = None, **options: Any) -> Any:
    return _tensor.asarray(a, dtype, order="F", **options)


def get_usm_ndarray(a: Any) -> Any:
    return a.get_array()


def __getattr__(name: str) -> Any:
    raise unsupported("dpnp", name)
