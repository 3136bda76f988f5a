"""A reader that leaves early, as `head` does, costs neither a traceback nor a report's file."""

import contextlib
import os
import select
import signal
import sys
from collections.abc import Iterator
from typing import Any, TextIO

STATUS = 128 + signal.SIGPIPE


def drop_closed() -> bool:
    """From now on, discards what goes to a standard stream that has lost its reader. Returns whether one has."""
    poll = select.poll()
    for descriptor in (1, 2):
        poll.register(descriptor, select.POLLERR)
    closed = [descriptor for descriptor, events in poll.poll(0) if events & (select.POLLERR | select.POLLHUP)]
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        for descriptor in closed:
            os.dup2(nowhere.fileno(), descriptor)
    return bool(closed)


@contextlib.contextmanager
def _tolerated() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        if not drop_closed():
            raise


class Forgiving:
    """A standard stream that can be written even when nobody reads it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        with _tolerated():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with _tolerated():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def flush() -> None:
    """Before Python does so at its end, where it would complain."""
    for stream in (sys.stdout, sys.stderr):
        if stream is not None and not getattr(stream, "closed", False):
            Forgiving(stream).flush()


def forgive() -> None:
    """For the rest of the process, in which only the command itself prints."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is not None and not isinstance(stream, Forgiving):
            setattr(sys, name, Forgiving(stream))
