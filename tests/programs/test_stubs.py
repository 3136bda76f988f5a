import ast
import re
from pathlib import Path

from lanewise import _core

STUBS = Path(_core.__file__).with_name("_core.pyi")
# What stubtest says of every class and function that nanobind makes.
OF_NANOBIND = re.compile(r"disjoint base|metaclass differs|is not a function|__init__ .* does not have \*args")


def test_the_stubs_have_the_names_that_the_module_has(python):
    result = python("-m", "mypy.stubtest", "lanewise._core", "--concise", MYPYPATH=str(STUBS.parents[1]))
    assert "lanewise._core.Device " in result.stdout, result.stdout + result.stderr
    assert [line for line in result.stdout.splitlines() if not OF_NANOBIND.search(line)] == []


def functions(tree, owner):
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            yield from functions(node, getattr(owner, node.name))
        elif isinstance(node, ast.FunctionDef):
            yield node, getattr(owner, node.name)


def test_a_keyword_in_the_stubs_is_one_that_the_function_takes():
    """stubtest cannot read nanobind's signatures."""
    wrong = []
    for stub, function in functions(ast.parse(STUBS.read_text()), _core):
        if not hasattr(function, "__nb_signature__") or (stub.name.startswith("__") and stub.name != "__init__"):
            continue
        taken = {name for signature, *_ in function.__nb_signature__ for name in re.findall(r"(\w+):", signature)}
        keywords = {parameter.arg for parameter in stub.args.args + stub.args.kwonlyargs} - {"self"}
        wrong += [f"{function.__qualname__}({name})" for name in keywords - taken]
    assert wrong == []
