"""Small kernels that the runtime's tests share."""

import contextlib

import numpy as np
import pytest

from lanewise import cuda


@cuda.jit
def add_one(a):
    i = cuda.grid(1)
    if i < a.size:
        a[i] += 1


@cuda.jit
def copy_1d(target, source):
    i = cuda.grid(1)
    if i < target.size:
        target[i] = source[i]


@cuda.jit
def copy_2d(target, source):
    y, x = cuda.grid(2)
    if y < target.shape[0] and x < target.shape[1]:
        target[y, x] = source[y, x]


@cuda.jit
def store(out, value):
    out[0] = value


@cuda.jit
def wait_for(flag, polls):
    for _ in range(polls):
        cuda.threadfence_system()  # not an atomic, which over PCIe could undo the host's store
        if flag[0]:
            return
        cuda.nanosleep(100_000)


@contextlib.contextmanager
def held(queue):
    """Keeps `queue` busy inside the block. Kernels must be compiled before it: loading one may wait for a GPU."""
    if queue.device.backend == "opencl" and queue.device.type != "cpu":
        pytest.skip("the host cannot signal a running kernel on this device")
    # Nothing can cancel a kernel on CUDA or OpenCL, so there it gives up after some seconds. OpenCL does not sleep.
    polls = {"cpu": 2**62, "cuda": 50_000, "opencl": 2**31}[queue.device.backend]
    flag = cuda.mapped_array(1, np.int32)
    flag[0] = 0
    try:
        yield queue.submit(wait_for[1, 1], flag, polls)
    finally:
        flag[0] = 1


def warmed(kernel, *arguments, threads=32):
    """A launcher for one block, whose code for such arguments is loaded."""
    kernel[1, threads](*(np.zeros(a.shape, a.dtype) if hasattr(a, "shape") else a for a in arguments))
    return kernel[1, threads]
