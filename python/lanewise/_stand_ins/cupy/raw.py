"""cupy.RawKernel and cupy.RawModule. Libraries make these when they are imported, so nothing is compiled before use."""

from __future__ import annotations

import functools
import re
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lanewise import _core
from lanewise._cuda_cpp import CudaKernel, CudaModule
from lanewise._stand_ins import twin
from lanewise._stand_ins.cupy import memory
from lanewise._stand_ins.cupy.residents import ResidentArray
from lanewise._stand_ins.cupy.streams import current
from lanewise._unsupported import UnsupportedError

_DEFAULT_SHARED_BYTES = 48 * 1024
# NVRTC's own options, which change nothing here.
_IGNORED = ("-builtin-", "-dc", "-device-c", "-device-int128", "-minimal", "-pch", "-rdc", "-relocatable", "-remove-")
# A macro that is not meant for the headers that come before the source.
_OWN_MACRO = re.compile(r"-D\s*(?!_|NDEBUG\b|CUDA_)(\w+)(?:=(.*[^\\\n]))?")
_ATTRIBUTES = """binary_version cache_mode_ca const_size_bytes local_size_bytes max_threads_per_block num_regs
    ptx_version""".split()


class CompileException(_core.CompileError):
    def get_message(self) -> str:
        return str(self)


class CUDADriverError(RuntimeError):
    def __init__(self, status: int, message: str = "") -> None:
        super().__init__(message or f"CUDA error {status}")
        self.status = status


@functools.lru_cache(maxsize=4096)
def compiled(
    source: str, options: tuple[str, ...], name: str, wanted_by: str, expressions: tuple[str, ...] = ()
) -> CudaModule:
    """As in CuPy, equal sources share a module, and so its variables."""
    words = [word for option in options for word in (shlex.split(option) if option.startswith("--") else [option])]
    kept = [word for word in words if not f"-{word.lstrip('-')}".startswith(_IGNORED)]
    architecture = [] if any("arch" in word.partition("=")[0] for word in kept) else ["-arch=native"]
    # NVRTC reads fewer headers first than we do, so there a macro may have a name such as T.
    if macros := [found for word in kept if (found := _OWN_MACRO.fullmatch(word)) and f"-U{found[1]}" not in kept]:
        kept = [word for word in kept if word not in {found[0] for found in macros}]
        source = "".join(f"#define {found[1]} {found[2] or 1}\n" for found in macros) + f"#line 1\n{source}"
    try:
        return CudaModule(source, [*architecture, "-default-device", *kept], name, wanted_by, expressions, is_raw=True)
    except _core.CompileError as error:
        ours = CompileException(str(error))
        ours.file, ours.line = error.file, error.line
        raise ours from None


def _passed(value: Any) -> Any:
    if isinstance(value, ResidentArray | int | float | complex | np.number | np.bool_) or value is None:
        return value
    if isinstance(value, memory.MemoryPointer):
        return value.ptr
    if isinstance(value, np.ndarray | np.void):
        if value.size != 1:
            raise TypeError(f"a NumPy array is passed by value, so it must have one element, but this has {value.size}")
        return value.tobytes()
    if _core.twin_takes(value) or hasattr(value, "__cuda_array_interface__") or isinstance(value, _core.Array):
        return value
    raise TypeError(f"Unsupported type {type(value)}")


class RawKernel:
    def __init__(
        self,
        code: str,
        name: str,
        options: Sequence[str] = (),
        backend: str = "nvrtc",
        *,
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        jitify: bool = False,
    ) -> None:
        self.code, self.name, self.options, self.backend = code, name, tuple(options), backend
        self.enable_cooperative_groups = enable_cooperative_groups
        self.preferred_shared_memory_carveout = -1
        self._module: Callable[[], CudaModule] = functools.partial(
            compiled, code, self.options, f"<{name}>", "cupy.RawKernel"
        )
        self._opted_bytes: int | None = None

    @functools.cached_property
    def kernel(self) -> CudaKernel:
        try:
            return self._module()[self.name]
        except KeyError as error:
            raise CUDADriverError(500, f"CUDA_ERROR_NOT_FOUND: named symbol not found: {error.args[0]}") from None

    def __call__(
        self, grid: Any, block: Any, args: Sequence[Any], *, shared_mem: int | None = 0, stream: Any = None
    ) -> None:
        if shared_mem and shared_mem > self.max_dynamic_shared_size_bytes:
            message = f"{shared_mem} bytes of shared memory are more than max_dynamic_shared_size_bytes allows"
            raise CUDADriverError(1, f"CUDA_ERROR_INVALID_VALUE: {message}")
        try:
            self.kernel[grid, block, stream or current.stream, shared_mem or 0](*map(_passed, args))
        except _core.LimitError as error:
            raise CUDADriverError(1, f"CUDA_ERROR_INVALID_VALUE: {error}") from None

    def compile(self, log_stream: Any = None) -> None:
        self.kernel.compile()

    @property
    def max_dynamic_shared_size_bytes(self) -> int:
        return _DEFAULT_SHARED_BYTES - self.shared_size_bytes if self._opted_bytes is None else self._opted_bytes

    @max_dynamic_shared_size_bytes.setter
    def max_dynamic_shared_size_bytes(self, size: int) -> None:
        if not 0 <= size <= twin.DEVICE.max_shared_bytes - self.shared_size_bytes:
            raise CUDADriverError(1, f"CUDA_ERROR_INVALID_VALUE: no block can have {size} bytes of shared memory")
        self._opted_bytes = size

    @property
    def shared_size_bytes(self) -> int:
        return self.kernel.compile().shared_bytes

    @property
    def attributes(self) -> dict[str, int]:
        typed, (major, minor) = self.kernel.compile(), twin.DEVICE.compute_capability
        with twin.DEVICE:
            return {
                "max_threads_per_block": typed.max_threads_per_block,
                "shared_size_bytes": typed.shared_bytes,
                "const_size_bytes": typed.constant_bytes,
                "local_size_bytes": typed.local_bytes,
                "num_regs": typed.registers_per_thread,
                "ptx_version": 10 * major + minor,
                "binary_version": 10 * major + minor,
                "cache_mode_ca": 0,
                "max_dynamic_shared_size_bytes": self.max_dynamic_shared_size_bytes,
                "preferred_shared_memory_carveout": self.preferred_shared_memory_carveout,
            }

    def __getattr__(self, name: str) -> int:
        if name not in _ATTRIBUTES:
            raise AttributeError(f"'RawKernel' object has no attribute {name!r}")
        return self.attributes[name]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "kernel"}


class RawModule:
    def __init__(
        self,
        *,
        code: str | None = None,
        path: str | Path | None = None,
        options: Sequence[str] = (),
        backend: str = "nvrtc",
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        name_expressions: Sequence[str] | None = None,
        jitify: bool = False,
    ) -> None:
        if (code is None) == (path is None):
            raise TypeError("Exactly one of `code` and `path` keyword arguments must be given.")
        self.code, self.file_path, self.options, self.backend = code, path, tuple(options), backend
        self.name_expressions = tuple(name_expressions) if name_expressions else None
        self.enable_cooperative_groups = enable_cooperative_groups

    @functools.cached_property
    def module(self) -> CudaModule:
        if self.code is None:
            raise UnsupportedError(f"{self.file_path} is code for a GPU, which the CPU cannot run\nhelp: pass code=")
        return compiled(self.code, self.options, "<RawModule>", "cupy.RawModule", self.name_expressions or ())

    def _module(self) -> CudaModule:
        return self.module

    def compile(self, log_stream: Any = None) -> None:
        self._module()

    def get_function(self, name: str) -> RawKernel:
        self.compile()
        kernel = RawKernel(self.code or "", name, self.options, self.backend)
        kernel._module = self._module
        kernel.compile()
        return kernel

    def get_global(self, name: str) -> memory.MemoryPointer:
        try:
            return memory.pointer_to(self.module.variable(name))
        except KeyError as error:
            raise CUDADriverError(500, f"CUDA_ERROR_NOT_FOUND: named symbol not found: {error.args[0]}") from None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "module"}
