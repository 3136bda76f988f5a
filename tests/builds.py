"""The ways in which the CPU can build one kernel, which must not differ in what it computes."""

import contextlib
import os
from unittest import mock

import pytest

import lanewise as lw


@contextlib.contextmanager
def checked():
    with lw.check() as report:
        yield
    assert not report.findings


def environment(**variables):
    return lambda: mock.patch.dict(os.environ, variables)


BUILDS = {"fast": contextlib.nullcontext, "checked": checked, "debug": environment(LANEWISE_DEBUG="1")}


@pytest.fixture(params=BUILDS)
def build(request):
    """Runs the whole test in each build. The last two exist only on the CPU."""
    if request.param != "fast" and lw.Device().backend != "cpu":
        pytest.skip("a build of the CPU")
    with BUILDS[request.param]():
        yield
