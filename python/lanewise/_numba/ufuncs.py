"""`numba.vectorize` and `numba.guvectorize` for the stand-in. With signatures, every target is compiled."""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from lanewise import _jitted
from lanewise.cuda import vectorizers


def _without_target(options: dict[str, Any]) -> dict[str, Any]:
    target = options.pop("target", "cpu")
    if target not in ("cpu", "parallel", "cuda"):
        raise ValueError(f"the target must be 'cpu', 'parallel' or 'cuda', not {target!r}")
    return options


def _in_plain_python(function: Callable[..., Any], **options: Any) -> Any:
    declared = _jitted.declared(function, None, options)
    ufunc = np.vectorize(declared)
    # Kernels can call it.
    vars(ufunc).update(py_func=function, declared_signatures=[], options=getattr(declared, "options", {}))
    return ufunc


def vectorize(signatures: Any = (), **options: Any) -> Any:
    if isinstance(signatures, FunctionType):
        return _in_plain_python(signatures)
    if not signatures and options.get("target") != "cuda":
        options.pop("identity", None)  # only `reduce` would use it, which this one lacks
        return functools.partial(_in_plain_python, **_without_target(options))
    in_order = options.get("target") != "cuda"
    decorate = vectorizers.vectorize(signatures, **_without_target(options))

    def build(function: Any) -> Any:
        ufunc = decorate(function)
        ufunc.reduces_in_order = in_order
        return ufunc

    return build


def guvectorize(signatures: Any, layout: str, **options: Any) -> Any:
    return vectorizers.guvectorize(signatures, layout, **_without_target(options))
