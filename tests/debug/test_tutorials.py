"""Follows each tutorial as a reader would: saves its program, makes its edits and runs its commands."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from gdb_session import LANEWISE_DEBUG, Session

from manual import commands, samples, shows, without_figures

pytestmark = pytest.mark.cpu


def edited(program, diff):
    old, new = ("".join(line[1:] for line in diff.splitlines(True) if line[0] != other) for other in "+-")
    assert program.count(old) == 1, diff
    return program.replace(old, new)


def replay_in_gdb(command, transcript):
    with Session([*LANEWISE_DEBUG, *command.split()[2:]]) as gdb:
        for exchange in transcript.split("(gdb) ")[1:]:
            typed, written = exchange.split("\n", 1)
            said = gdb(typed)
            assert shows(written, said), f"(gdb) {typed}\n{said}"


def replay_in_shell(command, written):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "LANEWISE_DEVICE": "cpu", "PYTHONUNBUFFERED": "1"}
    done = subprocess.run(
        command, shell=True, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    said = done.stdout.replace(f"{Path.cwd()}/", "")
    if re.search(r"\blanewise trace", command):
        written, said = without_figures(written), without_figures(said)
    assert shows(written, said), f"$ {command}\n{said}"


@pytest.mark.parametrize(
    ("page", "name"),
    [
        ("docs/tutorial.md", "transpose.py"),
        ("docs/tutorial-cuda-cpp.md", "transpose.cu"),
    ],
)
def test_a_reader_sees_what_the_tutorial_shows(page, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program, *steps = samples(page)
    Path(name).write_text(program.text)
    for step in steps:
        if step.language == "diff":
            Path(name).write_text(edited(Path(name).read_text(), step.text))
        for command, written in commands(step.text):
            (replay_in_gdb if command.startswith("lanewise debug ") else replay_in_shell)(command, written)
