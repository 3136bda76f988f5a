"""Find races, stray accesses, barrier bugs and invalid values in kernels."""

import operator
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lanewise.checker import processes
from lanewise.checker.report import Finding, Location, Report

__all__ = ["Finding", "Location", "Report", "check"]


@contextmanager
def check(
    *,
    nonfinite: bool = False,
    kernel: str | None = None,
    launches: int | None = None,
    on_finding: Callable[[], None] | None = None,
) -> Iterator[Report]:
    """Run the kernels that are launched inside the block on the CPU, checked, and collect their bugs in a report.

    With `nonfinite`, the first line of each launch that makes a NaN or an infinity is a finding too. `kernel`, a
    pattern such as "blur*", and `launches`, a number for each kernel, limit what is checked. `on_finding` is called
    after each launch or copy of this process that adds a finding or a note.
    """
    if kernel is not None and not isinstance(kernel, str):
        raise TypeError(f"`kernel` is a pattern for names, not {kernel!r}")
    if launches is not None and operator.index(launches) < 1:
        raise ValueError(f"`launches` is a positive number, not {launches}")
    watch, folder = processes.begin(processes.Settings(bool(nonfinite), kernel, launches, os.getpid()), on_finding)
    outer = os.environ.get(processes.VARIABLE)
    os.environ[processes.VARIABLE] = str(folder)
    try:
        yield Report(watch)
    finally:
        os.environ.pop(processes.VARIABLE, None)
        if outer is not None:
            os.environ[processes.VARIABLE] = outer
        watch.stop()
