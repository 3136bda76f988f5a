"""Kernels that a program builds with `exec`, `eval` and `compile`."""

import ast
import gc
import pickle
from types import FunctionType

import numpy as np
import pytest

import lanewise as lw
from lanewise import _generated

from .support import run

SOURCE = "def k(out):\n    # déjà vu\n    out[0] = 7\n"


def defined(code, **names):
    exec(code, names)
    return names["k"]


def without_positions(text):
    tree = ast.parse(text)
    for node in ast.walk(tree):
        for name in node._attributes:
            delattr(node, name)
    return ast.fix_missing_locations(tree)


FORMS = {
    "text": lambda: defined(SOURCE),
    "text that declares another encoding": lambda: defined(f"# coding: latin-1\n{SOURCE}"),
    "bytes": lambda: defined(f"# coding: latin-1\n{SOURCE.replace('out', 'é')}".encode("latin-1")),
    "code under the name of a file": lambda: defined(compile(SOURCE, __file__, "exec")),
    "a parsed tree": lambda: defined(compile(ast.parse(SOURCE), "<k>", "exec")),
    "a built tree": lambda: defined(compile(without_positions(SOURCE), "<k>", "exec")),
    "a statement of the prompt": lambda: defined(compile(SOURCE, "<k>", "single")),
    "code that is never run": lambda: FunctionType(compile(SOURCE, "<k>", "exec").co_consts[0], {}),
    "a lambda": lambda: defined("def k(out): out[0] = f(3)", f=eval(" lambda x: x + 4")),
    "a lambda's tree": lambda: defined(
        "def k(out): out[0] = f(3)", f=eval(compile(ast.parse("lambda x: 10 - x", mode="eval"), "<f>", "eval"))
    ),
    "a closure": lambda: defined("def make(n):\n def k(out): out[0] = n\n return k\nk = make(7)"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_kernel_may_be_generated_from(form):
    assert run(FORMS[form]())[0] == 7


def test_kernels_of_one_name_keep_their_own_texts():
    codes = [compile(SOURCE.replace("7", str(n)), "<k>", "exec") for n in range(3)]
    assert [run(defined(code))[0] for code in codes] == [0, 1, 2]


def test_a_tree_may_be_changed_after_it_is_compiled():
    tree, kernels = ast.parse(SOURCE), []
    for n in range(3):
        tree.body[0].body[0].value.value = n
        kernels.append(defined(compile(tree, "<k>", "exec")))
    assert [run(k)[0] for k in kernels] == [0, 1, 2]


def test_a_tree_means_what_it_holds_and_not_what_it_prints():
    tree = ast.parse("def k(out): out[0] = 3 ** 2")
    tree.body[0].body[0].value.left.value = -3
    assert run(defined(compile(tree, "<k>", "exec")))[0] == 9


def test_lambdas_of_a_built_tree_are_told_apart():
    tree = without_positions("f = lambda: 1\ng = lambda: 20\ndef k(out): out[0] = f() - g()")
    assert run(defined(compile(tree, "<k>", "exec")))[0] == -19


def test_an_error_shows_the_generated_text():
    with pytest.raises(lw.CompileError) as caught:
        run(defined("\ndef k(out):\n    out[0]  =  out.sise  # mine\n"))
    assert "3 |     out[0]  =  out.sise  # mine\n  |                ^^^^^^^^" in str(caught.value)


def test_an_error_in_a_built_tree_shows_it_printed():
    with pytest.raises(lw.CompileError) as caught:
        run(defined(compile(without_positions("def k(out): out[0]=out.sise"), "<k>", "exec")))
    assert "2 |     out[0] = out.sise\n  |              ^^^^^^^^" in str(caught.value)


def test_a_generated_kernel_can_be_pickled():
    out = np.zeros(1)
    pickle.loads(pickle.dumps(lw.kernel(FORMS["a built tree"]())))[1, 1](out)
    assert out[0] == 7


def test_text_is_kept_while_its_function_lives_and_no_longer(monkeypatch):
    monkeypatch.setattr(_generated, "_MAX_RECENT_BYTES", 1000)
    k = defined(SOURCE.replace("7", "71"))
    gc.collect()
    before = len(_generated._of_code)
    for n in range(500):
        eval(f"lambda: {n}")
    assert len(_generated._of_code) <= before
    assert sum(len(each.contents) for each in _generated._recent) <= 1000
    assert run(k)[0] == 71
