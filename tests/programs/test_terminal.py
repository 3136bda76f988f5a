"""What every command owes to whoever reads its output."""

import os
import pty
import re
import shlex
import subprocess
import sys

import pytest

from lanewise.cli import COMMANDS, build_parser

# The checker has something to report, and the inspector something to advise.
SCRIPT = """\
import numpy as np
from lanewise import cuda

@cuda.jit("void(float32[::1])")
def spread(a):
    a[cuda.threadIdx.x // 2 * 32] = cuda.threadIdx.x

spread[1, 32](np.zeros(512, np.float32))
"""
# A new command needs a row here.
ARGUMENTS = {
    "run": "a.py",
    "debug": "-ex 'set confirm off' -ex 'break spread' -ex run -ex backtrace -ex 'info lanes' -ex quit a.py",
    "dap": "",
    "check": "a.py",
    "inspect": "a.py",
    "copy": "ldmatrix.x1",
    "trace": "--print a.py",
    "emit": "a.py --target cuda -o out",
    "solve": "20 2 --only cg-cpp",
    "devices": "",
    "nvcc": "--version",
    "completion": "bash",
}
COLOUR = re.compile(r"\x1b\[(?:\d*;)*(?:[349][0-8]|10[0-7])[;m]")

pytestmark = pytest.mark.cpu


@pytest.fixture
def start(tmp_path):
    def start(command, output, **variables):
        (tmp_path / "a.py").write_text(SCRIPT)
        environment = {name: value for name, value in os.environ.items() if "COLOR" not in name}
        return subprocess.Popen(
            [sys.executable, "-m", "lanewise", command, *shlex.split(ARGUMENTS[command])],
            cwd=tmp_path,
            env=environment | {"TERM": "xterm-256color"} | variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )

    return start


def shown_in_a_terminal(start, command, **variables):
    screen, terminal = pty.openpty()
    with start(command, terminal, **variables), os.fdopen(screen, "rb", buffering=0) as reader:
        os.close(terminal)
        shown = b""
        try:
            while piece := reader.read(4096):
                shown += piece
        except OSError:  # This is how a terminal ends.
            pass
    return shown.decode()


@pytest.mark.parametrize("command", ["", *(name for name in COMMANDS if name != "nvcc")])  # That has its own help.
def test_help_has_examples_that_the_command_takes(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        build_parser().parse_args([*command.split(), "--help"])
    examples = re.findall(
        r"\blanewise (.*?)(?:  .*)?$", capsys.readouterr().out.split("\nexamples:\n")[1], re.MULTILINE
    )
    assert examples
    assert {example.split()[0] for example in examples} <= ({command} if command else set(COMMANDS))
    for example in examples:
        build_parser().parse_args(shlex.split(example))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_pipe_gets_plain_text(start, command):
    process = start(command, subprocess.PIPE)
    text = b"".join(process.communicate()).decode()
    assert process.returncode == (command == "check"), text
    assert not re.search(r"[\x00-\x08\x0b-\x1f]", text)


@pytest.mark.parametrize("command", COMMANDS)
def test_no_color_keeps_colour_out_of_a_terminal(start, command):
    shown = shown_in_a_terminal(start, command, NO_COLOR="1")
    assert "Traceback" not in shown
    assert not COLOUR.search(shown)


def test_a_terminal_otherwise_gets_colour(start):
    assert COLOUR.search(shown_in_a_terminal(start, "check"))
