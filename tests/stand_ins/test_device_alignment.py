"""The stand-ins' arrays start where a GPU's would."""

import pytest

pytestmark = pytest.mark.cpu

PROGRAM = """
    import pickle
    import cupy as cp, numpy as np, pycuda.autoinit, pycuda.driver, pycuda.gpuarray

    for size in (1, 3, 100, 5000, 300_000):
        host = np.arange(size, dtype=np.float32)
        a = cp.asarray(host)
        made = [a, cp.array([1, 2]), cp.empty(size), cp.zeros(size), cp.ones_like(a), cp.arange(size), a + 1, a.sum()]
        made += [a[0] * 2, a[::2].copy(), a.astype(int), cp.concatenate([a, a]), cp.random.rand(size), cp.sort(a)]
        made += [pickle.loads(pickle.dumps(a)), cp.fromiter(iter(range(size)), int)]
        assert (made[-1].get() == host).all() and not made[3].any()
        addresses = [each.data.ptr for each in made] + [cp.cuda.alloc(size).ptr, int(pycuda.driver.mem_alloc(size))]
        on_gpu = pycuda.gpuarray.to_gpu(host)
        addresses += [int(each.gpudata) for each in (on_gpu, on_gpu + 1, pycuda.gpuarray.zeros(size, np.int8))]
        assert not any(address % 256 for address in addresses), [address % 256 for address in addresses]
"""


@pytest.mark.parametrize("command", ["run", "check"])
def test_every_new_array_starts_at_a_multiple_of_256_bytes(python, command):
    done = python("-m", "lanewise", command, "--device", "cpu", "main.py", files={"main.py": PROGRAM})
    assert done.returncode == 0, done.stderr
