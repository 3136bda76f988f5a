"""The ways to run a workload: its Python kernel, or its twin as OpenCL C or as CUDA C++."""

import functools
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np


class Workload(NamedTuple):
    """The kernel and its twin both take the inputs, then `out`, then `n`."""

    kernel: Any
    blocks: tuple[int, ...]
    threads: tuple[int, ...]
    inputs: list[np.ndarray]
    out: np.ndarray
    n: int

    @property
    def name(self) -> str:
        return str(self.kernel.__name__)


class Prepared(NamedTuple):
    """A workload whose data is on the device."""

    launch: Callable[[], object]
    wait: Callable[[], object]
    fetch: Callable[[], np.ndarray]


Contender = Callable[[Workload], Prepared]

# The twins are written once, in these words: (OpenCL C, CUDA C++).
WORDS = {
    "KERNEL": ("kernel void", 'extern "C" __global__ void'),
    "IN": ("global const", "const"),
    "OUT": ("global", ""),
    "SHARED": ("local", "__shared__"),
    "SYNC": ("barrier(CLK_LOCAL_MEM_FENCE)", "__syncthreads()"),
    "ATOMIC_ADD": ("atomic_add", "atomicAdd"),
    "TX": ("get_local_id(0)", "threadIdx.x"),
    "TY": ("get_local_id(1)", "threadIdx.y"),
    "BX": ("get_group_id(0)", "blockIdx.x"),
    "BY": ("get_group_id(1)", "blockIdx.y"),
    "GX": ("get_global_id(0)", "(blockIdx.x * blockDim.x + threadIdx.x)"),
    "GY": ("get_global_id(1)", "(blockIdx.y * blockDim.y + threadIdx.y)"),
}
OPENCL, CUDA = 0, 1


def translate(twins: str, dialect: int) -> str:
    return "".join(f"#define {word} {meanings[dialect]}\n" for word, meanings in WORDS.items()) + twins


def prepare_python(workload: Workload) -> Prepared:
    from lanewise import cuda

    kernel, blocks, threads, inputs, out, n = workload
    arrays = [cuda.to_device(array) for array in (*inputs, out)]
    return Prepared(lambda: kernel[blocks, threads](*arrays, n), cuda.synchronize, arrays[-1].copy_to_host)


def opencl_peers(twins: str) -> dict[str, Contender]:
    """One contender for each CPU runtime that pyopencl finds."""
    import pyopencl as cl

    def prepare(context: Any, queue: Any, program: Any, workload: Workload) -> Prepared:
        twin = cl.Kernel(program, workload.name)
        arrays = (*workload.inputs, workload.out)
        buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in arrays]
        twin.set_args(*buffers, np.int32(workload.n))
        total = tuple(blocks * threads for blocks, threads in zip(workload.blocks, workload.threads))

        def fetch() -> np.ndarray:  # also keeps the buffers alive, which the kernel does not
            host = np.empty_like(workload.out)
            cl.enqueue_copy(queue, host, buffers[-1])
            return host

        return Prepared(lambda: cl.enqueue_nd_range_kernel(queue, twin, total, workload.threads), queue.finish, fetch)

    warnings.simplefilter("ignore", cl.CompilerWarning)  # Intel's compiler reports each kernel that it vectorised
    listed = list(Path(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors")).glob("*.icd"))
    if len(cl.get_platforms()) < len(listed):
        warnings.warn(f"a peer is missing: not all of {[icd.name for icd in listed]} loaded", stacklevel=1)

    peers: dict[str, Contender] = {}
    for platform in cl.get_platforms():
        for device in platform.get_devices():
            if device.type & cl.device_type.CPU:
                context = cl.Context([device])
                program = cl.Program(context, translate(twins, OPENCL)).build(cache_dir=False)
                name = platform.name.split()[0].replace("Portable", "PoCL").removesuffix("(R)")
                peers[name] = functools.partial(prepare, context, cl.CommandQueue(context), program)
    return peers


def cuda_peers(twins: str) -> dict[str, Contender]:
    import cupy

    def prepare(workload: Workload) -> Prepared:
        twin = cupy.RawKernel(translate(twins, CUDA), workload.name)
        arrays = [cupy.asarray(array) for array in (*workload.inputs, workload.out)]
        launch = functools.partial(twin, workload.blocks, workload.threads, (*arrays, np.int32(workload.n)))
        return Prepared(launch, cupy.cuda.runtime.deviceSynchronize, arrays[-1].get)

    return {"CUDA C++": prepare}
