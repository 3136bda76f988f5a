"""The kernels of a solve as a set, for the C++ driver."""

import inspect
import itertools
import os
from collections import defaultdict

from lanewise import _core, _saved
from lanewise._kernel import Kernel
from lanewise.solvers import _iterations

BY_NAME = {_core.SOLVER_PREFIX + name: value for name, value in vars(_iterations).items() if isinstance(value, Kernel)}

_SCALARS = {int: "int64", float: "float64", bool: "boolean"}
# By parameter. Any other array is a vector of the system's type.
_ARRAYS = defaultdict(
    lambda: "{real}[::1]",
    matrix="{real}[:, ::1]",
    report="int64[::1]",
    out="{out}[::1]",
    **dict.fromkeys(["indices", "indptr"], "{index}[::1]"),
    **dict.fromkeys(["image", "curvatures", "state"], "float64[::1]"),
    **dict.fromkeys(["sums", "norms", "history"], "float64[:, ::1]"),
)


def kernels() -> dict[str, Kernel]:
    """The kernels that the C++ solvers need, by name, typed for every system that they take."""
    for kernel in BY_NAME.values():
        parameters = inspect.signature(kernel.py_func).parameters.values()
        signature = ", ".join(_SCALARS.get(parameter.annotation) or _ARRAYS[parameter.name] for parameter in parameters)
        for real, index in itertools.product(("float32", "float64"), ("uint32", "uint64")):
            for out in (real, "float64"):
                kernel.compile(f"void({signature.format(real=real, index=index, out=out)})")
    return dict(BY_NAME)


def save_kernels(path: str | os.PathLike[str]) -> None:
    """Write those kernels to a file, from which a C++ program with no Python in it can load them and solve."""
    _saved.save_kernels(path, kernels())
