"""An array's memory as numba's driver shows it, and handles by which other processes use it in place."""

from __future__ import annotations

import ctypes
import dataclasses
import math
import mmap
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lanewise import _core
from lanewise.cuda._streams import StreamLike

# The process, its descriptor of the file, a checksum of that file's random name, and the allocation's place there.
_HANDLE = struct.Struct("<8sIIIQQ28x")
_MARK = b"lanewise"


@dataclasses.dataclass(frozen=True)
class MemoryPointer:
    """The bytes from an array's first element to the end of its last."""

    device_pointer: int
    size: int
    owner: _core.Array = dataclasses.field(compare=False, repr=False)

    @property
    def device_ctypes_pointer(self) -> ctypes.c_void_p:
        return ctypes.c_void_p(self.device_pointer)


def memory_of(array: _core.Array) -> MemoryPointer:
    return MemoryPointer(array.address, array.alloc_size, array)


def _bytes_of(memory: Any, size: int) -> Any:
    """The first bytes of a dense array on either side, or of a `MemoryPointer`."""
    array: Any = memory.owner if isinstance(memory, MemoryPointer) else memory
    if not (array.flags["C_CONTIGUOUS"] or array.flags["F_CONTIGUOUS"]):
        raise ValueError("the driver's copies need a contiguous array")
    if size > array.nbytes:
        raise ValueError(f"cannot copy {size} bytes: the array has {array.nbytes}")
    return array.ravel("A").view(np.uint8)[:size]


def device_to_host(dst: Any, src: Any, size: int, stream: StreamLike = 0) -> None:
    """Copy `size` bytes."""
    _bytes_of(src, size).copy_to_host(_bytes_of(dst, size), stream)


def host_to_device(dst: Any, src: Any, size: int, stream: StreamLike = 0) -> None:
    """Copy `size` bytes."""
    _bytes_of(dst, size).copy_to_device(_bytes_of(src, size), stream)


device_to_device = host_to_device


class _RawHandle(NamedTuple):
    reserved: bytes


def _checksum(process: int, descriptor: int) -> int:
    return zlib.crc32(bytes(Path(f"/proc/{process}/fd/{descriptor}").readlink()))


def _open_allocation(handle: bytes) -> tuple[_core.Array, int]:
    """The pages that hold it, and the address at which it starts there."""
    if len(handle) != _HANDLE.size or not handle.startswith(_MARK):
        raise _core.DeviceError("this is not an IPC handle from lanewise's CPU device")
    _, process, descriptor, checksum, place, size = _HANDLE.unpack(handle)
    if process == os.getpid():
        raise _core.DeviceError("an IPC handle can only be opened in another process than the one that made it")
    lead = place % mmap.PAGESIZE
    try:
        if _checksum(process, descriptor) != checksum:
            raise FileNotFoundError("another process has its number now")
        with Path(f"/proc/{process}/fd/{descriptor}").open("r+b", buffering=0) as file:
            pages = mmap.mmap(file.fileno(), lead + size, offset=place - lead)
    except OSError as error:
        raise _core.DeviceError(
            f"cannot open the IPC handle of process {process}, which must be running: {error}"
        ) from None
    address = np.frombuffer(pages, np.uint8).ctypes.data + lead
    return _core.twin_memory(address, size, pages), address


class IpcHandle:
    """It can be pickled. The array must live in its own process for as long as another has this open."""

    def __init__(self, base: MemoryPointer | None, handle: _RawHandle, size: int, offset: int = 0) -> None:
        self.base, self.handle, self.size, self.offset = base, handle, size, offset
        self._is_open = False

    def __reduce__(self) -> tuple[Any, ...]:
        return IpcHandle, (None, self.handle, self.size, self.offset)

    def open_array(self, context: object, shape: Any, dtype: Any, strides: Any = None) -> _core.Array:
        if self._is_open:
            raise ValueError("IpcHandle is already opened")
        allocation, address = _open_allocation(self.handle.reserved)
        if strides is None:
            extents = np.atleast_1d(shape).tolist()
            strides = [np.dtype(dtype).itemsize * math.prod(extents[axis + 1 :]) for axis in range(len(extents))]
        array = _core.twin_view(
            allocation, address + self.offset, shape, strides, dtype, allocation.device.default_queue
        )
        self._is_open = True
        return array

    def open(self, context: object) -> MemoryPointer:
        return memory_of(self.open_array(context, self.size, np.uint8))

    open_direct = open_staged = open

    def close(self) -> None:
        """Waits for the work on the memory, so that its owner sees all results."""
        if not self._is_open:
            raise ValueError("IpcHandle not opened")
        self._is_open = False
        _core.Device("cpu").synchronize()


class IpcArrayHandle:
    """In another process, `with handle as array` gives the array itself, not a copy."""

    def __init__(self, ipc_handle: IpcHandle, array_desc: dict[str, Any]) -> None:
        self._ipc_handle, self._array_desc = ipc_handle, array_desc

    def open(self) -> _core.Array:
        return self._ipc_handle.open_array(None, **self._array_desc)

    def close(self) -> None:
        self._ipc_handle.close()

    __enter__ = open

    def __exit__(self, *exception: object) -> None:
        self.close()


def handle_for(memory: MemoryPointer) -> IpcHandle:
    descriptor, place, size = _core.twin_share(memory.owner)
    raw = _HANDLE.pack(_MARK, os.getpid(), descriptor, _checksum(os.getpid(), descriptor), place, size)
    return IpcHandle(memory, _RawHandle(raw), memory.size, memory.device_pointer - place)


def handle_for_array(array: _core.Array) -> IpcArrayHandle:
    description = {"shape": array.shape, "strides": array.strides, "dtype": array.dtype}
    return IpcArrayHandle(handle_for(memory_of(array)), description)


@contextmanager
def open_ipc_array(handle: Any, shape: Any, dtype: Any, strides: Any = None, offset: int = 0) -> Iterator[_core.Array]:
    """Give the array that another process has shared, from the bytes of its handle, inside the block."""
    opened = IpcHandle(None, _RawHandle(bytes(handle)), 0, offset)
    array = opened.open_array(None, shape, dtype, strides)
    try:
        yield array
    finally:
        opened.close()
