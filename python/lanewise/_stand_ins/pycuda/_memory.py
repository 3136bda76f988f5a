"""pycuda.driver's allocations and copies."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from lanewise import _core, cuda
from lanewise._stand_ins import twin
from lanewise._stand_ins.twin import HostArray


class Error(Exception): ...


class LogicError(Error): ...


class PointerHolderBase:
    def get_pointer(self) -> int:
        raise NotImplementedError

    def __int__(self) -> int:
        return int(self.get_pointer())

    __index__ = __int__


class DeviceAllocation(PointerHolderBase):
    def __init__(self, array: _core.Array) -> None:
        self._array: _core.Array | None = array
        self._address = _core.twin_lend(array, queue_of(None))

    def get_pointer(self) -> int:
        return self._address

    def free(self) -> None:
        if self._array is None:
            raise LogicError("the allocation has been freed already")
        self._array = None


def queue_of(stream: _core.Queue | None) -> _core.Queue:
    return twin.DEVICE.default_queue if stream is None else stream


def mem_alloc(bytes: int) -> DeviceAllocation:
    if operator.index(bytes) <= 0:
        raise LogicError("cuMemAlloc failed: invalid argument")
    return DeviceAllocation(queue_of(None).empty(operator.index(bytes), np.uint8))


def mem_alloc_like(ary: HostArray) -> DeviceAllocation:
    return mem_alloc(ary.nbytes)


def mem_alloc_pitch(width: int, height: int, access_size: int) -> tuple[DeviceAllocation, int]:
    pitch = -(-width // 512) * 512
    return mem_alloc(pitch * height), pitch


def mem_get_info() -> tuple[int, int]:
    return twin.DEVICE.memory_info()


def _on_device(pointer: Any, size: int, stream: _core.Queue, call: str, dtype: Any = np.uint8) -> _core.Array:
    address, step = int(pointer), np.dtype(dtype).itemsize
    memory = None if getattr(pointer, "_array", ...) is None else _core.twin_memory_at(address)
    if memory is None or address + size * step > memory.address + memory.size:
        raise LogicError(f"{call} failed: invalid argument: {size * step} bytes at {address:#x} are in no allocation")
    return _core.twin_view(memory, address, (size,), (step,), dtype, stream)


def _on_host(buffer: Any) -> HostArray:
    array = buffer if isinstance(buffer, np.ndarray) else np.asarray(memoryview(buffer))
    if not (array.flags.c_contiguous or array.flags.f_contiguous):
        raise ValueError("ndarray is not contiguous")
    return np.asarray(array).reshape(-1, order="A").view(np.uint8)


def memcpy_htod_async(dest: Any, src: Any, stream: _core.Queue | None = None) -> None:
    host, queue = _on_host(src), queue_of(stream)
    queue.copy(_on_device(dest, host.size, queue, "cuMemcpyHtoD"), host)


def memcpy_dtoh_async(dest: Any, src: Any, stream: _core.Queue | None = None) -> None:
    host, queue = _on_host(dest), queue_of(stream)
    _on_device(src, host.size, queue, "cuMemcpyDtoH").copy_to_host(host, stream=queue)


def memcpy_dtod_async(dest: Any, src: Any, size: int, stream: _core.Queue | None = None) -> None:
    queue = queue_of(stream)
    queue.copy(*(_on_device(each, size, queue, "cuMemcpyDtoD") for each in (dest, src)))


def _waiting(copy: Callable[..., None]) -> Callable[..., None]:
    def call(*arguments: Any, **keywords: Any) -> None:
        copy(*arguments, **keywords)
        queue_of(None).wait()

    return call


memcpy_htod = _waiting(memcpy_htod_async)
memcpy_dtoh = _waiting(memcpy_dtoh_async)
memcpy_dtod = _waiting(memcpy_dtod_async)


def _memset(dtype: Any) -> Callable[..., None]:
    def memset(dest: Any, data: int, count: int, stream: _core.Queue | None = None) -> None:
        _on_device(dest, count, queue_of(stream), "cuMemset", dtype)[:] = dtype(data)

    return memset


memset_d8 = memset_d8_async = _memset(np.uint8)
memset_d16 = memset_d16_async = _memset(np.uint16)
memset_d32 = memset_d32_async = _memset(np.uint32)


def to_device(bf_obj: Any) -> DeviceAllocation:
    allocation = mem_alloc(_on_host(bf_obj).size)
    memcpy_htod(allocation, bf_obj)
    return allocation


def from_device(devptr: Any, shape: Any, dtype: Any, order: Any = "C") -> HostArray:
    result: HostArray = np.empty(shape, dtype, order)
    memcpy_dtoh(result, devptr)
    return result


def from_device_like(devptr: Any, other_ary: HostArray) -> HostArray:
    return from_device(devptr, other_ary.shape, other_ary.dtype, "C" if other_ary.flags.c_contiguous else "F")


def _allocators(allocate: Callable[..., Any]) -> tuple[Callable[..., HostArray], ...]:
    def empty(shape: Any, dtype: Any, order: str = "C", mem_flags: int = 0) -> HostArray:
        with twin.DEVICE:
            return np.asarray(allocate(shape, dtype, order=order))

    def zeros(*arguments: Any, **keywords: Any) -> HostArray:
        (array := empty(*arguments, **keywords)).fill(0)
        return array

    def like(make: Callable[..., HostArray]) -> Callable[..., HostArray]:
        return lambda array, mem_flags=0: make(array.shape, array.dtype, "C" if array.flags.c_contiguous else "F")

    return empty, zeros, like(empty), like(zeros)


pagelocked_empty, pagelocked_zeros, pagelocked_empty_like, pagelocked_zeros_like = _allocators(cuda.pinned_array)
managed_empty, managed_zeros, managed_empty_like, managed_zeros_like = _allocators(cuda.managed_array)
