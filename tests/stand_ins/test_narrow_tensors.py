import pytest

PROGRAM = """
import sys
sys.modules["ml_dtypes"] = None  # Tensors need no help from it.
import lanewise; lanewise.install()
import torch
from numba import cuda

@cuda.jit
def square(out, a):
    i = cuda.grid(1)
    out[i] = a[i] * a[i]

for dtype in torch.bfloat16, torch.float8_e4m3fn, torch.float8_e5m2:
    a = torch.tensor([1.1, -3, 17], device="cuda").to(dtype)
    out, view = torch.empty_like(a), cuda.as_cuda_array(a)
    square[1, 3](out, view)
    expected = (a.float() ** 2).to(dtype)
    print(out.float().tolist() == expected.float().tolist(), torch.as_tensor(view, device="cuda").dtype)
"""


@pytest.mark.cpu
def test_kernels_take_tensors_of_bfloat16_and_8_bit_floats(python, with_torch):
    done = python("main.py", files={"main.py": PROGRAM}, **with_torch)
    assert done.stdout == "True torch.bfloat16\nTrue torch.float8_e4m3fn\nTrue torch.float8_e5m2\n", done.stderr
