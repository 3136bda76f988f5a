"""Makes other libraries' imports resolve to lanewise."""

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_CUDA = {
    "numba.cuda": "lanewise.cuda",
    "numba.cuda.core": "lanewise._numba.core",
    "numba.cuda.types": "lanewise.types",
}
_STAND_IN = {"numba": "lanewise._numba", "numba.types": "lanewise.types", "numba.core.types": "lanewise.types"}


def _is_inside(name: str, package: str) -> bool:
    return name == package or name.startswith(f"{package}.")


class _Aliases:
    """An import hook. An alias is the very module that it stands for, never a second copy."""

    def __init__(self) -> None:
        self._packages: dict[str, str] = {}

    def add(self, alias: str, package: str) -> None:
        self._packages[alias] = package
        imported = [name for name in sys.modules if _is_inside(name, alias)]
        for name in imported:
            del sys.modules[name]
        if imported:
            importlib.import_module(alias)  # replaces the attribute of its parent too

    def _target(self, name: str) -> str | None:
        alias = max((alias for alias in self._packages if _is_inside(name, alias)), key=len, default=None)
        return alias and self._packages[alias] + name.removeprefix(alias)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        ours = self._target(name)
        if ours is None:
            return None
        if importlib.util.find_spec(ours) is None:
            raise ModuleNotFoundError(f"lanewise does not support {name}", name=name)
        loader: Any = self
        return ModuleSpec(name, loader, loader_state=ours)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        assert placeholder.__spec__ is not None
        sys.modules[placeholder.__name__] = importlib.import_module(placeholder.__spec__.loader_state)


_aliases = _Aliases()


def install() -> None:
    """Make `numba.cuda` resolve to lanewise from now on. If numba is not installed, `numba` becomes a stand-in."""
    if _aliases in sys.meta_path:
        return
    has_numba = importlib.util.find_spec("numba") is not None
    sys.meta_path.insert(0, _aliases)
    for alias, package in (_CUDA if has_numba else _STAND_IN | _CUDA).items():
        _aliases.add(alias, package)


class _InstallWhenUnpickled:
    def __reduce__(self) -> tuple[Any, ...]:
        return install, ()


def install_in_spawned_processes() -> None:
    """A child that `multiprocessing` spawns imports the main script again, after it unpickles its parent's settings."""
    from multiprocessing import spawn

    settings = spawn.get_preparation_data
    spawn.get_preparation_data = lambda name: {**settings(name), "lanewise": _InstallWhenUnpickled()}
