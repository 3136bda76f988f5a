"""What a user is told when the driver or NVRTC is missing or unfit."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

TABLE = Path(__file__).parents[2] / "src/backends/cuda/api.def"


@pytest.fixture
def with_driver(tmp_path, python):
    """Why there is no CUDA device, under a driver whose functions succeed unless `bodies` has others, or None."""
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")

    def run(**bodies):
        symbols = re.findall(r'"(cu\w+)"', TABLE.read_text())
        functions = dict.fromkeys(symbols, "return 0;") | {"cuGetErrorName": "return 1;"} | bodies
        source = "".join(f"int {name}(int* out) {{ {body} }}\n" for name, body in functions.items() if body)
        command = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", tmp_path / "libcuda.so.1"]
        subprocess.run(command, input=source, text=True, check=True)
        return python("-c", "import lanewise; lanewise.Device('cuda')", LD_LIBRARY_PATH=str(tmp_path)).stderr

    return run


def test_a_driver_that_lacks_a_function_is_too_old(with_driver):
    assert "too old: it lacks cuLaunchHostFunc" in with_driver(cuLaunchHostFunc=None)


def test_a_driver_for_cuda_11_is_too_old(with_driver):
    assert "too old: it is for CUDA 11.8" in with_driver(cuDriverGetVersion="*out = 11080; return 0;")


def test_a_driver_without_a_gpu_says_where_to_look(with_driver):
    reason = with_driver(cuInit="return 100;")
    assert "finds no GPU (error 100 from cuInit)" in reason
    assert "CUDA_VISIBLE_DEVICES" in reason


def test_a_wrong_path_for_nvrtc_is_named(python):
    program = """
        import numpy as np
        import lanewise as lw

        @lw.kernel
        def fill(a):
            a[0] = 1

        assert "fill" in fill.source("cuda", np.zeros(1))
        fill.source("ptx", np.zeros(1))
    """
    result = python("main.py", files={"main.py": program}, LANEWISE_NVRTC="/nowhere/libnvrtc.so")
    assert "DeviceError: LANEWISE_NVRTC is '/nowhere/libnvrtc.so', which is not NVRTC" in result.stderr
