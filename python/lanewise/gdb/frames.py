"""Backtraces: a warp's frames, then the Python line that launched it."""

import linecache
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gdb
from gdb.FrameDecorator import FrameDecorator, FrameVars  # type: ignore[attr-defined]

from .warp import Warp, is_kernel_frame


def _path(read: Callable[[], str]) -> str:
    """gdb takes the name of a file for UTF-8, and only its error has the bytes of one that is not."""
    try:
        return read()
    except UnicodeDecodeError as error:
        return os.fsdecode(error.object)


def _file_of(frame: gdb.Frame) -> str:
    return os.fsencode(_path(lambda: frame.find_sal().symtab.filename)).decode(errors="replace")


def describe_location(frame: gdb.Frame) -> str:
    """The function and its place, then the line of source."""
    place = frame.find_sal()
    linecache.checkcache(path := _path(place.symtab.fullname))
    text = linecache.getline(path, place.line).rstrip()
    return f"{frame.name()} (...) at {_file_of(frame)}:{place.line}\n{place.line}\t{text}"


class _KernelFrame(FrameDecorator):
    def address(self) -> None:
        return None

    def filename(self) -> str:
        return _file_of(self.inferior_frame())

    # gdb's own versions of these read the file's name too.
    def line(self) -> int:
        return self.inferior_frame().find_sal().line

    def frame_args(self) -> Any:
        return FrameVars(self.inferior_frame()).fetch_frame_args()

    def frame_locals(self) -> Any:
        return FrameVars(self.inferior_frame()).fetch_frame_locals()


class _Launch(_KernelFrame):
    """Stands in the place of the frame that called the kernel."""

    def function(self) -> str:
        return "<launch>"

    def filename(self) -> str:
        return Path(Warp()["launch_file"].string(errors="replace")).name

    def line(self) -> int:
        return int(Warp()["launch_line"])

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
                if Warp()["launch_file"]:
                    yield _Launch(frame)
                return


def install() -> None:
    gdb.frame_filters[_Filter.name] = _Filter()
