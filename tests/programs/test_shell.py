"""The command among pipes and in a shell."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.cpu
LANEWISE = [sys.executable, "-m", "lanewise"]
PROGRAM = """
import numpy as np
from lanewise import cuda

@cuda.jit
def fill(a):
    a[cuda.grid(1)] = 1

fill[1, 32](np.zeros(32))
"""


@pytest.fixture
def unheard(tmp_path):
    """Runs a command whose output goes to a pipe that nobody reads any more."""
    (tmp_path / "app.py").write_text(PROGRAM)
    (tmp_path / "chatty.py").write_text("while True: print('more')")

    def run(command):
        reader, writer = os.pipe()
        os.close(reader)
        with os.fdopen(writer) as output:
            return subprocess.run(
                [*LANEWISE, *command.split()], cwd=tmp_path, stdout=output, stderr=subprocess.PIPE, text=True
            )

    return run


@pytest.mark.parametrize("command", ["--help", "copy --list", "completion bash", "run chatty.py"])
def test_a_closed_pipe_brings_no_traceback(unheard, command):
    assert unheard(command).stderr == ""


@pytest.mark.parametrize("command", ["inspect --json out.json app.py", "trace --print -o out.json app.py"])
def test_a_closed_pipe_does_not_cost_the_file(unheard, command, tmp_path):
    done = unheard(command)
    assert (done.returncode, done.stderr) == (0, "")
    assert "fill" in json.dumps(json.loads((tmp_path / "out.json").read_text()))


def test_bash_completes_commands_options_and_files(python, tmp_path):
    (tmp_path / "completion.sh").write_text(python("-m", "lanewise", "completion", "bash").stdout)
    (tmp_path / "train.py").touch()
    script = "source completion.sh"
    for words in ("che", "check --sar", "check tra", "emit --target op"):
        script += f"; COMP_WORDS=(lanewise {words}) COMP_CWORD={len(words.split())}; _shtab_lanewise; echo $COMPREPLY"
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == ["check", "--sarif", "train.py", "opencl"]


def test_a_tool_that_is_given_a_cuda_source_says_how_to_build_it(python):
    done = python("-m", "lanewise", "check", "my app.cu", files={"my app.cu": "int main() {}"})
    assert done.returncode == 2
    assert "help: lanewise nvcc 'my app.cu' -o 'my app' && lanewise check './my app'" in done.stderr
