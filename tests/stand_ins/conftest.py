import importlib.util
import os
import sys
from pathlib import Path

import pytest

ENVIRONMENT = Path(os.environ.get("LANEWISE_TEST_TORCH", Path(__file__).parents[2] / ".venv/with-torch"))


@pytest.fixture
def with_torch():
    """The variables under which a child process has PyTorch."""
    if importlib.util.find_spec("torch"):
        return {}
    packages = ENVIRONMENT / "lib/python{}.{}/site-packages".format(*sys.version_info)
    if not packages.is_dir():
        pytest.skip("needs PyTorch, which `make test` installs where there is micromamba")
    return {"PYTHONPATH": str(packages)}


@pytest.fixture
def variables(request, library):
    return request.getfixturevalue("with_torch") if library == "torch" else {}
