"""`--lanewise-check`: a test fails if a kernel that it launches has a finding."""

from collections.abc import Generator

import pytest

import lanewise as lw


def _checked(item: pytest.Item, phase: str) -> Generator[None, None, None]:
    with lw.check(nonfinite=item.config.getoption("lanewise_nonfinite")) as report:
        try:
            yield
        except (pytest.skip.Exception, pytest.xfail.Exception):
            if not report.findings:
                raise
        except (Exception, pytest.fail.Exception):
            # The test's own failure stays; the findings may explain it.
            if report.findings:
                item.add_report_section(phase, "lanewise check", str(report))
            raise
    if report.findings:
        pytest.fail(str(report), pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    """A module may launch kernels as it is imported."""
    with lw.check(nonfinite=collector.config.getoption("lanewise_nonfinite")) as report:
        outcome = yield
    if report.findings and not outcome.failed:
        outcome.outcome, outcome.longrepr = "failed", str(report)
    return outcome


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    yield from _checked(item, "setup")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    yield from _checked(item, "call")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, None, None]:
    yield from _checked(item, "teardown")
