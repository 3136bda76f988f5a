"""What an editor and a type checker know of `cuda`."""

import inspect
import re
import runpy

import pytest

from lanewise import cuda, ops
from lanewise._core import intrinsic_names
from manual import ROOT

FAMILIES = ["atomic", "shared", "local", "const", "cg", "libdevice", "fp16", "bf16", "fp8"]
ROWS = [f"cuda.{family}.{name}" for family in FAMILIES for name in intrinsic_names(f"cuda.{family}.")]
ROWS += [f"ops.{name}" for name in intrinsic_names("ops.")]
NAMES = [f"cuda.{name}" for name in dir(cuda) if not name.startswith("_")] + ROWS


def value_of(name):
    return eval(name, {"cuda": cuda, "ops": ops})


@pytest.fixture
def mypy(python):
    return lambda *arguments, **files: (
        python(
            "-m", "mypy", "--strict", "--follow-imports=silent", *arguments, MYPYPATH=str(ROOT / "python"), **files
        ).stdout
    )


def test_the_declarations_are_what_the_compiler_says():
    for path, text in runpy.run_path(str(ROOT / "tools/write_declarations.py"))["modules"]().items():
        assert path.read_text() == text, "`make reference` writes it again"


def test_every_name_has_a_docstring():
    assert [name for name in NAMES if not (value_of(name).__doc__ or "").strip()] == []


def test_every_function_of_the_compilers_has_a_signature_and_is_the_row_of_its_name():
    signatures = {name: inspect.signature(value_of(name)) for name in ROWS}
    assert [name for name, signature in signatures.items() if "arguments" in signature.parameters] == []
    assert [name for name in ROWS if value_of(name).name != name] == []
    assert str(signatures["cuda.libdevice.frexpf"]) == "(x: float) -> tuple[float, int]"
    assert str(signatures["cuda.libdevice.int2float_rn"]) == "(x: int) -> float"
    assert cuda.libdevice.hadd.__doc__ == "The mean, rounded down: (int32, int32) -> int32."
    assert cuda.bf16.hadd.__doc__ == "`a + b`: (bfloat16, bfloat16) -> bfloat16."


def test_a_type_checker_knows_every_name_and_accepts_the_examples_but_not_a_mistake(mypy):
    """The examples that are left out import other libraries' names, or an extension that must be built."""
    examples = [path for path in ROOT.glob("examples/**/*.py") if path.parent.name not in ("spellings", "extension")]
    mistakes = ["cuda.to_devise", "cuda.libdevice.sine", "cuda.fp16.hadd(1.0)", "cuda.float32x2(1, 2).z"]
    # `cuda.args` is a name only because a module of the package has imported it.
    names = [name for name in NAMES if not inspect.ismodule(value_of(name)) or name[5:] in cuda._LAZY]
    lines = ["from lanewise import cuda, ops", *mistakes, *(f"reveal_type({name})" for name in names)]
    report = mypy("user.py", *map(str, examples), files={"user.py": "\n".join(lines)})

    errors = re.findall(r"^(.*?:\d+): error", report, re.MULTILINE)
    assert errors == [f"user.py:{line}" for line in range(2, 2 + len(mistakes))], report
    types = dict(zip(names, re.findall(r'Revealed type is "(.*)"', report), strict=True))
    assert [name for name, kind in types.items() if kind == "Any" or kind.endswith(".Intrinsic")] == []
