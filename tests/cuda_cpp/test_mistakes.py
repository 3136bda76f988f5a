"""What a newcomer's mistakes are told: what is wrong, where, and what to write."""

import json
import re
import shutil
from pathlib import Path

import pytest

MISTAKES = Path(__file__).with_name("mistakes")


@pytest.fixture
def expected(tmp_path):
    """Copies a file of mistakes to the test's folder, and gives the words that each line's message must have."""

    def read(name):
        lines = Path(shutil.copy(MISTAKES / name, tmp_path)).read_text().splitlines()
        start = next(k for k, line in enumerate(lines) if not line.startswith("//"))
        comments = {k + 2: line.strip() for k, line in enumerate(lines) if k > start and line.strip().startswith("// ")}
        return {line: comment[3:].split(" ... ") for line, comment in comments.items()}

    return read


def unexplained(expected, said):
    """The lines whose messages lack their words, and those that should have none."""
    return {
        line: said.get(line)
        for line in expected | said
        if not all(words in said.get(line, "") for words in expected.get(line, ["no message"]))
    }


@pytest.mark.parametrize(("name", "status"), [("errors.cu", 1), ("warnings.cu", 0)])
def test_the_compiler_explains_each_mistake_at_its_line(nvcc, expected, name, status):
    words, said = expected(name), {}
    text = nvcc("-c", "-Xcompiler", "-ferror-limit=0", name, status=status).stderr
    for message in re.split(r"^(?=\S+: (?:error|warning))", text, flags=re.MULTILINE)[1:]:
        line = int(message.split(":")[1])
        said[line] = said.get(line, "") + message
    assert unexplained(words, said) == {}
    assert max(message.count("\n") for message in said.values()) <= 12
    assert "__LANEWISE" not in text


def test_the_compilers_help_has_an_example(nvcc):
    assert "\nexamples:\n  lanewise nvcc " in nvcc("--help").stdout


def test_kernels_in_a_cpp_file_are_told_to_move(nvcc):
    done = nvcc("-c", "app.cpp", files={"app.cpp": "__global__ void k() {}"}, status=1)
    assert done.stderr.endswith("rename app.cpp, or add -x cu\n")


def test_a_running_program_explains_each_mistake_at_its_line(nvcc, shell, expected, tmp_path):
    words = expected("running.cu")
    nvcc("running.cu", "-o", "app")
    shell("lanewise", "check", "--json", "report.json", "./app", status=1)
    findings = json.loads((tmp_path / "report.json").read_text())["findings"]
    assert unexplained(words, {finding["line"]: finding["text"] for finding in findings}) == {}

    # With no tool, a call that failed gets a warning, unless the program has asked for the error.
    lines = (tmp_path / "running.cu").read_text().splitlines()
    calls = {line: words[line] for line in words if "makes(" in lines[line - 1]}
    warnings = {line: shell("./app", line).stderr for line in calls}
    assert unexplained(calls, warnings) == {}
    assert [line for line in calls if f"--> running.cu:{line}\n" not in warnings[line]] == []
    assert {shell("./app", line, "asks").stderr for line in [0, *calls]} == {""}
