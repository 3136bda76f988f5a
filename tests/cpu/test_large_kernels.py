"""A large kernel is cut into pieces, so that LLVM's time stays linear."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from lanewise import cuda

pytestmark = pytest.mark.cpu

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/compile_time.py"))


def kernel_of(tmp_path, text):
    (tmp_path / "large.py").write_text(text)
    return runpy.run_path(str(tmp_path / "large.py"))["kernel"]


def function_sizes(kernel, *arguments):
    text = kernel.source("llvm", *arguments, threads=64)
    return [body.count("\n") for body in re.findall(r"^define.*?^}", text, re.DOTALL | re.MULTILINE)]


@pytest.mark.parametrize("shape", BENCHMARK["SHAPES"])
def test_llvm_never_gets_a_large_function(tmp_path, shape):
    kernel = cuda.jit(kernel_of(tmp_path, BENCHMARK["source_of"](shape, 1000)))
    sizes = function_sizes(kernel, np.ones(1200, np.float32), np.arange(64), np.zeros(64, np.float32))
    assert max(sizes) < 5000


STEP = """
        if (x + {k}) % 3 == 0:
            x += a[(x * {k}) % 50]
        elif x % 97 == {k}:
            break
        for j in range(x % 3):
            kept[(j + {k}) % 5] += x
        x, y = (x + y) % 1000, (x + kept[x % 5]) % 1000"""
STEPS = "".join(STEP.format(k=k) for k in range(70))
ROUNDS = f"""
import numpy as np
from lanewise import cuda
def kernel(a, out):
    i = x = cuda.grid(1)
    kept = cuda.local.array(5, np.int64)
    kept[:] = y = 0
    for _ in range(1 + x % 4):{STEPS}
    out[i] = x + y
"""


def test_values_and_masks_cross_the_cuts_in_a_loop(tmp_path, monkeypatch):
    function, a, out, expected = kernel_of(tmp_path, ROUNDS), np.arange(50), np.zeros(100, int), np.zeros(100, int)
    kernel = cuda.jit(function)
    kernel[2, 50](a, out)
    assert len(function_sizes(kernel, a, out)) > 3
    monkeypatch.setattr(cuda.local, "array", np.empty)
    for thread in range(100):
        monkeypatch.setattr(cuda, "grid", lambda _: thread)
        function(a, expected)
    assert out.tolist() == expected.tolist()


def test_a_large_function_may_call_itself(tmp_path):
    steps = "".join(f"\n    x += a[n + {k}] * {k}" for k in range(120))
    text = f"def f(a, x, n):{steps}\n    x += f(a, x, n - 1) if n else 0{steps}\n    return x\n"
    function = kernel_of(tmp_path, text + "def kernel(a, out):\n    for i in range(3): out[i] = f(a, i, i)")
    a, out, expected = np.arange(130), np.zeros(3, int), np.zeros(3, int)
    kernel = cuda.jit(function)
    kernel[1, 1](a, out)
    function(a, expected)
    assert len(function_sizes(kernel, a, out)) > 3
    assert out.tolist() == expected.tolist()
