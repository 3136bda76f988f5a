"""cupy.cuda's pointers and pools. NumPy allocates the arrays, so a pool only counts and limits them."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from lanewise import _core
from lanewise._stand_ins import twin
from lanewise._stand_ins.cupy.residents import OutOfMemoryError, usage
from lanewise._stand_ins.cupy.streams import Device, current

__all__ = [
    "BaseMemory",
    "Memory",
    "MemoryAsyncPool",
    "MemoryPointer",
    "MemoryPool",
    "OutOfMemoryError",
    "PinnedMemoryPool",
    "UnownedMemory",
    "alloc",
    "alloc_pinned_memory",
    "get_allocator",
    "malloc_async",
    "malloc_managed",
    "set_allocator",
    "set_pinned_memory_allocator",
    "using_allocator",
]


class BaseMemory:
    ptr: int
    size: int
    device_id = 0
    device = Device()

    def __int__(self) -> int:
        return self.ptr


class UnownedMemory(BaseMemory):
    def __init__(self, ptr: int, size: int, owner: object, device_id: int = -1) -> None:
        self.ptr, self.size, self._owner = ptr, size, owner


class Memory(UnownedMemory):
    def __init__(self, size: int) -> None:
        array = current.stream.empty(size, np.uint8)
        super().__init__(_core.twin_lend(array, current.stream), size, array)


class MemoryPointer:
    device_id = 0
    device = Device()

    def __init__(self, mem: BaseMemory, offset: int) -> None:
        self.mem, self.ptr = mem, mem.ptr + offset

    def __int__(self) -> int:
        return self.ptr

    def __add__(self, offset: int) -> MemoryPointer:
        return MemoryPointer(self.mem, self.ptr - self.mem.ptr + offset)

    def __sub__(self, offset: int) -> MemoryPointer:
        return self + -offset

    def _bytes(self, size: int, stream: _core.Queue) -> _core.Array:
        memory = _core.twin_memory_at(self.ptr)
        if memory is None:
            raise ValueError(f"the address {self.ptr:#x} is not in the device's memory")
        return _core.twin_view(memory, self.ptr, (size,), (1,), np.uint8, stream)

    def copy_from_device(self, src: MemoryPointer, size: int, stream: Any = None) -> None:
        stream = stream or current.stream
        _core.twin_copy(stream, self._bytes(size, stream), src._bytes(size, stream))

    def copy_from_host(self, mem: Any, size: int, stream: Any = None) -> None:
        stream = stream or current.stream
        _core.twin_copy(stream, self._bytes(size, stream), _host_bytes(mem, size).copy())

    def copy_to_host(self, mem: Any, size: int, stream: Any = None) -> None:
        self._bytes(size, stream or current.stream).copy_to_host(_host_bytes(mem, size))

    def memset(self, value: int, size: int, stream: Any = None) -> None:
        self._bytes(size, stream or current.stream)[:] = value & 0xFF

    copy_from_device_async, copy_from_host_async = copy_from_device, copy_from_host
    copy_to_host_async, memset_async = copy_to_host, memset


def _host_bytes(address: Any, size: int) -> twin.HostArray:
    return np.asarray((ctypes.c_uint8 * size).from_address(getattr(address, "value", address)))


def pointer_to(array: _core.Array) -> MemoryPointer:
    address = _core.twin_lend(array, current.stream) if array.size else 0
    whole = _core.twin_memory_at(address)
    first = 0 if whole is None else _core.twin_lend(whole, current.stream)
    return MemoryPointer(UnownedMemory(first, 0 if whole is None else whole.size, array), address - first)


def alloc(size: int) -> MemoryPointer:
    return MemoryPointer(Memory(size), 0)


malloc_managed = malloc_async = alloc


def alloc_pinned_memory(size: int) -> twin.HostArray:
    with twin.DEVICE:
        return _core.host_array("pinned", size, np.uint8)


class MemoryPool:
    """All pools count the same arrays."""

    def __init__(self, allocator: object = None) -> None:
        pass

    def malloc(self, size: int) -> MemoryPointer:
        return alloc(size)

    def used_bytes(self) -> int:
        return usage.used

    def total_bytes(self) -> int:
        return usage.peak

    def free_bytes(self) -> int:
        return usage.peak - usage.used

    def n_free_blocks(self) -> int:
        return 0

    def free_all_blocks(self, stream: object = None) -> None:
        usage.peak = usage.used

    def set_limit(self, size: int | None = None, fraction: float | None = None) -> None:
        limit = size if fraction is None else int(fraction * twin.DEVICE.memory_bytes)
        if (size is not None and fraction is not None) or (limit or 0) < 0 or (fraction or 0) > 1:
            raise ValueError("give a size of 0 or more, or a fraction from 0 to 1")
        usage.limit, usage.peak = limit or 0, usage.used

    def get_limit(self) -> int:
        return usage.limit

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        return None


MemoryAsyncPool = MemoryPool


class PinnedMemoryPool:
    def __init__(self, allocator: object = None) -> None:
        pass

    def malloc(self, size: int) -> twin.HostArray:
        return alloc_pinned_memory(size)

    def n_free_blocks(self) -> int:
        return 0

    def free_all_blocks(self) -> None:
        twin.DEVICE.trim()


default_pool, default_pinned_pool = MemoryPool(), PinnedMemoryPool()
_allocators: list[Callable[[int], Any]] = [default_pool.malloc]


def get_allocator() -> Callable[[int], Any]:
    return _allocators[-1]


def set_allocator(allocator: Callable[[int], Any] | None = None) -> None:
    """It is only remembered."""
    _allocators[-1] = allocator or alloc


@contextmanager
def using_allocator(allocator: Callable[[int], Any] | None = None) -> Iterator[None]:
    _allocators.append(allocator or alloc)
    try:
        yield
    finally:
        _allocators.pop()


def set_pinned_memory_allocator(allocator: object = None) -> None:
    """Has no effect: all pinned memory comes from the runtime's pool."""
