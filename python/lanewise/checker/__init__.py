"""Find races, stray accesses, barrier bugs and invalid values in kernels."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from lanewise import _core
from lanewise._progress import LaunchProgress
from lanewise.checker.report import Finding, Location, Report

__all__ = ["Finding", "Location", "Report", "check"]


@contextmanager
def check(*, nonfinite: bool = False) -> Iterator[Report]:
    """Run the kernels that are launched inside the block on the CPU, checked, and collect their bugs in a report.

    With `nonfinite`, the first line of each launch that makes a NaN or an infinity is a finding too.
    """
    is_debugged = os.environ.get("LANEWISE_DEBUG", "") not in ("", "0")
    checker = _core.Checker(nonfinite, is_debugged, LaunchProgress("checking"))
    try:
        yield Report(checker)
    finally:
        checker.stop()
