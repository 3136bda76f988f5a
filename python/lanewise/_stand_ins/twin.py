"""What both stand-ins need of the CPU device: its memory as NumPy sees it, its streams, and NVTX's ranges."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np

from lanewise import _core, trace
from lanewise.cuda import _streams

HostArray: TypeAlias = np.ndarray[Any, Any]

DEVICE = _core.Device("cpu")


class Loan:
    """The base of each NumPy array that views memory of ours."""

    def __init__(self, memory: _core.Array, address: int) -> None:
        self.memory = memory
        self.__array_interface__ = {"version": 3, "shape": memory.shape, "typestr": "|u1", "data": (address, False)}


def view_at(address: int, shape: Any, dtype: Any, strides: Any, order: Any, stream: _core.Queue) -> HostArray:
    """A NumPy array in device memory whose address was handed out."""
    memory = _core.twin_memory_at(address)
    if memory is None:
        raise ValueError(f"the address {address:#x} is not in the device's memory")
    first = _core.twin_lend(memory, stream)
    return np.ndarray(shape, dtype, np.asarray(Loan(memory, first)), address - first, strides, order)


def borrow(value: object, stream: _core.Queue) -> HostArray:
    """Another library's device array, for use on `stream` after that library's work."""
    array = _core.as_array(value, sync=False)
    if isinstance(array.stream, _core.Queue) and array.stream != stream:
        stream.barrier([array.stream.barrier()])
    if array.size == 0:
        return np.empty(array.shape, array.dtype)
    return view_at(_core.twin_lend(array, stream), array.shape, array.dtype, array.strides, None, stream)


def export_dlpack(array: _core.Array, stream: int | None = None, **options: Any) -> Any:
    """`__dlpack__`. The capsule tells the truth, that its address is the host's, so no CUDA library is misled."""
    if stream is None and options.get("dl_device", ()) is None:  # how NumPy asks
        raise BufferError("a device array cannot be viewed on the host; copy it there first")
    if stream != -1:
        consumer = DEVICE.default_queue if stream in (None, 0, 1, 2) else _core.Queue(DEVICE, handle=stream)
        consumer.barrier([_streams.queue_of(array.stream).barrier()])
    if options.get("dl_device") == (2, 0):
        del options["dl_device"]
    return array.__dlpack__(**options)


class _Capsule:
    """A bare DLPack capsule, as an object that offers one."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __dlpack__(self, **_options: object) -> object:
        return self._capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return 1, 0


def device_array_in(capsule: object) -> _core.Array | None:
    """None if it is the host's. A capsule says "CPU" either way, so only its address tells."""
    return _core.twin_own(_core.as_array(_Capsule(capsule)))


class Stream(_streams.Stream):
    def __init__(self, kind: Any, handle: int | None = None) -> None:
        super().__init__(DEVICE, kind=kind, handle=handle if handle not in (0, 1) else 0)

    def wait_event(self, event: _streams.Event) -> None:
        _streams.Event.wait(event, self)


class _OpenRanges(threading.local):
    def __init__(self) -> None:
        self.regions: list[trace.region] = []


_open = _OpenRanges()


def push_range(message: str, *_colour: object, **_options: object) -> int:
    _open.regions.append(trace.region(message))
    _open.regions[-1].__enter__()
    return len(_open.regions) - 1


def pop_range() -> int:
    if not _open.regions:
        return -1
    _open.regions.pop().__exit__()
    return len(_open.regions)


def mark(message: str, *_colour: object, **_options: object) -> None:
    with trace.region(message):
        pass


@contextmanager
def no_effect(*_arguments: object, **_options: object) -> Iterator[None]:
    yield
