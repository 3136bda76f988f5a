"""The checker is silent on correct programs that were not written for it, and notices when they are damaged."""

import inspect
import runpy
from pathlib import Path

import pytest

import lanewise as lw
from conformance import test_cases
from conformance.harness import all_cases
from random_kernels.program import generate
from random_kernels.running import compare

pytestmark = pytest.mark.cpu

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
BARRIER = "cuda.syncthreads()"
# The conformance cases that really do what a kind describes.
RAISES = "control_flow.failed_assertion_raises_under_debug"
INVALID = {
    RAISES,
    "numbers_and_types.division_by_zero_does_not_trap",
    "numbers_and_types.float_to_integer_saturates",
    "edges.floats_that_are_too_large_for_an_integer",
    "edges.nan_as_an_integer",
    "edges.float16_as_an_integer",
    "edges.floats_stored_in_narrow_arrays",
    "edges.integer_division_of_the_smallest_value",
    "edges.rounding_of_what_no_integer_holds",
    "edges.signed_and_unsigned_extremes_meet",
}


@pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.name)
def test_a_conformance_case_keeps_its_results_and_has_only_the_findings_that_it_deserves(case):
    with lw.check() as report:
        # That case's results are exceptions, and findings take their place.
        case.run() if case.name == RAISES else test_cases.test_a_case_gives_the_result_recorded_on_a_gpu(case)
    assert {finding.kind for finding in report.findings} == ({"invalid-value"} if case.name in INVALID else set()), (
        report
    )


def kinds_found(kernel, configuration, arguments):
    with lw.check() as report:
        kernel[configuration](*arguments)
    return {finding.kind for finding in report.findings}


def without_line(source, number):
    lines = source.splitlines(keepends=True)
    lines[number - 1] = lines[number - 1].replace(BARRIER, "pass")
    return "".join(lines)


@pytest.mark.parametrize(("suite", "barriers"), [("classic", 7), ("everyday", 4)])
def test_benchmark_kernels_are_silent_until_any_one_barrier_is_removed(suite, barriers, tmp_path, monkeypatch):
    monkeypatch.setenv("LANEWISE_CHECK_SCREEN", "always")
    path = BENCHMARKS / suite / "workloads.py"
    removed = 0
    for kernel, blocks, threads, inputs, out, n in runpy.run_path(path)["workloads"](1):
        launch = ((2,) * len(blocks), threads), (*inputs, out, n)
        assert kinds_found(kernel, *launch) == set(), kernel.__name__
        lines, first = inspect.getsourcelines(kernel.py_func)
        for number in (number for number, text in enumerate(lines, first) if BARRIER in text):
            mutant = tmp_path / f"without_line_{number}.py"
            mutant.write_text(without_line(path.read_text(), number))
            assert kinds_found(runpy.run_path(mutant)[kernel.__name__], *launch) == {"race"}, mutant.name
            removed += 1
    assert removed == barriers


def kinds_in(source, expected):
    """Random programs divide by zero on purpose, since the result is defined."""
    with lw.check() as report:
        assert compare(source, expected, {}) is None
    return {finding.kind for finding in report.findings} - {"invalid-value"}


@pytest.mark.parametrize("seed", range(6))
def test_a_random_program_keeps_its_results_and_is_silent(seed):
    assert kinds_in(*generate(seed)) == set()
