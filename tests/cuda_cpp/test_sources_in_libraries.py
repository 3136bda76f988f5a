"""Programs that give CUDA C++ to other libraries run unchanged, and the checker finds nothing in them."""

import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.cpu
SCRIPTS = Path(__file__).with_name("scripts")


@pytest.mark.parametrize("library", ["cupy", "pycuda"])
def test_a_program_passes_its_own_checks_and_the_checkers(library, shell):
    for command in ("run", "check"):
        assert shell(sys.executable, "-m", "lanewise", command, SCRIPTS / f"with_{library}.py").stdout == "passed\n"


def test_the_inspector_calls_the_arrays_of_an_elementwise_kernel_by_their_own_names(shell):
    program = "import cupy\ncupy.ElementwiseKernel('T x', 'T y', 'y = x + 1', 'next')(cupy.ones(999, 'f')[1:])"
    said = shell("lanewise", "inspect", "main.py", files={"main.py": program}).stdout
    assert "`x`" in said
    assert "_x_data" not in said
