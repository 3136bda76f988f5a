"""Subscribe to what the runtime does, mark regions of a program, and record timelines."""

import atexit
import functools
import io
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, ParamSpec, Self, TypeVar

from lanewise import _core
from lanewise._core import Record, printable
from lanewise._outputs import TASK_GRAPH, TIMELINE, Kind, Output

__all__ = [
    "Point",
    "Record",
    "Recording",
    "Subscription",
    "Summary",
    "graph",
    "nvtx",
    "points",
    "record",
    "region",
    "subscribe",
]

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


class Point(NamedTuple):
    """A kind of record, with the version of its stream and the keys that its metadata may have."""

    stream: str
    version: int
    type: str
    keys: tuple[str, ...]


def points() -> list[Point]:
    """Every kind of record that there is."""
    return [Point(stream, version, kind, tuple(keys.split())) for stream, version, kind, keys in _core.trace_points()]


class Subscription:
    """Active from its creation until `close`, the end of its `with` block, or the end of the program."""

    def __init__(self, handle: _core.Subscription, *, wants_signals: bool) -> None:
        self._handle = handle
        self._wants_signals = wants_signals
        self._has_failed = False
        atexit.register(self._close_at_exit)

    def close(self, *, wait: bool = True) -> None:
        """With `wait`, running work first gets time to report its `signal`, until none has for two seconds."""
        atexit.unregister(self._close_at_exit)
        try:
            if self._wants_signals:
                self._wants_signals = False
                _core.flush_signals(wait)
        finally:
            self._has_failed |= not self._handle.close()

    def _close_at_exit(self) -> None:
        self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.close(wait=kind is None)


class Recording(Subscription):
    """A subscription that writes a file. An earlier file is replaced only when this one is complete."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        kind: Kind,
        start: Callable[[int, str, bool], _core.Subscription],
        *,
        wants_signals: bool,
    ) -> None:
        try:
            self._output = Output(path, kind)
            with self._output.begin() as file:
                handle = start(file.fileno(), printable(self._output.name), self._output.is_stream)
        except OSError as error:
            raise _unwritable(error) from None
        super().__init__(handle, wants_signals=wants_signals)
        self._process: int | None = os.getpid()

    @property
    def path(self) -> Path:
        """Where the file is now."""
        return self._output.finish(is_complete=False)

    def close(self, *, wait: bool = True, is_complete: bool = True) -> None:
        """Raises `Error` if the file could not be written."""
        super().close(wait=wait)
        if self._process != os.getpid():
            return
        self._process = None
        if self._has_failed:
            raise _core.Error(f"{printable(self._output.name)} could not be written to its end")
        try:
            self._output.finish(is_complete=is_complete)
        except OSError as error:
            raise _unwritable(error) from None

    def _close_at_exit(self) -> None:
        has_raised = hasattr(sys, "last_value") and not hasattr(sys, "ps1")
        self.close(is_complete=not has_raised)

    def __exit__(self, kind: type[BaseException] | None, error: object = None, *_: object) -> None:
        has_ended_well = kind is None or (isinstance(error, SystemExit) and not error.code)
        self.close(wait=kind is None, is_complete=has_ended_well)


def _unwritable(error: OSError) -> _core.Error:
    return _core.Error(f"cannot write {printable(error.filename)}: {error.strerror}")


def _chosen(what: str, names: Iterable[str] | None, known: Iterable[str]) -> list[str]:
    known = list(dict.fromkeys(known))
    chosen = known if names is None else [names] if isinstance(names, str) else list(names)
    for name in chosen:
        if name not in known:
            raise ValueError(f"there is no trace {what} {name!r}: expected one of {', '.join(known)}")
    return chosen


def subscribe(
    callback: Callable[[Record], object], streams: Iterable[str] | None = None, types: Iterable[str] | None = None
) -> Subscription:
    """Call `callback(record)` for each record of these streams and types; by default, for all."""
    if not callable(callback):
        raise TypeError(f"a subscriber must be callable, but got {callback!r}")
    streams = _chosen("stream", streams, (point.stream for point in points()))
    types = _chosen("type", types, (point.type for point in points() if point.stream in streams))
    return Subscription(_core.subscribe(callback, streams, types), wants_signals="signal" in types)


def record(path: str | os.PathLike[str], *, driver: bool = False) -> Recording:
    """Write a timeline that Perfetto opens. With `driver`, it shows each call into the device's driver too."""
    return Recording(path, TIMELINE, functools.partial(_core.record_timeline, driver=driver), wants_signals=True)


def graph(path: str | os.PathLike[str]) -> Recording:
    """Write the task graph for Graphviz, when the subscription closes."""
    return Recording(path, TASK_GRAPH, _core.record_graph, wants_signals=False)


def nvtx() -> Subscription:
    """Show submissions, waits, compilation and regions as NVTX ranges, in Nsight Systems."""
    try:
        from nvtx import pop_range, push_range
    except ImportError as error:
        raise _core.Error("NVTX ranges need NVIDIA's nvtx package\nhelp: pip install nvtx") from error

    def forward(record: Record) -> None:
        if record.type.endswith("_end"):
            pop_range(domain="lanewise")
        else:
            what = record.metadata.get("stage", record.type.removesuffix("_begin"))
            push_range(record.name if what == "region" else f"{what} {record.name}", domain="lanewise")

    return subscribe(forward, types=[point.type for point in points() if point.type.endswith(("_begin", "_end"))])


class Summary(Subscription):
    """Adds up kernels, compilation, copies, waits and memory."""

    def __init__(self) -> None:
        self._summary = _core.Summary()
        super().__init__(self._summary.subscribe(), wants_signals=True)

    @property
    def totals(self) -> _core.Totals:
        return self._summary.totals()

    def print(self) -> None:
        from lanewise._trace_report import print_totals

        print_totals(self.totals)

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        from lanewise._trace_report import print_totals

        print_totals(self.totals, text := io.StringIO())
        printer.text(text.getvalue().strip())


class region:
    """Marks a `with` block, or each call of a decorated function, on the stream `user`."""

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a region's name must be a str, but got {name!r}")
        self._name = name.encode(errors="backslashreplace").decode()
        self._open: list[_core.Region] = []

    def __enter__(self) -> None:
        self._open.append(_core.Region(self._name))

    def __exit__(self, *_: object) -> None:
        self._open.pop().end()

    def __call__(self, function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
        @functools.wraps(function)
        def marked(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
            with region(self._name):
                return function(*arguments, **keywords)

        return marked
