"""PyCUDA's usual calls."""

import numpy as np
import pycuda.autoinit
import pycuda.driver as drv
from numpy.testing import assert_allclose, assert_array_equal, assert_raises_regex
from pycuda import cumath, gpuarray
from pycuda.compiler import SourceModule
from pycuda.elementwise import ElementwiseKernel
from pycuda.reduction import ReductionKernel
from pycuda.scan import ExclusiveScanKernel, InclusiveScanKernel
from pycuda.tools import DeviceData

module = SourceModule("""
    #include <stdio.h>
    __constant__ float offset;
    __global__ void multiply(float* out, const float* a, float by) { out[threadIdx.x] = a[threadIdx.x] * by + offset; }
    struct Rows { int length, unused; float* data; };
    __global__ void double_rows(Rows* rows) {
      for (int i = threadIdx.x; i < rows[blockIdx.x].length; i += blockDim.x) rows[blockIdx.x].data[i] *= 2;
    }
""")
multiply, a, out = module.get_function("multiply"), np.arange(4, dtype=np.float32), np.zeros(4, np.float32)
drv.memcpy_htod(module.get_global("offset")[0], np.float32(1))
multiply(drv.Out(out), drv.In(a), np.float32(2), block=(4, 1, 1))
assert_array_equal(out, [1, 3, 5, 7])
assert_raises_regex(TypeError, "parameter #2", multiply, drv.Out(out), drv.In(a), 2.0, block=(4, 1, 1))

stream, start, end = drv.Stream(), drv.Event(), drv.Event()
memory, pinned = drv.mem_alloc(a.nbytes), drv.pagelocked_zeros(4, np.float32)
start.record(stream)
drv.memcpy_htod_async(memory, a, stream)
multiply.prepare("PPf").prepared_async_call((1, 1), (4, 1, 1), stream, memory, memory, 3)
drv.memcpy_dtoh_async(pinned, memory, stream)
end.record(stream).synchronize()
assert start.time_till(end) >= 0
assert_array_equal(pinned, [1, 4, 7, 10])
assert_raises_regex(drv.LogicError, "invalid argument", drv.memcpy_htod, memory, np.zeros(400))

array = gpuarray.to_gpu(a)
rows = np.array([(4, 0, int(memory)), (2, 0, array.ptr)], "i4,i4,u8")
module.get_function("double_rows")(drv.to_device(rows), block=(32, 1, 1), grid=(2, 1))
assert_array_equal(drv.from_device_like(memory, a), [2, 8, 14, 20])
assert_array_equal(array.get(), [0, 2, 2, 3])

managed = drv.managed_zeros(4, np.float32, mem_flags=drv.mem_attach_flags.GLOBAL)
multiply(managed, array, np.float32(1), block=(4, 1, 1))
pycuda.autoinit.context.synchronize()
assert_array_equal(managed, [1, 3, 3, 4])

assert_allclose(cumath.sqrt(np.float32(2) * array[1:] + 5).get(), np.sqrt([9, 9, 11]), rtol=1e-6)
assert (gpuarray.sum(array).get(), gpuarray.max(array).get(), (array > 2).dtype) == (7, 3, np.float32)
result = gpuarray.empty_like(array)
ElementwiseKernel("float a, float* x, float* z", "z[i] = a * x[i] + i")(5, array, result)
dot = ReductionKernel(np.float32, "0", "a + b", "x[i] * y[i]", "float* x, float* y")
assert dot(array, result).get() == 2 * 11 + 2 * 12 + 3 * 18
assert_array_equal(InclusiveScanKernel(np.float32, "a + b")(array, "new").get(), [0, 2, 4, 7])
assert_array_equal(ExclusiveScanKernel(np.float32, "max(a, b)", "1")(result).get(), [1, 1, 11, 12])
assert_array_equal(gpuarray.take(gpuarray.concatenate([array, result]), gpuarray.arange(3, 7, 3)).get(), [3, 11])
points = gpuarray.to_gpu(np.complex64([1j, 3 + 4j]))
turn = ElementwiseKernel("pycuda::complex<float>* z, float2 by", "z[i] = conj(z[i]) * by.y + abs(z[i])")
turn(points, gpuarray.vec.make_float2(0, 2))
assert_array_equal(points.get(), [1 - 2j, 11 - 8j])
assert pycuda.autoinit.device.get_attribute(drv.device_attribute.WARP_SIZE) == 32
assert {str(name): value for name, value in drv.Device(0).get_attributes().items()}["WARP_SIZE"] == 32
assert DeviceData().max_threads == 1024
print("passed")
