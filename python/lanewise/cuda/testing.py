"""What test suites import from numba.cuda.testing. lanewise is not numba's simulator, so tests for a GPU run."""

import unittest
from collections.abc import Callable
from typing import Any

from lanewise.cuda._devices import get_current_device

__all__ = ["CUDATestCase", "cc_X_or_above", "skip_on_cudasim", "skip_unless_cudasim", "unittest"]

CUDATestCase = unittest.TestCase


def skip_on_cudasim(reason: str) -> Callable[[Any], Any]:
    return unittest.skipIf(False, reason)


def skip_unless_cudasim(reason: str) -> Callable[[Any], Any]:
    return unittest.skip(reason)


def cc_X_or_above(major: int, minor: int) -> bool:
    return get_current_device().compute_capability >= (major, minor)
