"""Which launches are checked: those of child processes too, and only the chosen ones."""

import json
import multiprocessing
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda
from lanewise.checker.baseline import Baseline

pytestmark = pytest.mark.cpu

KERNELS = """
    import numpy as np
    from numba import cuda

    @cuda.jit
    def racy(a):
        a[0] = cuda.grid(1)

    @cuda.jit
    def stray(a):
        a[5] = 1

    def work(_=None):
        racy[1, 3](np.zeros(1))
"""


@pytest.fixture
def check(python):
    def run(program, *options, kernels=KERNELS):
        files = {"kernels.py": kernels, "main.py": f"from kernels import *\nif __name__ == '__main__':\n {program}"}
        return python("-m", "lanewise", "check", *options, "main.py", files=files)

    return run


@cuda.jit
def fill(a):
    a[cuda.grid(1)] = 1


@cuda.jit
def gather(a, out):
    out[0] = a[cuda.grid(1)] + cuda.grid(1)


def test_every_kind_of_child_reports_into_the_one_result(check, tmp_path):
    program = """import multiprocessing, subprocess, sys
 work()
 for method in ("fork", "spawn", "forkserver"):
  with multiprocessing.get_context(method).Pool(1) as pool: pool.map(work, [0])
 subprocess.run([sys.executable, "-c", "from kernels import *; stray[1, 1](np.zeros(1))"], check=True)
 multiprocessing.Process(target=work).start()"""
    done = check(program, "--json", "a.json")
    assert (done.returncode, done.stderr.count("error[")) == (1, 2), done.stderr
    report = json.loads((tmp_path / "a.json").read_text())
    assert [(found["kind"], found["count"]) for found in report["findings"]] == [("race", 5 * 2), ("out-of-bounds", 1)]
    assert report["launches"] == 6


def launch_racy():
    gather[1, 2](np.zeros(2), np.zeros(1))


def test_a_block_hears_of_its_children_and_leaves_no_trace():
    with lw.check() as report:
        child = multiprocessing.get_context("fork").Process(target=launch_racy)
        child.start()
        child.join()
    assert [finding.kind for finding in report.findings] == ["race"]
    assert subprocess.run([sys.executable, "-c", "import os; os.environ['LANEWISE_CHECK_FOLDER']"]).returncode == 1


def test_a_finding_is_printed_when_it_happens(check):
    done = check("work(); import sys; print('later', file=sys.stderr); work()")
    assert done.stderr.count("error[race]") == 1
    assert done.stderr.index("error[race]") < done.stderr.index("later")


@pytest.mark.parametrize(
    "program",
    [
        "work()",
        "import threading, time; threading.Thread(target=work).start(); time.sleep(60)",
        "import multiprocessing, time\n with multiprocessing.Pool(1) as pool: pool.map(work, [0]); time.sleep(60)",
    ],
)
def test_the_first_finding_can_end_the_program(check, tmp_path, program):
    done = check(f"{program}; print('went on')", "--first", "--json", "a.json")
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    assert done.stderr.endswith("1 finding in 1 launch; stopped at the first\n")
    assert len(json.loads((tmp_path / "a.json").read_text())["findings"]) == 1


def test_launches_that_are_left_out_still_run_and_initialise():
    out = np.zeros(1)
    with lw.check(kernel="gath*", launches=1) as report:
        a = cuda.device_array(2)
        a[:1] = 0
        fill[1, 2](a)
        gather[1, 1](a[1:], out)
        gather[1, 2](a, np.zeros(1))
    assert (out[0], report.launches, report.findings) == (1, 1, [])


def test_a_launch_that_is_left_out_still_raises_its_faults():
    with lw.check(kernel="other"), pytest.raises(lw.DeviceError):
        fill[1, 2](np.zeros(1))


def test_a_baseline_excuses_its_findings_wherever_they_have_moved_and_no_others(check, tmp_path):
    assert check("work()", "--json", "known.json").returncode == 1
    moved = KERNELS.replace("    @cuda.jit", "    # two more\n    # lines\n    @cuda.jit")
    done = check("work()", "--baseline", "known.json", "--first", kernels=moved)
    assert (done.returncode, done.stderr) == (0, "lanewise check: 1 finding in 1 launch; 1 in the baseline, 0 new\n")
    done = check("work(); stray[1, 1](np.zeros(1))", "--baseline", "known.json", "--sarif", "a.sarif", kernels=moved)
    assert (done.returncode, "error[race]" in done.stderr, "error[out-of-bounds]" in done.stderr) == (1, False, True)
    results = json.loads((tmp_path / "a.sarif").read_text())["runs"][0]["results"]
    assert [result["baselineState"] for result in results] == ["unchanged", "new"]


def test_a_report_of_the_first_release_is_a_baseline():
    stored = Path(__file__).parents[1] / "saved/stored"
    with lw.check() as report:
        lw.load_kernels(stored / "kernels.lwk")["mark"][1, 4](np.zeros(4, np.int64))
    assert len(report.findings) == 2
    assert Baseline(json.loads((stored / "findings.json").read_text())).new_among(report.findings) == []


def test_under_pytest_a_bug_at_import_or_before_a_skip_is_a_failure(python):
    files = {
        "kernels.py": KERNELS,
        "test_import.py": "import kernels\nkernels.work()\ndef test_nothing(): pass",
        "test_skip.py": "import kernels, pytest\ndef test_skipping():\n kernels.work()\n pytest.skip()",
    }
    options = "-p", "pytest_lanewise", "--lanewise-check", "--continue-on-collection-errors"
    done = python("-m", "pytest", *options, files=files, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert "1 failed, 1 error" in done.stdout
