"""Run GPU kernels written in Python, fast, on the CPU and on GPUs."""

import importlib
from typing import TYPE_CHECKING, Any

from lanewise import types
from lanewise._core import (
    Array,
    CompileError,
    Device,
    DeviceError,
    Error,
    Event,
    LaunchError,
    Queue,
    StrayAccessWarning,
    Timer,
    __version__,
    devices,
)
from lanewise._kernel import Kernel, device
from lanewise._kernel import jit as kernel
from lanewise.types import *  # noqa: F403

if TYPE_CHECKING:
    from lanewise import cuda
    from lanewise._install import install

__all__ = [
    "Array",
    "CompileError",
    "Device",
    "DeviceError",
    "Error",
    "Event",
    "Kernel",
    "LaunchError",
    "Queue",
    "StrayAccessWarning",
    "Timer",
    "__version__",
    "cuda",
    "device",
    "devices",
    "install",
    "kernel",
    "types",
]
__all__ += types.__all__


def __getattr__(name: str) -> Any:
    """Load the parts that not every program needs when they are first used."""
    if name == "cuda":
        return importlib.import_module("lanewise.cuda")
    if name == "install":
        return importlib.import_module("lanewise._install").install
    raise AttributeError(f"module 'lanewise' has no attribute {name!r}", name=name)
