"""CuPy's kernels from source."""

import cupy as cp
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal, assert_raises_regex

module = cp.RawModule(
    code=r"""
    __constant__ float weights[Kernel];
    float weighted(float x) { return weights[0] * x + weights[1]; }
    extern "C" __global__ void apply(const float* x, float* y, int n, float2 range) {
      extern __shared__ float staged[];
      const int i = threadIdx.x;
      if (i < n) staged[i] = weighted(x[i - 1]);
      __syncthreads();
      if (i < n) y[i] = fminf(fmaxf(staged[n - 1 - i], range.x), range.y);
    }
    template <class T, int N> __global__ void add(T* x) { x[threadIdx.x] += N; }
    """,
    options=("--std=c++14", "-DKernel=2"),
    name_expressions=["add<double, 1+2>"],
)
cp.ndarray(2, cp.float32, module.get_global("weights"))[...] = cp.asarray([2, 1], cp.float32)
x, y = cp.arange(5, dtype=cp.float32), cp.empty(4, cp.float32)
with cp.cuda.Stream() as stream:
    limits = np.array((2, 6), [("x", "f4"), ("y", "f4")])
    module.get_function("apply")((1,), (32,), (x[1:], y.data.ptr, 4, limits), shared_mem=128)
    assert_array_equal(y.get(), [6, 5, 3, 2])
z = cp.zeros(2)
module.get_function("add<double, 1+2>")((1,), (2,), (z,))
assert_array_equal(z.get(), [3, 3])

assert module.get_function("apply").max_threads_per_block == 1024
assert_raises_regex(Exception, "code for a GPU", cp.RawModule(path="old.cubin").get_function, "k")
too_wide = (1,), (2000,), (z,)
assert_raises_regex(cp.cuda.driver.CUDADriverError, "INVALID_VALUE", module.get_function("add<double, 1+2>"), *too_wide)
broken = cp.RawKernel('extern "C" __global__ void k() { oops; }', "k")
assert_raises_regex(cp.cuda.compiler.CompileException, "oops", broken, (1,), (1,), ())

squared = cp.ElementwiseKernel("T x, T y, raw int32 signs, T by", "T z", "z = (x - y) * (x - y) * signs[i % 2] * by")
a, b = cp.arange(6, dtype=cp.float32).reshape(2, 3), cp.asarray([1, 1], cp.float32)
assert_array_equal(squared(a.T, b, cp.asarray([1, 0, -1], cp.int32)[::2], 2).get(), [[2, -8], [0, -18], [2, -32]])
assert_raises_regex(TypeError, "mismatched", squared, a, a.astype(cp.float64), cp.zeros(2, cp.int32), 1)

turn = cp.ElementwiseKernel("complex64 c, float16 h", "complex64 d, float16 g", "d = conj(c) * (float)h; g = sqrt(h)")
d, g = turn(cp.asarray([1 + 2j], cp.complex64), cp.asarray([4], cp.float16))
assert (d.get().tolist(), g.get().tolist()) == ([4 - 8j], [2])

norm = cp.ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0", "euclidean")
host = np.random.default_rng(0).random((70, 900))
for axis, keepdims in ((None, False), (0, True), (-1, False)):
    assert_allclose(
        norm(cp.asarray(host), axis=axis, keepdims=keepdims).get(), np.linalg.norm(host, None, axis, keepdims)
    )
print("passed")
