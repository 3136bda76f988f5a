"""Finding a function's text, and the limits on its size."""

import importlib.util
import linecache

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda

from .support import run


@pytest.fixture
def load(tmp_path):
    """Imports text from a file, and gives its function `k`."""

    def load_text(text, name="kernels.py"):
        (tmp_path / name).write_bytes(text.encode())
        spec = importlib.util.spec_from_file_location("kernels", tmp_path / name)
        module = importlib.util.module_from_spec(spec)
        exec(compile(text.encode(), spec.origin, "exec"), module.__dict__)  # noqa: S102
        return module.k

    return load_text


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


def test_a_function_without_source_says_so():
    with pytest.raises(lw.CompileError, match="Python has no source for"):
        run(eval("lambda out: None"))  # noqa: S307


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


def test_source_may_be_saved_in_any_style(load):
    text = (
        '\ufeffif True:\r\n\tdef k(out):\r\n\t\t"""Doc\r\nflush left"""\r\n\t\tσ = int_ = 2; double = 1 + \\\r\n3\r\n'
    )
    assert run(load(text + "\t\tout[0] = σ * double + int_\r\n", 'a "b".py'))[0] == 10


def test_deep_nesting_of_loops_that_widen_types_compiles(load):
    lines = ["def k(out):"]
    for depth in range(1, 19):
        lines += [" " * depth + f"x{depth} = 1", " " * depth + "for _ in range(1):"]
    lines += [" " * 19 + "x18 = x18 / 2", *(" " * depth + f"x{depth - 1} += x{depth}" for depth in range(18, 1, -1))]
    assert run(load("\n".join([*lines, " out[0] = x1\n"])))[0] == 17.5


def test_an_error_deep_in_branching_calls_is_found_once(load):
    lines = ["def f0(x): return x.nothing", *(f"def f{n}(x):\n f{n - 1}(x)\n f{n - 1}(x)" for n in range(1, 60))]
    with pytest.raises(lw.CompileError, match="no attribute 'nothing'"):
        run(load("\n".join([*lines, "def k(out): f59(1)\n"])))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (" out[0] = " + "+".join(["out[1]"] * 600), "nests more than 500 deep"),
        (" out[0] = " + " and ".join(["out[1]"] * 600), "nests more than 500 deep"),
        (" t = 1\n" + " t = t, t\n" * 40, "at most 4096 items"),
    ],
    ids=["sum", "and", "tuple"],
)
def test_code_beyond_the_limits_gets_an_error(load, body, message):
    with pytest.raises(lw.CompileError, match=message):
        cuda.jit(load(f"def k(out):\n{body}\n")).source("ir", np.zeros(2))


def test_code_just_within_the_limits_runs(load):
    assert run(load("def k(out):\n out[1] = 1\n out[0] = " + "+".join(["out[1]"] * 450)))[0] == 450
