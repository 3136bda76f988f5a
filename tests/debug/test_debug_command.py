"""How gdb gets started: by `lanewise debug`, by hand, by an editor, and on a GPU."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from gdb_session import Session

import lanewise as lw

EXAMPLES = Path(__file__).parents[2] / "examples/debug"
EXTENSION = Path(lw.__file__).parent / "gdb/load.py"
DEBUG = ("-m", "lanewise", "debug")


def commands(*texts):
    return [word for text in texts for word in ("-ex", text)]


@pytest.mark.cpu
def test_commands_run_in_order_and_the_program_gets_its_arguments_and_gives_its_status(python):
    files = {
        "first.gdb": "echo one\\n\n",
        "program.py": """
            import sys
            from numba import cuda
            print(sys.argv[1:], flush=True)
            sys.exit(3)
        """,
    }
    done = python(*DEBUG, "--batch", "-x", "first.gdb", "-ex", "run", "program.py", "-x", "two words", files=files)
    assert re.search(r"^one$.*^\['-x', 'two words'\]$", done.stdout, re.DOTALL | re.MULTILINE)
    assert done.returncode == 3


@pytest.mark.cpu
@pytest.mark.parametrize(
    ("gdb", "message"),
    [
        (None, "gdb is not installed"),
        ("echo 'Python scripting is not supported in this copy of GDB.' >&2", "built without Python"),
        ("echo 'Python in gdb 12.1'", "is version 12, and lanewise needs 13"),
        ("echo 'warning: ptrace: Operation not permitted' >&2", "not allowed to trace"),
    ],
)
def test_a_gdb_that_will_not_do_gets_one_clear_message(python, tmp_path, gdb, message):
    if gdb:
        (tmp_path / "gdb").write_text(f"#!/bin/sh\n{gdb}\n")
        (tmp_path / "gdb").chmod(0o755)
    done = python(*DEBUG, EXAMPLES / "simple_sum.py", PATH=str(tmp_path))
    problem, advice = done.stderr.splitlines()
    assert (message in problem, advice.startswith("help: "), done.returncode) == (True, True, 1)


def test_a_missing_script_is_reported_before_gdb_starts(python):
    done = python(*DEBUG, "absent.py")
    assert "there is no file named 'absent.py'" in done.stderr
    assert done.returncode == 2


def test_plain_gdb_stops_in_a_debug_kernel_and_can_load_the_extension_later(python, tmp_path):
    script = tmp_path / "simple_sum.py"
    script.write_text((EXAMPLES / script.name).read_text().replace("@cuda.jit", "@cuda.jit(debug=True)"))
    with Session(["gdb", "-nx", "-q", "--args", sys.executable, script]) as gdb:
        assert "total = a[i] + b[i]" in gdb("set breakpoint pending on", "break simple_sum.py:22", "run")
        gdb("set var lanewise_state.focus = 3")
        assert gdb.value("b.data[i]") == "30"
        gdb(f"source {python(*DEBUG, '--extension').stdout.strip()}")
        assert "with SIMD lane 6" in gdb("condition 1 b[i] == 700", "continue")


@pytest.mark.cpu
def test_breakpoints_and_their_conditions_last_from_one_run_to_the_next(python):
    first = ("break simple_sum.py:22 if i // 2 == 50", "run", "next", "break if i == 7")
    said = python(
        *DEBUG, "--batch", *commands(*first, "run", "print i", "continue", "print i"), EXAMPLES / "simple_sum.py"
    )
    assert re.findall(r"^\$\d = (\d+)$", said.stdout, re.MULTILINE) == ["7", "100"]
    assert "Error" not in said.stderr


def test_an_editor_gets_lanes_and_variables_through_the_machine_interface(monkeypatch):
    monkeypatch.setenv("LANEWISE_DEBUG", "1")
    monkeypatch.setenv("LANEWISE_DEVICE", "cpu")
    requests = [
        f"source {EXTENSION}",
        '-break-insert -f -c "x == 3 && y == 5" transpose.py:15',
        "-exec-run",
        "-exec-next",
        '-data-evaluate-expression "tile[y][x]"',
        "-gdb-exit",
    ]
    done = subprocess.run(
        ["gdb", "-nx", "-q", "--interpreter=mi", "--args", sys.executable, EXAMPLES / "transpose.py"],
        input="\n".join([*requests, ""]),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=120,
    )
    stops = re.findall(r'^\*stopped,reason="([\w-]+)".*?line="(\d+)"', done.stdout, re.MULTILINE)
    assert stops == [("breakpoint-hit", "15"), ("end-stepping-range", "16")]
    assert '^done,value="43"' in done.stdout


@pytest.mark.gpu
def test_cuda_gdb_stops_steps_and_shows_locals_in_the_python_file(python):
    if not shutil.which("cuda-gdb") and not Path("/usr/local/cuda/bin/cuda-gdb").exists():
        pytest.skip("needs cuda-gdb")
    steps = commands("break nested_functions.py:21 if i == 11", "run", "print i", "step", "backtrace", "info args")
    output = python(*DEBUG, "--batch", *steps, EXAMPLES / "nested_functions.py").stdout
    assert "$1 = 11" in output, output
    assert re.search(r"#0 .*distance.*nested_functions.py:\d+\n#1 .*lengths.*nested_functions.py:21", output), output
    assert "x = 22\ny = 23" in output, output


@pytest.mark.cpu
def test_a_generated_kernel_is_shown_with_its_text(python):
    program = """
        import numpy as np
        from numba import cuda
        exec("\\ndef fill(a):\\n    a[0] = 7\\n    a[1] = 8")
        cuda.jit(fill)[1, 1](np.zeros(2))
    """
    done = python(
        *DEBUG, "--batch", *commands("break fill", "run", "next", "continue"), "a.py", files={"a.py": program}
    )
    assert re.search(r"<string>:3\n3\t    a\[0\] = 7\n.*^4\t    a\[1\] = 8$", done.stdout, re.DOTALL | re.MULTILINE)


@pytest.mark.cpu
def test_expressions_work_where_gdb_cannot_restore_vector_registers(python, tmp_path):
    shim = tmp_path / "shim.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", Path(__file__).with_name("without_vector_writes.c"), "-o", shim], check=True
    )
    steps = commands(
        "tbreak simple_sum.py:22 if i == 7", "run", "print a[i] / 2", "next", "print total // 2", "continue"
    )
    done = python(*DEBUG, "--batch", *steps, EXAMPLES / "simple_sum.py", LD_PRELOAD=str(shim))
    assert re.findall(r"^(?:\$\d =|sum:) (.*)$", done.stdout, re.MULTILINE) == ["3.5", "38", "218900.0"]


@pytest.mark.cpu
def test_a_breakpoint_that_no_kernel_ever_had_is_named_at_the_end(python):
    program = """
        from lanewise import cuda
        @cuda.jit
        def fill(a):
            a[cuda.grid(1)] = 1
        fill[1, 4](cuda.device_array(4))
        cuda.synchronize()
    """
    stops = commands("break fill if False", "break absent", "run")
    said = python(*DEBUG, "--batch", *stops, "program.py", files={"program.py": program}).stdout
    assert re.findall(r"Breakpoint (.*) was never set", said) == ["2 (absent)"]
