import runpy

import pytest


@pytest.fixture
def load(tmp_path):
    """Runs text from a file, and gives its function `k`."""

    def load_text(text, name="kernels.py"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return runpy.run_path(str(tmp_path / name))["k"]

    return load_text


@pytest.fixture(params=[pytest.param("default"), pytest.param("opencl", marks=pytest.mark.opencl)])
def also_on_opencl():
    """Runs a test on the default device, and on OpenCL, which has the other code generator."""
