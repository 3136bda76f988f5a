import json
import re
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.cpu

PROGRAM = """
    import sys
    import numpy as np
    from numba import cuda

    @cuda.jit
    def fill(a):
        a[cuda.grid(1)] = 1

    fill[1, 8](np.zeros(int(sys.argv[1])))
    print("went on")
    sys.exit(int(sys.argv[2]))
"""


@pytest.fixture
def check(python):
    return lambda *arguments, program=PROGRAM: python("-m", "lanewise", "check", *arguments, files={"main.py": program})


def test_findings_give_status_1_and_are_written_as_text_json_and_sarif(check, tmp_path):
    done = check("--json", "out.json", "--sarif", "out.sarif", "main.py", 7, 0)
    assert (done.returncode, done.stdout) == (1, "went on\n")
    assert done.stderr.startswith("error[out-of-bounds]: a[7] is out of bounds: the size is 7\n")
    assert done.stderr.endswith("lanewise check: 1 finding in 1 launch\n")

    written = json.loads((tmp_path / "out.json").read_text())
    expected = {"kind": "out-of-bounds", "file": str(tmp_path / "main.py"), "line": 7, "other_line": None}
    expected |= {"array": "a", "index": [7], "block": [0, 0, 0], "thread": [7, 0, 0], "count": 1}
    assert written["version"] == 1
    assert [{name: finding[name] for name in expected} for finding in written["findings"]] == [expected]

    [run] = json.loads((tmp_path / "out.sarif").read_text())["runs"]
    [result] = run["results"]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "out-of-bounds"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "main.py"},
        "region": {"startLine": 7, "startColumn": 5, "endColumn": 20},
    }


@pytest.mark.parametrize(("size", "status", "summary"), [(8, 0, "no findings"), (7, 3, "1 finding")])
def test_the_status_is_otherwise_the_programs_own(check, size, status, summary):
    done = check("main.py", size, status)
    assert done.returncode == status
    assert f"lanewise check: {summary} in 1 launch" in done.stderr


def test_a_report_that_cannot_be_written_is_refused_before_the_program_runs(check):
    done = check("--json", "missing/out.json", "main.py", 8, 0)
    assert (done.returncode, done.stdout) == (2, "")
    assert "cannot write the file 'missing/out.json'" in done.stderr


def test_a_long_launch_shows_progress_and_ctrl_c_stops_it(check):
    program = """
        import signal
        import numpy as np
        from numba import cuda

        @cuda.jit
        def endless(a):
            a[1] = 1
            while a[0] >= 0:
                a[0] += 1

        class Stderr:
            def write(self, text):
                print(text, end="")
                if text.endswith("blocks"):
                    signal.raise_signal(signal.SIGINT)
            def flush(self): pass
            def isatty(self): return False

        import sys
        sys.stderr = Stderr()
        endless[1, 1](np.zeros(1, np.int64))
    """
    done = check("main.py", program=program)
    assert "lanewise: checking endless: 0 of 1 blocks" in done.stdout
    assert "1 finding in 1 launch" in done.stdout
    assert "KeyboardInterrupt" in done.stdout


def test_the_debugger_stops_at_a_finding_with_the_focus_on_its_lane(python):
    program = """
        import numpy as np
        from numba import cuda

        @cuda.jit(device=True)
        def neighbour(a, i):
            return a[i + 1]

        @cuda.jit
        def k(a, out):
            i = cuda.grid(1)
            v = cuda.shfl_xor_sync(0xFFFFFFFF, i, 1)
            cuda.syncthreads()
            out[v] = neighbour(a, i)

        k[2, 32](np.zeros(38), np.zeros(64))
    """
    commands = [word for command in ("run", "print i", "continue") for word in ("-ex", command)]
    done = python("-m", "lanewise", "debug", "--check", "--batch", *commands, "main.py", files={"main.py": program})
    assert "out-of-bounds: a[38] is out of bounds" in done.stdout
    assert re.search(r"neighbour .* at main.py:6\n.*\$1 = 37", done.stdout, re.DOTALL)
    assert "lanewise check: 1 finding in 1 launch" in done.stderr
    assert done.returncode == 1


def test_under_pytest_only_the_tests_that_launch_a_bug_fail(python):
    suite = """
        import numpy as np
        from numba import cuda

        @cuda.jit
        def last(a):
            a[0] = cuda.grid(1)

        def test_racy():
            last[1, 2](np.zeros(1))

        def test_clean():
            last[1, 1](np.zeros(1))

        def test_racy_again():
            last[2, 1](np.zeros(1))
    """
    arguments = ("-m", "pytest", "-p", "pytest_lanewise", "--lanewise-check", "-v")
    done = python(*arguments, files={"test_it.py": suite}, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    for outcome in (
        "test_racy FAILED",
        "test_clean PASSED",
        "test_racy_again FAILED",
        "error[race]: two blocks use a[0]",
    ):
        assert outcome in done.stdout


def test_a_check_of_nothing_says_so_and_fails_unless_a_script_simply_has_no_launch(check):
    done = check("--kernel", "fil", "main.py", 8, 0)
    assert done.returncode == 1
    assert (
        done.stderr == "lanewise check: nothing was checked, because no kernel whose name matches 'fil' was launched\n"
    )
    for command, status in (("main.py", 0), ("true", 1)):
        done = check(command, program="pass")
        assert done.returncode == status
        assert done.stderr.startswith("lanewise check: nothing was checked, because no kernel was launched\n")


def test_an_option_after_the_script_gets_a_note_unless_the_script_knows_it(check):
    note = "lanewise check: note: --json goes to main.py, which it follows; lanewise's own options come before\n"
    assert check("main.py", "--json", "o.json", program="pass").stderr.count(note) == 1
    assert "note" not in check("main.py", "--json", "o.json", program="flag = '--json'").stderr


PYTEST = Path(sys.executable).with_name("pytest")


@pytest.mark.parametrize("command", [("-m", "pytest"), ("env", PYTEST, "--lanewise-check")], ids=["module", "child"])
def test_a_baseline_serves_a_test_suite(check, command):
    suite = """
        import numpy as np
        from numba import cuda

        @cuda.jit
        def fill(a):
            a[cuda.grid(1)] = 1

        def test_fill():
            fill[1, 8](np.zeros(7))
    """
    assert check("--json", "known.json", *command, "main.py", program=suite).returncode == 1
    done = check("--baseline", "known.json", *command, "main.py", program=suite)
    assert done.returncode == 0, done.stdout
    assert done.stderr.endswith("1 finding in 1 launch; 1 in the baseline, 0 new\n")


@pytest.mark.parametrize(("index", "blames_grid"), [("cuda.grid(1)", True), ("int(a[0]) + 9", False)])
def test_the_grid_is_blamed_only_for_an_index_that_is_the_threads_place_in_it(check, index, blames_grid):
    done = check("main.py", 7, 0, program=PROGRAM.replace("cuda.grid(1)", index))
    assert "compare the index" in done.stderr
    assert ("a grid is often larger" in done.stderr) == blames_grid
