"""Builds CuPy's modules. Each name is made when it is first used, so SciPy is imported only by those who need it."""

import functools
import importlib
import operator
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from lanewise._stand_ins.cupy import array, forwarding, objects
from lanewise._stand_ins.cupy.forwarding import Host
from lanewise._stand_ins.cupy.names import MODULES, Names
from lanewise._unsupported import unsupported

_Maker = Callable[[], Any]


def _own(module: str, name: str) -> Any:
    return getattr(importlib.import_module(f"{__package__}.{module}"), name)


def _forwarded(name: str, host_module: str, host_name: str, group: str) -> Any:
    found = operator.attrgetter(host_name)(importlib.import_module(host_module))
    if group == "same":
        return found
    if group in ("queries", "readers"):
        return forwarding.queried(name, found, reads=group == "readers")
    if isinstance(found, np.ufunc):
        return array.ufunc(name, found)
    if group == "sizes":
        return forwarding.sized(name, found)
    if group == "methods":
        return forwarding.delegated(name, found)
    host = Host[group.upper()]
    return objects.public_class(found, host) if isinstance(found, type) else forwarding.forwarded(name, found, host)


def _makers(module: str, names: Names) -> dict[str, _Maker]:
    makers: dict[str, _Maker] = {}
    for group in (each for each in Names._fields if each not in ("host", "own")):
        for entry in getattr(names, group).split():
            ours, _, theirs = entry.partition("=")
            makers[ours] = functools.partial(_forwarded, f"{module}.{ours}", names.host, theirs or ours, group)
    for entry in names.own.split():
        source, _, listed = entry.partition(":")
        for name in listed.split(",") if listed else _own(source, "__all__"):
            makers[name] = functools.partial(_own, source, name)
            # Libraries tell CuPy's objects by their class's module.
            if not listed and isinstance(kind := _own(source, name), type) and kind.__module__.startswith("lanewise."):
                kind.__module__ = module
    for other in MODULES:
        parent, _, name = other.rpartition(".")
        if parent == module:
            makers[name] = functools.partial(importlib.import_module, other)
    return makers


def fill(module: ModuleType) -> None:
    names = MODULES[module.__name__]
    if names.host.startswith("scipy"):
        try:
            importlib.import_module(names.host)
        except ImportError as error:
            raise ImportError(f"on the CPU, {module.__name__} needs SciPy\nhelp: pip install scipy") from error
    makers = _makers(module.__name__, names)

    def get(name: str) -> Any:
        if name == "__all__":  # An older NumPy or SciPy lacks some.
            return [each for each in makers if each[0] != "_" and hasattr(module, each)]
        if name not in makers:
            raise unsupported(module.__name__, name)
        setattr(module, name, found := makers[name]())
        return found

    vars(module).update(__getattr__=get, __dir__=lambda: sorted({*makers, *vars(module)}))
