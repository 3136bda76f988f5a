"""No command or function loses a file, and none reports success after a failure."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw
from lanewise import _outputs, cli, cuda
from lanewise.checker import formats
from lanewise.layout import Picture

pytestmark = pytest.mark.cpu

PROGRAM = """
    import sys
    import numpy as np
    from numba import cuda

    @cuda.jit("void(float64[::1])")
    def fill(a):
        a[cuda.grid(1)] = 1

    if __name__ == "__main__":
        for _ in range(int(sys.argv[1])):
            fill[1, 8](np.zeros(8))
        exec("".join(sys.argv[2:]))
"""
REPORTS = {"check": ["--json", "--sarif"], "inspect": ["--json", "--html"], "trace": ["-o", "--graph"]}


@cuda.jit("void(float64[::1])")
def fill(a):
    a[cuda.grid(1)] = 1


@pytest.fixture
def lanewise(python):
    return lambda *arguments: python("-m", "lanewise", *arguments, files={"main.py": PROGRAM})


def record(start):
    def write(path):
        with start(path):
            fill[1, 8](np.zeros(8))

    return write


def command(*words):
    def write(path):
        try:
            assert cli.main([*words, str(path)]) == 0
        except SystemExit as exit_:
            raise OSError(exit_.code) from None

    return write


SOLVE = "solve", "8", "--only", "scipy"
WRITERS = {
    "kernels.lwk": lambda path: lw.save_kernels(path, fill),
    "picture.svg": Picture(["text"]).save,
    "timeline.json": record(lw.trace.record),
    "graph.dot": record(lw.trace.graph),
    "copy.svg": command("copy", "ldmatrix.x1", "--svg"),
    "times.json": command(*SOLVE, "--json"),
    "solve.json": command(*SOLVE, "--trace"),
    **{f"plot.{form}": command(*SOLVE, "--plot") for form in ("png", "svg", "pdf", "jpg")},
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_replaces_only_its_own_kind_by_rename_and_keeps_its_mode_and_links(tmp_path, name):
    path, link = tmp_path / name, tmp_path / f"link-{name}"
    path.write_text('{"version": 1}')
    with pytest.raises((OSError, lw.Error)):
        WRITERS[name](path)
    assert path.read_text() == '{"version": 1}'

    path.write_text("")
    path.chmod(0o640)
    link.symlink_to(name)
    WRITERS[name](path)
    with path.open() as earlier:
        WRITERS[name](link)
        assert os.fstat(earlier.fileno()).st_ino != path.stat().st_ino
    assert (path.stat().st_mode & 0o777, link.is_symlink(), {*tmp_path.iterdir()}) == (0o640, True, {path, link})
    assert path.stat().st_size > 0


@pytest.mark.parametrize(("name", "option"), [(name, option) for name in REPORTS for option in REPORTS[name]])
def test_a_forgotten_report_name_does_not_cost_the_script(lanewise, tmp_path, name, option):
    (tmp_path / "train.py").write_text("print('work of a week')\n")
    done = lanewise(name, option, "train.py", "main.py", 1)
    assert (done.returncode, done.stdout) == (2, "")
    assert "'train.py': it is not a" in done.stderr
    assert (tmp_path / "train.py").read_text() == "print('work of a week')\n"


@pytest.mark.parametrize("name", REPORTS)
def test_only_a_run_that_succeeds_replaces_the_reports(lanewise, tmp_path, name):
    one, two = REPORTS[name]

    def reports_after(*arguments, status):
        done = lanewise(name, one, "one.txt", two, "two.txt", "main.py", *arguments)
        assert done.returncode == status, done.stderr
        return [(tmp_path / file).stat().st_ino for file in ("one.txt", "two.txt")], done.stderr

    good, _ = reports_after(1, status=0)
    kept, said = reports_after(2, "1 / 0", status=1)
    assert kept == good
    assert "one.partial.txt" in said
    assert json.loads((tmp_path / "one.partial.txt").read_text())
    assert reports_after(3, status=0)[0][0] != good[0]


def test_a_run_that_fails_before_any_launch_writes_no_report_of_success(lanewise, tmp_path):
    assert lanewise("check", "--json", "a.json", "main.py", 0, "sys.exit(256)").returncode == 1
    assert not (tmp_path / "a.json").exists()


def test_a_file_that_the_program_itself_writes_is_kept(lanewise, tmp_path):
    done = lanewise("check", "--json", "a.json", "main.py", 1, "open('a.json', 'w').write('[0.97]')")
    assert (done.returncode, (tmp_path / "a.json").read_text()) == (1, "[0.97]")
    assert "it is not a JSON report" in done.stderr


def test_two_reports_cannot_share_a_file(lanewise):
    assert "a file of its own" in lanewise("check", "--json", "a", "--sarif", "./a", "main.py", 1).stderr


@pytest.mark.parametrize("name", REPORTS)
def test_a_full_disk_is_a_failure(lanewise, name):
    done = lanewise(name, REPORTS[name][1], "/dev/full", "main.py", 1)
    assert done.returncode == 1
    assert "No space left" in done.stderr


def test_a_redirected_standard_output_is_added_to(lanewise, tmp_path):
    (tmp_path / "main.py").write_text("print('during')")
    (tmp_path / "log").write_text("before\n")
    with (tmp_path / "log").open("a") as log:
        arguments = [sys.executable, "-m", "lanewise", "check", "--json", "/dev/stdout", "main.py"]
        subprocess.run(arguments, stdout=log, cwd=tmp_path, check=True, timeout=120)
    before, during, report = (tmp_path / "log").read_text().split("\n", 2)
    assert (before, during, json.loads(report)["launches"]) == ("before", "during", 0)


@pytest.mark.parametrize("name", ["inspect", "trace"])
def test_a_file_on_the_standard_output_is_not_mixed_with_the_report(lanewise, name):
    done = lanewise(name, REPORTS[name][0], "/dev/stdout", "main.py", 1)
    assert json.loads(done.stdout)
    assert "fill" in done.stderr


def test_a_pipe_stays_a_pipe(tmp_path):
    pipe, heard = tmp_path / "pipe", []
    os.mkfifo(pipe)
    reader = threading.Thread(target=lambda: heard.append(json.loads(pipe.read_text())))
    reader.start()
    WRITERS["timeline.json"](pipe)
    reader.join()
    assert pipe.is_fifo()
    assert any(event["name"] == "fill" for event in heard[0]["traceEvents"])


def test_a_recording_that_an_exception_ends_is_set_aside(tmp_path):
    WRITERS["timeline.json"](tmp_path / "t.json")
    earlier = (tmp_path / "t.json").read_bytes()
    with pytest.raises(ZeroDivisionError), lw.trace.record(tmp_path / "t.json") as recording:
        1 / 0
    assert (tmp_path / "t.json").read_bytes() == earlier
    assert recording.path == tmp_path / "t.partial.json"


@pytest.mark.parametrize("ending", ["atexit.register(fill[1, 9], np.zeros(8))", "fill[1, 9](np.zeros(8)); os._exit(0)"])
def test_a_bug_fails_the_check_however_the_program_ends(lanewise, ending):
    done = lanewise("check", "main.py", 0, f"import atexit, os; {ending}")
    assert done.returncode == 1
    assert "1 finding in 1 launch" in done.stderr


def test_a_fault_that_nothing_waited_for_keeps_the_earlier_timeline(lanewise, tmp_path):
    WRITERS["timeline.json"](tmp_path / "t.json")
    earlier = (tmp_path / "t.json").read_bytes()
    assert lanewise("trace", "-o", "t.json", "main.py", 0, "fill[1, 9](cuda.device_array(8))").returncode == 1
    assert (tmp_path / "t.json").read_bytes() == earlier


def test_a_kernel_that_goes_wrong_fails_the_inspection(lanewise):
    assert lanewise("inspect", "main.py", 0, "fill[1, 9](np.zeros(8))").returncode == 1


@pytest.mark.parametrize(("target", "name"), [("cuda", "main.cu"), ("cuda", "main.h"), ("opencl", "main.cl")])
def test_emit_replaces_only_what_it_wrote_and_writes_all_or_nothing(lanewise, tmp_path, target, name):
    (tmp_path / name).write_text("// tuned for a month\n")
    assert lanewise("emit", "main.py", "--target", target).returncode == 2
    assert {path.name for path in tmp_path.iterdir()} == {"main.py", name}
    assert (tmp_path / name).read_text() == "// tuned for a month\n"
    (tmp_path / name).write_bytes(
        (Path(__file__).parents[1] / "emit/snapshots/norms").with_suffix(name[4:]).read_bytes()
    )
    assert lanewise("emit", "main.py", "--target", target).returncode == 0
    assert "launch_fill" in (tmp_path / name).read_text()


def test_emit_fails_if_the_file_exits(python):
    done = python("-m", "lanewise", "emit", "early.py", files={"early.py": "raise SystemExit"})
    assert done.returncode == 1
    assert "exits as it is imported" in done.stderr


def test_a_report_is_known_after_an_editor_has_saved_it(tmp_path):
    with lw.check() as report:
        pass
    text = json.dumps(formats.as_json(report), sort_keys=True, indent=1).replace("\n", "\r\n")
    (tmp_path / "a.json").write_text(text, encoding="utf-8-sig")
    assert _outputs.FINDINGS.recognises(tmp_path / "a.json")
    assert not _outputs.COSTS.recognises(tmp_path / "a.json")
