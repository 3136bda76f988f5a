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
