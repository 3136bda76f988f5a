"""torch.cuda's streams and events."""

from __future__ import annotations

import threading
from typing import Any, Self

import torch

from lanewise._stand_ins import twin
from lanewise.cuda import _streams

__all__ = [
    "Event",
    "ExternalStream",
    "Stream",
    "StreamContext",
    "current_stream",
    "default_stream",
    "set_stream",
    "stream",
]


class Event(_streams.Event):
    def __init__(self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> None:
        super().__init__(enable_timing)

    def record(self, stream: _streams.StreamLike = None) -> None:
        super().record(current.stream if stream is None else stream)

    def wait(self, stream: _streams.StreamLike = None) -> None:
        super().wait(current.stream if stream is None else stream)

    def elapsed_time(self, evtend: _streams.Event) -> float:
        if not (self._timing and evtend._timing):
            raise ValueError("Both events must be created with argument 'enable_timing=True'.")
        if self._point is None or evtend._point is None:
            raise ValueError("Both events must be recorded before calculating elapsed time.")
        return super().elapsed_time(evtend)


class Stream(twin.Stream):
    """As in PyTorch, nothing orders it with the default stream."""

    device = torch.device("cuda", 0)
    device_index = priority = 0

    def __init__(self, device: Any = None, priority: int = 0) -> None:
        super().__init__("independent")
        self.priority = priority

    @property
    def cuda_stream(self) -> int:
        return self.handle

    stream_id = cuda_stream

    def query(self) -> bool:
        return self.done

    def is_capturing(self) -> bool:
        return False

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event

    def wait_stream(self, stream: Stream) -> None:
        self.barrier([stream.barrier()])

    def __enter__(self) -> Self:
        current.outer.append(current.stream)
        current.stream = self
        return self

    def __exit__(self, *_: object) -> None:
        current.stream = current.outer.pop()

    def __repr__(self) -> str:
        return f"<torch.cuda.Stream device=cuda:0 cuda_stream={self.handle:#x}>"


class ExternalStream(Stream):
    def __init__(self, stream_ptr: int, device: Any = None) -> None:
        twin.Stream.__init__(self, "linked", stream_ptr)


class _DefaultStream(Stream):
    def __init__(self) -> None:
        twin.Stream.__init__(self, "default")


_default = _DefaultStream()


class _Current(threading.local):
    def __init__(self) -> None:
        self.stream: Stream = _default
        self.outer: list[Stream] = []


current = _Current()


class StreamContext:
    def __init__(self, stream: Stream | None) -> None:
        self.stream = stream

    def __enter__(self) -> None:
        (self.stream or current.stream).__enter__()

    def __exit__(self, *_: object) -> None:
        current.stream.__exit__()


stream = StreamContext


def current_stream(device: Any = None) -> Stream:
    return current.stream


def default_stream(device: Any = None) -> Stream:
    return _default


def set_stream(stream: Stream | None) -> None:
    current.stream = stream or current.stream
