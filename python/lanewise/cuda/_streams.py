"""numba's streams and events, over lanewise's queues."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from lanewise import _core

if TYPE_CHECKING:
    import asyncio

StreamLike: TypeAlias = _core.Queue | int | None


class Stream(_core.Queue):
    """A queue, with the methods of numba's stream."""

    external = False

    def synchronize(self) -> None:
        """Wait for the work so far."""
        self.wait()

    @contextmanager
    def auto_synchronize(self) -> Iterator[Self]:
        """Wait for the stream at the end of the block."""
        yield self
        self.wait()

    def add_callback(self, callback: Callable[[Self, int, Any], object], arg: Any = None) -> None:
        """Wait for the work so far, then call `callback(stream, 0, arg)`."""
        self.wait()
        try:
            callback(self, 0, arg)
        except Exception as error:
            warnings.warn(f"a stream's callback raised {error!r}", stacklevel=2)

    def async_done(self) -> asyncio.Future[Self]:
        """An awaitable that gives this stream once the work so far is complete."""
        import asyncio

        reached = self.barrier()

        def wait() -> Any:
            reached.wait()
            return self

        return asyncio.get_running_loop().run_in_executor(None, wait)

    def __repr__(self) -> str:
        return f"<CUDA stream {self.handle} on {self.device.filter}>"

    def __int__(self) -> int:
        return self.handle

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle if self.device.backend == "cuda" else 0


class ExternalStream(Stream):
    """One that another library owns."""

    external = True


def stream() -> Stream:
    """A new stream. Its work is ordered with the default stream's, and with no other's."""
    return Stream(kind="linked")


def default_stream() -> Stream:
    """The stream of launches and copies that name none."""
    return Stream(kind="default")


_PER_THREAD_HANDLE = 2
_this_thread = threading.local()


def per_thread_default_stream() -> Stream:
    """CUDA's per-thread stream on the default device: another stream for each thread that uses it."""
    streams: dict[str, Stream] = vars(_this_thread)
    device = _core.Device().filter
    if device not in streams:
        streams[device] = external_stream(_PER_THREAD_HANDLE)
    return streams[device]


def external_stream(ptr: int) -> Stream:
    """A stream that another library owns, from its native handle."""
    if not isinstance(ptr, int):
        raise TypeError(f"a stream's handle is an int, not {type(ptr).__name__}")
    return ExternalStream(kind="linked", handle=ptr) if ptr else default_stream()


def queue_of(stream: StreamLike) -> _core.Queue:
    if isinstance(stream, _core.Queue):
        return stream
    if stream is None or (isinstance(stream, int) and stream == 0):
        return _core.Device().default_queue
    raise TypeError(f"expected a stream, or 0 for the default stream, not {stream!r}")


class Event:
    """A point in a stream. Until it is recorded, it counts as reached."""

    def __init__(self, timing: bool = True) -> None:
        self._timing = timing
        self._point: _core.Event | None = None

    def record(self, stream: StreamLike = 0) -> None:
        """Mark the end of the work that `stream` has been given so far."""
        self._point = queue_of(stream).barrier()

    def query(self) -> bool:
        """Whether the work before the event is complete."""
        return self._point is None or self._point.done

    def synchronize(self) -> None:
        """Wait for the work before the event."""
        if self._point is not None:
            self._point.wait()

    def wait(self, stream: StreamLike = 0) -> None:
        """Make the later work of `stream` wait for the event."""
        if self._point is not None:
            queue_of(stream).barrier([self._point])

    def elapsed_time(self, evtend: Event) -> float:
        """Milliseconds from this event to `evtend`. Waits for both."""
        if self._point is None or evtend._point is None:
            raise _core.DeviceError("both events must be recorded before the time between them is read")
        if not (self._timing and evtend._timing):
            raise _core.DeviceError("an event made with timing=False has no time")
        return evtend._point.nanoseconds_since(self._point) / 1e6


def event(timing: bool = True) -> Event:
    """A new event, which marks a point in a stream once it is recorded."""
    return Event(timing)


def event_elapsed_time(evtstart: Event, evtend: Event) -> float:
    """Milliseconds between two recorded events."""
    return evtstart.elapsed_time(evtend)
