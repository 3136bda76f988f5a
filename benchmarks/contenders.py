"""The ways to run a workload: its Python kernel, or its twin as OpenCL C or as CUDA C++."""

import functools
import os
import re
import runpy
import sys
import time
import warnings
from collections.abc import Callable, Iterator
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


def workloads(suite: Path, device: str) -> Iterator[Workload]:
    scale = 2 if device == "cuda" else 1
    return map(Workload._make, runpy.run_path(str(suite / "workloads.py"))["workloads"](scale))


class Prepared(NamedTuple):
    """A workload whose data is on the device."""

    launch: Callable[[], object]
    wait: Callable[[], object]
    fetch: Callable[[], np.ndarray]
    build_seconds: float = 0.0  # what compiling has taken so far; the rest falls on the first launch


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


def twin_source(twins: str, name: str, dialect: int) -> str:
    """One kernel of `twins`, after whatever precedes the first."""
    preamble, *kernels = re.split(r"^(?=KERNEL )", twins, flags=re.MULTILINE)
    [kernel] = [text for text in kernels if text.startswith(f"KERNEL {name}(")]
    return "".join(f"#define {word} {meanings[dialect]}\n" for word, meanings in WORDS.items()) + preamble + kernel


def put_numba_in_place_of_lanewise() -> None:
    vars(np).setdefault("row_stack", np.vstack)  # numba-cuda 0.30 asks for a name that NumPy 2.5 removed
    import numba.cuda

    sys.modules["lanewise"] = numba


def prepare_python(workload: Workload) -> Prepared:
    from lanewise import cuda

    kernel, blocks, threads, inputs, out, n = workload
    arrays = [cuda.to_device(array) for array in (*inputs, out)]
    return Prepared(lambda: kernel[blocks, threads](*arrays, n), cuda.synchronize, arrays[-1].copy_to_host)


def twins_on_the_cpu(twins: str) -> Contender:
    """The twins as CUDA C++, compiled by lanewise."""
    import lanewise as lw

    def prepare(workload: Workload) -> Prepared:
        twin = lw.compile_cuda(twin_source(twins, workload.name, CUDA))[workload.name]
        return prepare_python(workload._replace(kernel=twin))

    return prepare


def opencl_peers(twins: str, only: str | None = None) -> dict[str, Contender]:
    """One contender for each CPU runtime that pyopencl finds, or `only` for the device of that name."""
    import pyopencl as cl

    def prepare(context: Any, queue: Any, workload: Workload) -> Prepared:
        start = time.perf_counter()
        program = cl.Program(context, twin_source(twins, workload.name, OPENCL)).build(cache_dir=False)
        twin = cl.Kernel(program, workload.name)
        build_seconds = time.perf_counter() - start
        arrays = (*workload.inputs, workload.out)
        buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in arrays]
        twin.set_args(*buffers, np.int32(workload.n))
        total = tuple(blocks * threads for blocks, threads in zip(workload.blocks, workload.threads))

        def fetch() -> np.ndarray:  # also keeps the buffers alive, which the kernel does not
            host = np.empty_like(workload.out)
            cl.enqueue_copy(queue, host, buffers[-1])
            return host

        launch = functools.partial(cl.enqueue_nd_range_kernel, queue, twin, total, workload.threads)
        return Prepared(launch, queue.finish, fetch, build_seconds)

    warnings.simplefilter("ignore", cl.CompilerWarning)  # Intel's compiler reports each kernel that it vectorised
    listed = list(Path(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors")).glob("*.icd"))
    if len(cl.get_platforms()) < len(listed):
        warnings.warn(f"a peer is missing: not all of {[icd.name for icd in listed]} loaded", stacklevel=1)

    found: dict[str, Contender] = {}
    for platform in cl.get_platforms():
        for device in platform.get_devices():
            if device.name.strip() == only if only else device.type & cl.device_type.CPU:
                context = cl.Context([device])
                name = platform.name.split()[0].replace("Portable", "PoCL").removesuffix("(R)")
                found[name] = functools.partial(prepare, context, cl.CommandQueue(context))
    return found


def cuda_peers(twins: str) -> dict[str, Contender]:
    import cupy

    def prepare(workload: Workload) -> Prepared:
        twin = cupy.RawKernel(twin_source(twins, workload.name, CUDA), workload.name)
        arrays = [cupy.asarray(array) for array in (*workload.inputs, workload.out)]
        launch = functools.partial(twin, workload.blocks, workload.threads, (*arrays, np.int32(workload.n)))
        return Prepared(launch, cupy.cuda.runtime.deviceSynchronize, arrays[-1].get)

    return {"CUDA C++": prepare}


def peer_on_our_device(twins: str) -> dict[str, Contender]:
    from lanewise import cuda

    return opencl_peers(twins, cuda.get_current_device().name)


def peers(twins: str, device: str) -> dict[str, Contender]:
    try:
        found = (
            cuda_peers(twins)
            if device == "cuda"
            else opencl_peers(twins)
            if device == "cpu"
            else peer_on_our_device(twins)
        )
    except ModuleNotFoundError as error:
        sys.exit(f"the hand-written twins need {error.name}: install it in this environment")
    return found or sys.exit("no CPU OpenCL runtime was found: `make bench` installs them")
