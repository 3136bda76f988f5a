"""Runs the file tests in the folders here, one folder for each pass. docs/ir.md says how to write one."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
FILES = sorted(HERE.glob("*/*.lwir"))
# Debian keeps FileCheck under its plain name only in LLVM's own folder.
PATH = [Path(sys.executable).parent, *os.get_exec_path(), *sorted(Path("/usr/lib").glob("llvm-*/bin"), reverse=True)]


def shell(command):
    result = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        env=os.environ | {"PATH": os.pathsep.join(map(str, PATH))},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_a_file_gives_what_it_expects(file):
    commands = re.findall(r"^// RUN: (.*)", file.read_text(), re.MULTILINE)
    assert commands
    for command in commands:
        shell(command.replace("%s", shlex.quote(str(file))))


@pytest.mark.parametrize("name", shell("lanewise-opt --list").split())
def test_each_pass_has_a_case_that_it_changes_and_one_that_it_leaves_alone(name):
    assert {file.stem.startswith("leaves-") for file in FILES if file.parent.name == name} == {False, True}


def test_each_pass_of_a_pipeline_is_in_the_registry():
    (pipelines,) = (HERE.parents[1] / "src").rglob("pipeline.cpp")
    used = {name.replace("_", "-") for name in re.findall(r" RUN\((\w+)[,)].*;", pipelines.read_text())}
    assert used
    assert used <= set(shell("lanewise-opt --list").split())
