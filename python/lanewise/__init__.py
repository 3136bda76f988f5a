"""Run GPU kernels written in Python, fast, on the CPU and on GPUs."""

import importlib
import os
from typing import TYPE_CHECKING, Any

# First, because in a conda environment it loads the newer libstdc++ that the packages there need.
import numpy as _numpy  # noqa: F401

from lanewise import _core, _generated as _generated, _hooks, _workers as _workers, types
from lanewise._core import (
    Array,
    CompileError,
    Device,
    DeviceError,
    DriverError,
    Error,
    Event,
    Graph,
    KernelWarning,
    LaunchError,
    LimitError,
    MissingDeviceError,
    Queue,
    StrayAccessWarning,
    Timer,
    __version__,
    devices,
)
from lanewise._kernel import Kernel, device, jit as kernel
from lanewise.types import *  # noqa: F403

_core.set_hooks(_hooks)

if TYPE_CHECKING:
    from lanewise import cuda, layout, ops, pyccel, solvers, sycl, trace
    from lanewise._cuda_cpp import compile_cuda
    from lanewise._install import install
    from lanewise._saved import load_kernels, save_kernels
    from lanewise.checker import check
    from lanewise.inspector import copy_map, inspect

__all__ = [
    "Array",
    "CompileError",
    "Device",
    "DeviceError",
    "DriverError",
    "Error",
    "Event",
    "Graph",
    "Kernel",
    "KernelWarning",
    "LaunchError",
    "LimitError",
    "MissingDeviceError",
    "Queue",
    "StrayAccessWarning",
    "Timer",
    "__version__",
    "check",
    "compile_cuda",
    "copy_map",
    "cuda",
    "device",
    "devices",
    "get_cmake_dir",
    "get_include",
    "inspect",
    "install",
    "kernel",
    "layout",
    "load_kernels",
    "ops",
    "pyccel",
    "save_kernels",
    "solvers",
    "sycl",
    "trace",
    "types",
]
__all__ += types.__all__


def get_include() -> str:
    """The folder to give a compiler with -I, so that it finds `lanewise/lanewise.h` and `lanewise/trace.h`."""
    from pathlib import Path

    package = Path(__file__).resolve().parent
    installed = package / "include"
    return str(installed if installed.is_dir() else package.parents[1] / "include")


def get_cmake_dir() -> str:
    """The folder to give CMake as `lanewise_DIR`, so that `find_package(lanewise)` finds the C++ library."""
    from pathlib import Path

    return str(Path(__file__).resolve().parent / "cmake")


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext lanewise` calls."""
    importlib.import_module("lanewise.notebook.magics").load(shell)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    """Load the parts that not every program needs when they are first used."""
    if name in ("cuda", "layout", "ops", "pyccel", "solvers", "sycl", "trace"):
        return importlib.import_module(f"lanewise.{name}")
    if name == "check":
        return importlib.import_module("lanewise.checker").check
    if name in ("inspect", "copy_map"):
        return getattr(importlib.import_module("lanewise.inspector"), name)
    if name in ("load_kernels", "save_kernels"):
        return getattr(importlib.import_module("lanewise._saved"), name)
    if name == "compile_cuda":
        return importlib.import_module("lanewise._cuda_cpp").compile_cuda
    if name == "install":
        return importlib.import_module("lanewise._install").install
    raise AttributeError(f"module 'lanewise' has no attribute {name!r}", name=name)


if "LANEWISE_CHECK_FOLDER" in os.environ:
    importlib.import_module("lanewise.checker.processes").join()
