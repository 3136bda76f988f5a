"""Finding a function's text, however it was saved or run."""

import functools
import linecache
import os
import pty
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import lanewise as lw

from .support import run


def test_lambdas_on_one_line_are_told_apart():
    a, b, c, d = (lambda x: x + 1), (lambda x: x * 10), (lambda y: lambda x: x - y)(3), (lambda x: 7)

    def k(out):
        out[0], out[1], out[2], out[3] = a(5), b(5), c(5), d(5)

    assert run(k)[:4].tolist() == [6, 50, 2, 7]


def test_a_notebooks_cell_is_found_in_the_line_cache(monkeypatch):
    cell = "import math\ndef k(out):\n    out[0] = math.sqrt(9.0)\n"
    monkeypatch.setitem(linecache.cache, "<cell 1>", (len(cell), None, cell.splitlines(keepends=True), "<cell 1>"))
    names = {}
    # A notebook compiles each statement on its own, which changes the bytecode.
    exec("import math", names)  # noqa: S102
    exec(compile(cell.replace("import math", ""), "<cell 1>", "exec"), names)  # noqa: S102
    assert run(names["k"])[0] == 3


def test_a_function_without_source_says_so(python):
    early = "k = eval('lambda' + ' out: None'); import lanewise; lanewise.kernel(k)[1, 1](0)"
    assert "no source for <lambda>(): its file is gone, or it was generated before" in python("-c", early).stderr


@pytest.mark.parametrize(
    "edited",
    [
        "def k(out):\n    if out[1] == 0:\n        out[0] = 2\n",
        "def k(out):\n    if out[1] != 0:\n        out[0] = 1\n",
        "def k(out):\n    if not out[1] == 0:\n        out[0] = 1\n",
        "\ndef k(out):\n    if out[1] == 0:\n        out[0] = 1\n",
        "def k(out:\n",
    ],
)
def test_a_function_edited_after_import_is_refused(load, tmp_path, edited):
    k = load("def k(out):\n    if out[1] == 0:\n        out[0] = 1\n")
    (tmp_path / "kernels.py").write_text(edited)
    with pytest.raises(lw.CompileError, match="has changed since it was imported"):
        run(k)


def test_a_reloaded_module_is_read_again(load):
    assert run(load("def k(out):\n    out[0] = 1\n"))[0] == 1
    assert run(load("def k(out):\n    out[0] = 22\n"))[0] == 22


EDITS = {
    "swapped operands": ("a - b", "b - a"),
    "swapped arguments": ("divmod(a, b)", "divmod(b, a)"),
    "another jump": ("break", "continue"),
    "no jump": ("break", "pass"),
    "an early return": ("pass #", "return #"),
    "a line moved out of a loop": ("        out[1] += 1", "    out[1] += 1"),
    "an assertion": ("assert a > b", "assert a < b"),
    "an inner function": ("lambda: 1", "lambda: 1.0"),
    "a returned constant": ("lambda: 1", "lambda: 2"),
    "and for or": ("a and b", "a or  b"),
}
BEFORE_EDITS = """\
def k(out, a=5, b=3):
    out[0] = a - b + divmod(a, b)[0] + (lambda: 1)()
    if a and b:
        pass #
    assert a > b
    for i in range(3):
        if i == 1:
            break
        out[1] += 1
"""


@pytest.mark.parametrize("edit", EDITS)
def test_the_smallest_edit_is_noticed(load, tmp_path, edit):
    k = load(BEFORE_EDITS)
    (tmp_path / "kernels.py").write_text(BEFORE_EDITS.replace(*EDITS[edit]))
    with pytest.raises(lw.CompileError, match="has changed since it was imported"):
        run(k)


def test_an_edit_elsewhere_in_the_file_does_no_harm(load, tmp_path):
    k = load(BEFORE_EDITS)
    (tmp_path / "kernels.py").write_text(BEFORE_EDITS.replace("pass #", "pass # a remark") + "def unfinished(:\n")
    assert run(k)[:2].tolist() == [4, 1]


def test_an_error_in_a_function_that_is_called_names_that_cause(load, tmp_path):
    k = load("def f(): return 1\ndef k(out): out[0] = f()\n")
    (tmp_path / "kernels.py").write_text("def f(): return 2\ndef k(out): out[0] = f()\n")
    with pytest.raises(lw.CompileError, match=r"^error: the file of f\(\) has changed") as caught:
        run(k)
    assert caught.value.line == 1
    assert "note: called from" in str(caught.value)


PLAIN = """\
import math
if True:
    def k(out):
        \"\"\"Déjà vu:
flush left\"\"\"
        é = double = 2; n = 1 + \\
3
# a comment flush left
        out[0] = é * n + math.floor(
    double)
"""
STYLES = {
    "crlf": PLAIN.replace("\n", "\r\n").encode(),
    "cr": PLAIN.replace("\n", "\r").encode(),
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "latin-1": f"# coding: latin-1\n{PLAIN}".encode("latin-1"),
    "euc-jp": f"# coding: euc-jp\n{PLAIN}".replace("é", "幅").replace("à", "a").encode("euc-jp"),
    "tabs": PLAIN.replace("    ", "\t").encode(),
    "form feeds": PLAIN.replace("if True", "\f\n\fif True").replace("; n", ";\f n").encode(),
    "other line breaks": PLAIN.replace("vu", "\u2028\x85\v").replace("comment", "\u2029\x1c").encode(),
    "no last line end": PLAIN.rstrip().encode(),
    "names that Python normalises": PLAIN.replace("n = 1", "ｎ = 1").encode(),
    "postponed annotations": f"from __future__ import annotations\n{PLAIN}        def f(x: X): pass\n".encode(),
}


@pytest.mark.parametrize("style", STYLES)
def test_source_may_be_saved_in_any_style(load, style):
    assert run(load(STYLES[style]), lineinfo=True)[0] == 10


@pytest.mark.parametrize("style", STYLES)
def test_a_kernel_may_be_imported_from_an_archive(tmp_path, monkeypatch, style):
    with zipfile.ZipFile(tmp_path / "archive.zip", "w") as archive:
        archive.writestr("archived.py", STYLES[style])
    monkeypatch.syspath_prepend(tmp_path / "archive.zip")
    monkeypatch.delitem(sys.modules, "archived", raising=False)
    assert run(__import__("archived").k)[0] == 10


PROGRAM = """\
import numpy as np
from lanewise import cuda
def twice(x):
    return 2 * x

@cuda.jit
def k(out):
    out[0] = twice(21)

out = np.zeros(1)
k[1, 1](out)
print("result", out[0])
"""


def test_a_kernel_may_be_given_on_the_command_line(python):
    assert python("-c", PROGRAM, "an argument").stdout == "result 42.0\n"


def test_a_kernel_may_come_from_standard_input(tmp_path):
    (tmp_path / "a.py").write_text(PROGRAM)
    with (tmp_path / "a.py").open() as file:
        assert subprocess.check_output([sys.executable], stdin=file) == b"result 42.0\n"
    piped = subprocess.check_output([sys.executable, "-m", "lanewise", "run", "-"], input=PROGRAM.encode())
    assert piped == b"result 42.0\n"


@pytest.mark.parametrize("arguments", [[], ["-", "word"]])
def test_a_program_may_be_piped_to_python(tmp_path, arguments):
    # As if the package's own `.pth` file were installed.
    (tmp_path / "sitecustomize.py").write_text((Path(__file__).parents[2] / "python/lanewise.pth").read_text())
    text = f"{PROGRAM}\n#{'-' * 100_000}\nimport sys; print(repr(sys.stdin.read()))"
    shown = subprocess.check_output(
        [sys.executable, *arguments], input=text.encode(), env=os.environ | {"PYTHONPATH": str(tmp_path)}
    )
    assert shown == b"result 42.0\n''\n"


def test_a_kernel_may_be_typed_at_the_prompt(tmp_path):
    ours, theirs = pty.openpty()
    settings = os.environ | {"HOME": str(tmp_path), "TERM": "dumb"}
    with subprocess.Popen([sys.executable, "-q"], stdin=theirs, stdout=theirs, stderr=theirs, env=settings) as prompt:
        os.write(ours, f"{PROGRAM.replace('21', '7')}\n{PROGRAM}exit()\n".encode())
        prompt.wait(60)
    os.close(theirs)
    with os.fdopen(ours, "rb") as screen:
        shown = screen.read1().decode()
    assert re.findall(r"result ([\d.]+)", shown) == ["14.0", "42.0"], shown


def test_kernels_are_found_where_python_keeps_no_columns(python):
    assert python("a.py", files={"a.py": PROGRAM}, PYTHONNODEBUGRANGES="1").stdout == "result 42.0\n"
    twins = PROGRAM.replace("def twice(x):\n    return 2 * x", "twice, thrice = lambda x: 2 * x, lambda x: 3 * x")
    assert "cannot be told apart" in python("b.py", files={"b.py": twins}, PYTHONNODEBUGRANGES="1").stderr


def test_a_decorated_or_nested_function_is_compiled_as_it_would_be_called():
    def doubled(function):
        @functools.wraps(function)
        def wrapper(*arguments):
            return 2 * function(*arguments)

        return wrapper

    class Shapes:
        @staticmethod
        @doubled
        @(lambda function: function)
        def area(
            width,
            height,
        ):
            return width * height

    def k(out):
        out[0] = Shapes.area(3, 4)

    assert run(k)[0] == 24


@pytest.mark.parametrize(("name", "cells"), [("x", 1), ("σ", 1), ("幅", 2), ("क्ष", 2)])
def test_carets_stand_under_the_mistake_whatever_the_script(load, name, cells):
    with pytest.raises(lw.CompileError) as caught:
        run(load(f"def k(out):\n\t{name} = 1; {name}.nothing # \x1b[2J\n"))
    shown = f"2 | \t{name} = 1; {name}.nothing # \ufffd[2J\n  | \t{' ' * (cells + 6)}{'^' * (cells + 8)}\n"
    assert shown in str(caught.value)
