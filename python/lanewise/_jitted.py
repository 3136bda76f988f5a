"""Functions that were meant for a compiler on the host. They run there as plain Python, and kernels can call them."""

import functools
import inspect
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from lanewise import _core, _kernel, types

# These say how to compile for the host, and change no result.
_HOST_OPTIONS = frozenset(
    {"_nrt", "cache", "forceobj", "looplift", "mlir_mode", "no_cfunc_wrapper", "no_cpython_wrapper", "no_rewrites"}
    | {"nogil", "nopython", "parallel", "pipeline_class", "target", "target_backend"}
)
_OPTIONS = frozenset({"boundscheck", "debug", "error_model", "fastmath", "forceinline", "inline", "locals"})


def _element(declared: Any) -> np.dtype[Any] | None:
    """None unless it is a number's type."""
    return np.dtype(str(declared)) if str(declared) in np.sctypeDict else None


def _converted(value: Any, declared: Any) -> Any:
    dtype = _element(declared)
    return value if dtype is None else np.asarray(value).astype(dtype).item()


class Jitted:
    """On the host, it converts numbers to and from the nearest of its signatures."""

    __reduce__: Any = _kernel.Kernel.__reduce__

    def __init__(self, function: Callable[..., Any], signatures: Any, options: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self.py_func, self.options = function, options
        self._written = _kernel.listed(signatures)

    @functools.cached_property
    def declared_signatures(self) -> list[types.Signature]:
        return [types.as_signature(each) for each in self._written]

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if self.options.get("locals"):
            raise _core.Error(
                f"{self.py_func.__name__} declares locals=, which plain Python cannot keep\n"
                "help: call it from a kernel, or install numba"
            )
        if not self.declared_signatures:
            return self.py_func(*arguments, **keywords)
        bound = inspect.signature(self.py_func).bind(*arguments, **keywords)
        bound.apply_defaults()
        signature = self._nearest(bound.args)
        for value, declared in zip(bound.args, signature.args):
            if _element(declared) is not None:
                _core.check_number(value, _element(declared))
        return _converted(self.py_func(*map(_converted, bound.args, signature.args)), signature.return_type)

    def _nearest(self, values: tuple[Any, ...]) -> types.Signature:
        numbers = [
            k for k, value in enumerate(values) if isinstance(value, int | float | complex | np.number | np.bool_)
        ]

        def fits(k: int, declared: Any) -> bool:
            if isinstance(values[k], np.ndarray):
                return (values[k].ndim, str(values[k].dtype)) == (getattr(declared, "ndim", 0), str(declared.dtype))
            return (k in numbers) == (_element(declared) is not None)

        candidates = [
            each
            for each in self.declared_signatures
            if len(each.args) == len(values) and all(map(fits, range(len(values)), each.args))
        ]
        best = _core.choose_loop(
            [[_element(each.args[k]) for k in numbers] for each in candidates],
            [(np.asarray(values[k]).dtype, False) for k in numbers],
        )
        if best is None:
            raise TypeError(
                f"No matching definition: {self.py_func.__name__} is declared for {self.declared_signatures}"
            )
        return candidates[best]


def declared(function: Callable[..., Any], signatures: Any, options: dict[str, Any]) -> Any:
    """`function`, with what numba's `jit` or `overload` was told about it."""
    if unknown := options.keys() - _OPTIONS - _HOST_OPTIONS:
        raise TypeError(f"there is no option {min(unknown)!r}")
    kept = {name: value for name, value in options.items() if name in _OPTIONS and value and value != "never"}
    if signatures or kept:
        return Jitted(function, signatures, kept)
    vars(function)["py_func"] = function
    return function


def jit(signature_or_function: Any = None, locals: Any = None, **options: Any) -> Any:
    """Leave the function to run as plain Python. Kernels can call it, and keep its signatures and options."""
    options["locals"] = locals
    if isinstance(signature_or_function, FunctionType):
        return declared(signature_or_function, None, options)
    return lambda function: declared(function, signature_or_function, options)
