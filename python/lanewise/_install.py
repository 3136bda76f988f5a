"""Makes other libraries' imports resolve to lanewise."""

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from lanewise._core import CompileError
from lanewise._stand_ins import hooks
from lanewise._unsupported import unsupported

# numba-dpex has moved its names between these modules over the years.
_DPEX_MODULES = """core core.exceptions core.kernel_interface core.kernel_interface.indexers
    core.kernel_interface.utils core.types core.types.kernel_api core.types.kernel_api.index_space_ids experimental
    experimental.kernel_iface kernel_api kernel_api.atomic_ref kernel_api.index_space_ids kernel_api.local_accessor
    kernel_api.memory_enums kernel_api.private_array kernel_api.ranges types"""

_ALWAYS = {
    "numba.cuda": "lanewise.cuda",
    "numba.cuda._internal.cuda_bf16": "lanewise.cuda.bf16",
    "numba.cuda._internal.cuda_fp8": "lanewise.cuda.fp8",
    "numba.cuda._internal": "lanewise.cuda",
    "numba.cuda.api": "lanewise.cuda",
    "numba.cuda.np": "lanewise._numba.np",
    "numba.cuda.core": "lanewise._numba.core",
    "numba.cuda.types": "lanewise.types",
    "numba_dppy": "lanewise.sycl",
    "numba_dpex": "lanewise.sycl",
    **{f"numba_dpex.{module}": "lanewise.sycl" for module in _DPEX_MODULES.split()},
    "pyccel.cuda": "lanewise.pyccel.cuda",
    "pyccel.decorators": "lanewise.pyccel.decorators",
}
# For each package, the aliases that apply where it is not installed.
_STAND_INS = {
    "numba": {"numba": "lanewise._numba", "numba.types": "lanewise.types", "numba.core.types": "lanewise.types"},
    "dpctl": {"dpctl": "lanewise._dpctl", "dpctl._memory": "lanewise._dpctl.memory"},
    "dpnp": {"dpnp": "lanewise._dpnp"},
    "pyccel": {"pyccel": "lanewise.pyccel"},
}


def _is_inside(name: str, package: str) -> bool:
    return name == package or name.startswith(f"{package}.")


def _is_installed(package: str) -> bool:
    """A folder that only has the name, such as one for a user's examples, does not count."""
    spec = importlib.util.find_spec(package)
    return spec is not None and spec.origin is not None


def _refuse_if_missing_from_stand_in(name: str, path: Sequence[str] | None) -> None:
    """`from dpnp import x` at last looks for a module x, under the stand-in's own name."""
    parent, _, child = name.rpartition(".")
    if parent in ("lanewise._dpctl", "lanewise._dpnp") and PathFinder.find_spec(name, path) is None:
        package = parent.removeprefix("lanewise._")
        raise ModuleNotFoundError(str(unsupported(package, child)), name=f"{package}.{child}")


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
            _refuse_if_missing_from_stand_in(name, path)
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


def _join_numbas_errors(errors: ModuleType) -> None:
    """Makes the real numba's `TypingError` catch our compile errors, which keep their own text."""
    CompileError.__init__ = Exception.__init__  # type: ignore[method-assign]
    CompileError.__bases__ = (*CompileError.__bases__, errors.TypingError)
    for name, value in (("msg", property(str)), ("loc", None), ("contexts", ())):
        setattr(CompileError, name, value)


def install() -> None:
    """Make `numba.cuda`, `numba_dppy`, `numba_dpex` and Pyccel's CUDA imports resolve to lanewise from now on.

    Where numba, dpctl, dpnp or pyccel is not installed, a stand-in takes its name. On the CPU device, CuPy, PyCUDA and
    PyTorch's `cuda` device get stand-ins too.
    """
    if _aliases in sys.meta_path:
        return
    libraries = hooks.chosen()
    has_numba = _is_installed("numba")
    stand_ins = [aliases for name, aliases in _STAND_INS.items() if not _is_installed(name)]
    sys.meta_path.insert(0, _aliases)
    for aliases in [*stand_ins, _ALWAYS]:
        for alias, package in aliases.items():
            _aliases.add(alias, package)
    if has_numba:
        hooks.AfterImport("numba.core.errors", _join_numbas_errors)
    if "cupy" in libraries:
        sys.meta_path.insert(0, hooks.CupyFinder())
    if "pycuda" in libraries:
        sys.meta_path.insert(0, hooks.PycudaFinder(lambda: _aliases.add("pycuda", "lanewise._stand_ins.pycuda")))
    if "torch" in libraries:
        hooks.AfterImport("torch", hooks.attach_to_torch)
