"""PyTorch's extensions with CUDA sources."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.cpu
SCRIPT = Path(__file__).parents[1] / "cuda_cpp/scripts/with_torch.py"


def test_an_extension_runs_its_kernels_on_device_tensors_and_is_built_once(with_torch, tmp_path, pytestconfig):
    if not pytestconfig.getoption("slow"):
        pytest.skip("PyTorch's headers take over a minute to compile; give pytest --slow")
    built = []
    for command in ("run", "check"):
        words = [sys.executable, "-m", "lanewise", command, SCRIPT]
        done = subprocess.run(words, cwd=tmp_path, env=os.environ | with_torch, capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (0, "passed\n"), done.stderr
        built.append([library.stat().st_mtime_ns for library in tmp_path.glob("*.so")])
    assert built[0] == built[1]


def test_an_extension_that_is_no_python_module_is_refused(with_torch, python):
    script = "from torch.utils import cpp_extension\n"
    script += "cpp_extension.load('ops', ['ops.cu'], build_directory='.', is_python_module=False)"
    done = python("-m", "lanewise", "run", "main.py", files={"main.py": script}, **with_torch)
    assert "an extension with CUDA sources must be a Python module" in done.stderr
