"""Backtraces: a warp's frames, then the Python frames that launched it."""

import itertools
import linecache
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import gdb
from gdb.FrameDecorator import FrameDecorator, FrameVars  # type: ignore[attr-defined]

from .warp import Warp, frames, is_kernel_frame, kernel_frame, read_json


def _path(read: Callable[[], str]) -> str:
    """gdb takes the name of a file for UTF-8, and only its error has the bytes of one that is not."""
    try:
        return read()
    except UnicodeDecodeError as error:
        return os.fsdecode(error.object)


def path_of(place: gdb.Symtab_and_line) -> str:
    return _path(place.symtab.fullname)


def describe_place(place: gdb.Symtab_and_line) -> str:
    return f"{os.fsencode(_path(lambda: place.symtab.filename)).decode(errors='replace')}:{place.line}"


def describe_line(frame: gdb.Frame) -> str:
    place = frame.find_sal()
    linecache.checkcache(path := path_of(place))
    return f"{place.line}\t{linecache.getline(path, place.line).rstrip()}"


def describe_location(frame: gdb.Frame) -> str:
    """The function and its place, then the line of source."""
    return f"{frame.name()} (...) at {describe_place(frame.find_sal())}\n{describe_line(frame)}"


class HostFrame(NamedTuple):
    function: str
    file: str
    line: int


def host_frames() -> list[HostFrame]:
    """Innermost first."""
    found = [HostFrame(*each) for each in read_json(Warp()["host_frames"])]
    for first in found[:1]:
        found[0] = first._replace(function="<launch>" if first.function in ("", "<module>") else first.function)
    return found


class _KernelFrame(FrameDecorator):
    def address(self) -> None:
        return None

    def filename(self) -> str:
        return describe_place(self.inferior_frame().find_sal()).rpartition(":")[0]

    # gdb's own versions of these read the file's name too.
    def line(self) -> int:
        return self.inferior_frame().find_sal().line

    def frame_args(self) -> Any:
        return FrameVars(self.inferior_frame()).fetch_frame_args()

    def frame_locals(self) -> Any:
        return FrameVars(self.inferior_frame()).fetch_frame_locals()


class _Launch(_KernelFrame):
    """Stands in the place of one of the frames that the program puts under the kernel's for this."""

    def __init__(self, base: Any, host: HostFrame) -> None:
        super().__init__(base)
        self._host = host

    def function(self) -> str:
        return self._host.function

    def filename(self) -> str:
        return Path(self._host.file).name

    def line(self) -> int:
        return self._host.line

    def frame_args(self) -> None:
        return None

    def frame_locals(self) -> None:
        return None


class _Filter:
    name = "lanewise"
    priority = 100
    enabled = True

    def filter(self, iterator: Iterator[Any]) -> Iterator[Any]:
        was_in_kernel = False
        for frame in iterator:
            if is_kernel_frame(frame.inferior_frame()):
                was_in_kernel = True
                yield _KernelFrame(frame)
            elif not was_in_kernel:
                yield frame
            else:
                yield from map(_Launch, itertools.chain([frame], iterator), host_frames())
                return


class _Move(gdb.Command):
    """Select and print a stack frame above or below this one.
    Usage: up|down [N]

    These are gdb's own commands, except that above a kernel they show the Python frames that launched it."""

    def __init__(self, name: str) -> None:
        super().__init__(name, gdb.COMMAND_STACK)
        self._name = name

    def invoke(self, argument: str, from_tty: bool) -> None:
        try:
            before = gdb.selected_frame()
            gdb.execute(f"{self._name}-silently {argument}")
            levels = [frame.level() for frame in frames() if is_kernel_frame(frame)] if kernel_frame() else []
            above = gdb.selected_frame().level() - levels[-1] if levels else 0
            if above <= 0:
                gdb.execute("frame")
                return
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None
        if above > len(hosts := host_frames()):
            before.select()
            raise gdb.GdbError("Initial frame selected; you can't go up.")
        host = hosts[above - 1]
        gdb.write(f"#{levels[-1] + above:<2} {host.function} () at {Path(host.file).name}:{host.line}\n")
        gdb.write(f"{host.line}\t{linecache.getline(host.file, host.line).rstrip()}\n")


def install() -> None:
    _Move("up")
    _Move("down")
    gdb.frame_filters[_Filter.name] = _Filter()
