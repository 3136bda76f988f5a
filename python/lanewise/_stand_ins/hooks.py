"""The import hook that puts the stand-ins in place. It imports nothing until the program does."""

import importlib
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from lanewise import _core

_LIBRARIES = ("cupy", "pycuda", "torch")


def chosen() -> list[str]:
    """The libraries that LANEWISE_STAND_INS names."""
    text = os.environ.get("LANEWISE_STAND_INS", "").strip() or ",".join(_LIBRARIES)
    names = text.lower().replace(",", " ").split()
    if names != ["none"] and not set(names) <= set(_LIBRARIES):
        raise _core.Error(f"LANEWISE_STAND_INS must be none, or name some of {','.join(_LIBRARIES)}, but is {text!r}")
    return names


def _is_on_the_cpu() -> bool:
    try:
        return _core.Device().backend == "cpu"
    except _core.MissingDeviceError:
        return False


class CupyFinder:
    def __init__(self) -> None:
        self._stands_in = False

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        package = name.partition(".")[0]
        if package not in ("cupy", "cupyx"):
            return None
        if "cupy" not in sys.modules and "cupyx" not in sys.modules:
            self._stands_in = _is_on_the_cpu()
        if not self._stands_in:
            return None
        if name not in importlib.import_module("lanewise._stand_ins.cupy.names").MODULES:
            return None
        loader: Any = self
        return ModuleSpec(name, loader, origin="lanewise", is_package=True)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        importlib.import_module("lanewise._stand_ins.cupy.modules").fill(module)


class PycudaFinder:
    """It finds nothing itself. At the first import on the CPU it calls `stand_in`, which prepares a later finder."""

    def __init__(self, stand_in: Callable[[], None]) -> None:
        self._stand_in = stand_in

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> None:
        if name == "pycuda" and _is_on_the_cpu():
            self._stand_in()


def attach_to_torch(_torch: ModuleType) -> None:
    if _is_on_the_cpu():
        importlib.import_module("lanewise._stand_ins.torch.attach").attach()


class AfterImport:
    """Calls a function with a module once the program has imported that."""

    def __init__(self, name: str, then: Callable[[ModuleType], None]) -> None:
        self._name, self._then = name, then
        self._loader: Any = None
        if name in sys.modules:
            then(sys.modules[name])
        else:
            sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != self._name:
            return None
        others = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, others), None)
        if spec is not None and spec.loader is not None:
            self._loader, spec.loader = spec.loader, self  # type: ignore[assignment]
        return spec

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        module.__spec__.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        self._then(module)
