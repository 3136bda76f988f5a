"""Backtraces: a warp's frames, then the Python line that launched it."""

import linecache
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gdb
from gdb.FrameDecorator import FrameDecorator

from .warp import Warp, is_kernel_frame


def describe_location(frame: gdb.Frame) -> str:
    """The function and its place, then the line of source."""
    place = frame.find_sal()
    linecache.checkcache(path := place.symtab.fullname())
    text = linecache.getline(path, place.line).rstrip()
    return f"{frame.name()} (...) at {place.symtab.filename}:{place.line}\n{place.line}\t{text}"


class _KernelFrame(FrameDecorator):
    def address(self) -> None:
        return None


class _Launch(_KernelFrame):
    """Stands in the place of the frame that called the kernel."""

    def function(self) -> str:
        return "<launch>"

    def filename(self) -> str:
        return Path(Warp()["launch_file"].string()).name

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
