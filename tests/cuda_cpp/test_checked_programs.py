"""`lanewise check` on executables."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

BUGS = Path(__file__).with_name("bugs")
LANEWISE = Path(sys.executable).with_name("lanewise")
PROGRAMS = ["kernels", "calls"]
MARKS = [
    pytest.param(name, number, *mark.groups(), id=f"{name}:{number}")
    for name in PROGRAMS
    for number, line in enumerate((BUGS / f"{name}.cu").read_text().splitlines(), 1)
    if (mark := re.search(r"// (finds|notes) ([a-z-]+): (.*)", line))
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """`built(name, *options)` is the path of that program of bugs."""
    folder = tmp_path_factory.mktemp("bugs")
    shutil.copytree(BUGS, folder, dirs_exist_ok=True)

    def build(name, *options):
        program = folder / "".join([name, *options])
        if not program.exists():
            subprocess.run([LANEWISE, "nvcc", *options, f"{name}.cu", "-o", program], cwd=folder, check=True)
        return program

    return build


@pytest.fixture(scope="module")
def report_of(built):
    def check(name, *options):
        program = built(name, *options)
        report = program.with_suffix(".json")
        if not report.exists():
            subprocess.run([LANEWISE, "check", "--json", report, program], capture_output=True, timeout=280)
        return json.loads(report.read_text())

    return check


@pytest.mark.parametrize(("name", "line", "verb", "kind", "words"), MARKS)
def test_a_bug_is_reported_at_its_line(report_of, name, line, verb, kind, words):
    found = report_of(name)["findings" if verb == "finds" else "notes"]
    texts = [each["text"] for each in found if (each["file"], each["line"], each["kind"]) == (f"{name}.cu", line, kind)]
    assert any(words in text for text in texts), texts


@pytest.mark.parametrize("name", PROGRAMS)
def test_nothing_but_the_marked_lines_is_reported(report_of, name):
    marked = {(mark.values[1], mark.values[3]) for mark in MARKS if mark.values[0] == name}
    report = report_of(name)
    assert [f["text"] for f in report["findings"] + report["notes"] if (f["line"], f["kind"]) not in marked] == []


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_fixed_twins_are_silent(report_of, name):
    report = report_of(name, "-DFIXED")
    assert [each["text"] for each in report["findings"] + report["notes"]] == []
    assert report["launches"] > 0


def test_a_finding_has_its_element_and_its_chain_of_calls(report_of):
    (finding,) = (each for each in report_of("kernels")["findings"] if "left_of<int>" in each["text"])
    assert [caller["function"] for caller in finding["callers"]] == ["differences<int>"]
    assert (finding["array"], finding["index"], finding["thread"]) == ("values", [-1], [0, 0, 0])


def test_the_programs_that_make_starts_report_too(shell, built):
    program = built("kernels")
    rule = f"check:\n\t{program} one_too_many\n\t{program} one_too_many\n\t{program} null_pointer\n"
    done = shell("lanewise", "check", "--sarif", "bugs.sarif", "make", "check", files={"Makefile": rule}, status=1)
    assert done.stderr.endswith("lanewise check: 2 findings in 3 launches\n")


def test_the_programs_that_ctest_runs_side_by_side_report_too(shell, built):
    program = built("kernels")
    tests = "".join(f'add_test({bug} "{program}" {bug})\n' for bug in ("one_too_many", "null_pointer"))
    done = shell("lanewise", "check", "ctest", "-j2", files={"CTestTestfile.cmake": tests}, status=1)
    assert "100% tests passed" in done.stdout
    assert done.stderr.endswith("lanewise check: 2 findings in 2 launches\n")
    fixed = tests.replace(str(program), str(built("kernels", "-DFIXED")))
    done = shell("lanewise", "check", "ctest", "-j2", files={"CTestTestfile.cmake": fixed})
    assert done.stderr.endswith("lanewise check: no findings in 2 launches\n")


def test_first_ends_the_program_at_a_finding_that_the_baseline_lacks(shell, built):
    shell("lanewise", "check", "--json", "known.json", built("kernels"), "one_too_many", status=1)
    done = shell("lanewise", "check", "--first", "--baseline", "known.json", built("kernels"), status=1)
    assert done.stderr.endswith("2 findings in 2 launches; 1 in the baseline, 1 new; stopped at the first\n")


def test_a_pattern_names_a_template_without_its_arguments(shell, built):
    done = shell("lanewise", "check", "--kernel", "differences", built("kernels", "-DFIXED"))
    assert done.stderr == "lanewise check: no findings in 1 launch\n"


def test_a_kernel_that_is_called_through_a_pointer_lacks_a_configuration(shell, nvcc):
    source = """
        __global__ void nothing() {}
        int main() {
          void (*volatile pointer)() = nothing;
          pointer();
          puts(cudaGetErrorName(cudaGetLastError()));
          cudaLaunchKernel(nothing, 1, 1, nullptr);
          pointer();
        }
    """
    nvcc("app.cu", "-o", "app", files={"app.cu": source})
    done = shell("lanewise", "check", "./app", status=1)
    assert done.stdout == "cudaErrorMissingConfiguration\n"
    assert "kernel nothing did not run: it was called through a pointer, with no <<<...>>>" in done.stderr
    assert done.stderr.endswith("1 finding in 1 launch\n")


def test_a_program_keeps_its_output_and_status_and_an_error_that_it_asks_for_is_no_finding(shell, nvcc):
    source = """
        __global__ void greet() { printf("kernel\\n"); }
        int main(int count, char** arguments) {
          greet<<<1, 2000>>>();
          if (cudaGetLastError() != cudaSuccess) greet<<<1, 1>>>();
          cudaDeviceSynchronize();
          puts(arguments[1]);
          fflush(stdout);
          if (count > 2) abort();
          return 3;
        }
    """
    nvcc("-O2", "app.cu", "-o", "my app", files={"app.cu": source})
    done = shell("lanewise", "check", "my app", "--json", status=3)
    assert done.stdout == "kernel\n--json\n"
    assert done.stderr.splitlines() == [
        "lanewise check: note: --json goes to my app, which it follows; lanewise's own options come before",
        "lanewise check: no findings in 1 launch",
    ]
    done = shell("lanewise", "check", "./my app", "then", "abort", status=134)
    assert done.stderr.endswith("ended by a signal: Aborted\nlanewise check: no findings in 1 launch\n")
