"""What a user might write, with the annotations that a strict type checker asks for."""

import math

import numpy as np
from numpy.typing import NDArray

import lanewise as lw
from lanewise import cuda, float32, solvers, sycl
from lanewise.layout import Layout

Vector = NDArray[np.float64]


@cuda.jit
def scale(a: Vector, factor: float) -> None:
    i = cuda.grid(1)
    if i < a.size:
        a[i] *= factor


@cuda.jit(device=True)
def root(x: float) -> float:
    return math.sqrt(x)


@cuda.jit("void(float64[:], float64[:])", fastmath=True)
def add_roots(a: Vector, total: Vector) -> None:
    tile = cuda.shared.array(32, float32)
    tile[cuda.threadIdx.x] = root(a[cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x])
    cuda.syncthreads()
    cuda.atomic.add(total, 0, tile[31 - cuda.threadIdx.x])


@sycl.kernel
def clear(a: Vector) -> None:
    a[sycl.get_global_id(0)] = 0


def use_the_rest(a: Vector) -> float:
    with lw.Device("cpu"), lw.check() as report, lw.trace.region("clearing"):
        clear[a.size, sycl.DEFAULT_LOCAL_SIZE](a)
    with lw.inspect() as profile:
        scale.forall(a.size)(a, 1.0)
    print([finding.line for finding in report.findings], [access.sectors for access in profile.accesses])
    print(Layout((4, 8), (8, 1))(1, 2), scale.source("cuda", a, 2.0).splitlines())
    lw.save_kernels("kernels.lwk", [add_roots])
    lw.load_kernels("kernels.lwk")["add_roots"][1, 32](a, a)
    return solvers.cg(np.eye(a.size), a).residual


queue, timer = lw.Queue(), lw.Timer()
on_device = queue.to_device(np.arange(1000.0))
with timer(queue):
    scaled = queue.submit(scale[4, 256], on_device, 2.0)
scaled.wait()
total = cuda.to_device(np.zeros(1))
add_roots[2, 32](on_device, total)
cuda.synchronize()
print(on_device.copy_to_host()[-1], total[0])
