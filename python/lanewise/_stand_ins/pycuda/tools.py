"""pycuda.tools."""

import functools
from typing import Any

import numpy as np

from lanewise._stand_ins.cupy.parameters import cpp_type
from lanewise._stand_ins.pycuda import _memory, driver
from lanewise._unsupported import unsupported

context_dependent_memoize = functools.cache


def make_default_context() -> driver.Context:
    return driver.Device(0).make_context()


def clear_context_caches() -> None:
    """No cache here depends on a context."""


def dtype_to_ctype(dtype: Any) -> str:
    if np.dtype(dtype).kind not in "biufc" or np.dtype(dtype) == np.float16:
        raise ValueError(f"unable to map dtype '{np.dtype(dtype)}'")
    return cpp_type(np.dtype(dtype)).replace("complex", "pycuda::complex")


class DeviceData:
    def __init__(self, dev: driver.Device | None = None) -> None:
        device = dev or driver.Device(0)
        self.max_threads, self.warp_size = device.max_threads_per_block, device.warp_size
        self.shared_memory, self.registers = device.max_shared_memory_per_block, device.max_registers_per_block


class DeviceMemoryPool:
    """The device pools its memory anyway."""

    allocate = staticmethod(_memory.mem_alloc)

    def free_held(self) -> None:
        _memory.queue_of(None).device.trim()

    stop_holding = free_held


def __getattr__(name: str) -> Any:
    raise unsupported("pycuda.tools", name)
