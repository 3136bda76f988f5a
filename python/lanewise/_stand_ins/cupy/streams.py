"""cupy.cuda's devices, streams and events."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from typing import Any, ClassVar, Self

from lanewise import _core
from lanewise._stand_ins import twin
from lanewise.cuda import _streams

__all__ = ["Device", "Event", "ExternalStream", "Stream", "get_current_stream", "get_device_id", "get_elapsed_time"]


class CUDARuntimeError(RuntimeError):
    def __init__(self, status: int, message: str = "") -> None:
        super().__init__(message or f"CUDA error {status}")
        self.status = status


def check_device(number: int) -> None:
    if number != 0:
        raise CUDARuntimeError(101, f"cudaErrorInvalidDevice: invalid device ordinal {number}; there is one device")


class Device:
    def __init__(self, device: Device | int | None = None) -> None:
        self.id = 0 if device is None else int(device)

    def __int__(self) -> int:
        return self.id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and other.id == self.id

    def __hash__(self) -> int:
        return self.id

    def __repr__(self) -> str:
        return f"<CUDA Device {self.id}>"

    def use(self) -> Self:
        check_device(self.id)
        return self

    __enter__ = use

    def __exit__(self, *_: object) -> None:
        return None

    @property
    def _ours(self) -> _core.Device:
        check_device(self.id)
        return twin.DEVICE

    def synchronize(self) -> None:
        self._ours.synchronize()

    @property
    def compute_capability(self) -> str:
        return "".join(map(str, self._ours.compute_capability))

    @property
    def mem_info(self) -> tuple[int, int]:
        return self._ours.memory_info()

    @property
    def attributes(self) -> dict[str, int]:
        return {_camel_case(name): value for name, value in self._ours.attributes.items()}


def _camel_case(name: str) -> str:
    """The runtime's spelling of one of the driver's attributes. It is not of one mind about processors."""
    name = name.title().replace("_", "")
    return re.sub("^Multiprocessor|(?<=ThreadsPer)Multiprocessor", "MultiProcessor", name)


class Event(_streams.Event):
    def __init__(self, block: bool = False, disable_timing: bool = False, interprocess: bool = False) -> None:
        super().__init__(timing=not disable_timing)

    def record(self, stream: _streams.StreamLike = None) -> None:
        super().record(current.stream if stream is None else stream)

    @property
    def done(self) -> bool:
        return self.query()


class Stream(twin.Stream):
    null: ClassVar[Stream]
    ptds: ClassVar[Stream]
    device_id = 0

    def __init__(self, null: bool = False, non_blocking: bool = False, ptds: bool = False, priority: int = 0) -> None:
        super().__init__("default" if null else "independent" if non_blocking else "linked")
        self.is_non_blocking, self.priority = non_blocking, priority

    @classmethod
    def from_external(cls, stream: Any) -> Stream:
        return ExternalStream(stream.handle if isinstance(stream, _core.Queue) else stream.__cuda_stream__()[1])

    @property
    def ptr(self) -> int:
        return self.handle

    def use(self) -> Self:
        current.stream = self
        return self

    def __enter__(self) -> Self:
        current.outer.append(current.stream)
        return self.use()

    def __exit__(self, *_: object) -> None:
        current.stream = current.outer.pop()

    def record(self, event: Event | None = None) -> Event:
        event = event or Event(disable_timing=True)
        event.record(self)
        return event

    def launch_host_func(self, callback: Callable[[Any], object], arg: Any) -> None:
        self.add_callback(lambda _stream, _status, given: callback(given), arg)

    def is_capturing(self) -> bool:
        return False

    def __repr__(self) -> str:
        return f"<Stream {self.ptr} (device {0 if self.ptr else -1})>"


class ExternalStream(Stream):
    def __init__(self, ptr: int, device_id: int = -1) -> None:
        twin.Stream.__init__(self, "linked", int(ptr))


Stream.null, Stream.ptds = Stream(null=True), Stream(ptds=True)


class _Current(threading.local):
    def __init__(self) -> None:
        self.stream = Stream.null
        self.outer: list[Stream] = []


current = _Current()


def get_current_stream(device_id: int = -1) -> Stream:
    return current.stream


def get_device_id() -> int:
    return 0


def get_elapsed_time(start_event: Event, end_event: Event) -> float:
    return start_event.elapsed_time(end_event)
