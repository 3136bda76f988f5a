"""Sparse matrices, linear operators, interpolators and the like, each of which holds SciPy's or NumPy's own."""

from __future__ import annotations

import copy
import functools
import importlib
from typing import Any

import numpy as np

from lanewise import _core
from lanewise._stand_ins.cupy.forwarding import Classes, Function, Host, MixingError, forward, forwarded, unwrap, wrap
from lanewise._stand_ins.cupy.residents import Resident
from lanewise._stand_ins.cupy.streams import Device, current

_OPERATORS = "add sub mul truediv matmul pow".split()
_SPECIALS = [
    *(f"__{side}{name}__" for name in _OPERATORS for side in ("", "r", "i")),
    *(f"__{name}__" for name in "neg abs eq ne lt le gt ge call getitem setitem".split()),
]


def _forward(name: str, function: Function, *call: Any) -> Any:
    try:
        return forward(name, function, *call)
    except MixingError as error:  # CuPy's classes check their own arguments, and raise another kind.
        raise ValueError(*error.args) from None


class _Proxy(Resident):
    _kind: Any
    _takes = Host.NONE
    __array_priority__ = 101

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        for name in ("matvec", "rmatvec", "matmat", "rmatmat"):  # of a program's own kind of LinearOperator
            if hasattr(type(self), f"_{name}"):
                keywords |= {**dict(zip(("dtype", "shape"), arguments)), name: getattr(self, f"_{name}")}
                keywords.setdefault("matvec", None)
                arguments = ()
        first = arguments[0] if arguments else None
        is_shape = type(first) is tuple and all(isinstance(each, int | np.integer) for each in first)
        if type(first).__module__.startswith("scipy.sparse"):
            arguments = first.copy(), *arguments[1:]  # type: ignore[union-attr]
        host = Host.ALL if is_shape else self._takes
        self._host = _forward(type(self).__name__, self._kind, host, arguments, keywords)._host

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        _core.twin_make_way(current.stream)
        found = getattr(self._host, name)
        if callable(found) and not hasattr(found, "shape"):
            return forwarded(
                f"{type(self).__name__}.{name}", found, Host.ALL if name in ("reshape", "transpose") else Host.NONE
            )
        return found if name == "shape" else wrap(found, [], scalars=False)

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_") and hasattr(getattr(self, "_host", None), name):
            setattr(self._host, name, unwrap(value, [], False))
        else:
            super().__setattr__(name, value)

    @property
    def device(self) -> Device:
        return Device()

    def get(self, stream: Any = None) -> Any:
        (stream or current.stream).wait()
        return copy.deepcopy(self._host)

    def __reduce__(self) -> tuple[Any, ...]:
        return wrap, (self.get(), [])

    def __str__(self) -> str:
        return str(self.get())

    def __repr__(self) -> str:
        return repr(self._host)


def _special(name: str) -> Function:
    host = Host.ALL if name.endswith("item__") else Host.NONE

    def method(*arguments: Any, **keywords: Any) -> Any:
        function = getattr(type(arguments[0]._host), name)
        return _forward(f"{type(arguments[0]).__name__}.{name}", function, host, arguments, keywords)

    return method


@functools.cache
def proxy_class(kind: type) -> type[Resident] | None:
    """The same family of classes, for the device. None for a class that holds no arrays."""
    if not (kind.__module__.startswith(("scipy.", "SuperLU")) or kind is np.poly1d or kind.__name__ == "SuperLU"):
        return None
    if issubclass(kind, BaseException):
        return None
    bases = tuple(filter(None, map(proxy_class, kind.__bases__))) or (_Proxy,)
    members: dict[str, Any] = {name: _special(name) for name in _SPECIALS if name in vars(kind)}
    if "__iter__" in vars(kind):
        members["__iter__"] = lambda self: (wrap(each, []) for each in self._host)
    module = (
        "cupy"
        if kind is np.poly1d
        else ".".join(["cupyx", *(each for each in kind.__module__.split(".") if each[0] != "_")])
    )
    return type(kind.__name__, bases, {**members, "_kind": kind, "__module__": module, "__doc__": kind.__doc__})


Classes.for_object = staticmethod(proxy_class)


def public_class(kind: type, host: Host) -> Any:
    proxy: Any = proxy_class(kind)
    proxy._takes = host
    return proxy


def _test(name: str) -> Function:
    return lambda x: isinstance(x, _Proxy) and getattr(importlib.import_module("scipy.sparse"), name)(x._host)


issparse, isspmatrix, isspmatrix_coo, isspmatrix_csc, isspmatrix_csr, isspmatrix_dia = map(
    _test, ("issparse", "isspmatrix", "isspmatrix_coo", "isspmatrix_csc", "isspmatrix_csr", "isspmatrix_dia")
)
