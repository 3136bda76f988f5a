"""Time tiny launches and compilation on an NVIDIA GPU, beside CuPy, and numba-cuda where it is installed."""

import importlib.util
import os
import runpy
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import cupy
import numpy as np

os.environ.update(LANEWISE_DEVICE="cuda", LANEWISE_CACHE_DIR="", CUDA_CACHE_DISABLE="1")

TWIN = """
extern "C" __global__ void add(float* a, float* b, int n) {
  if (threadIdx.x < n) a[threadIdx.x] += b[threadIdx.x];
}
"""
LAUNCHES, TURNS = 2000, 7


def microseconds(launch: Callable[[], object]) -> float:
    """For one launch of many, with one wait after them all."""
    times = []
    for _ in range(TURNS):
        start = time.perf_counter()
        for _ in range(LAUNCHES):
            launch()
        cupy.cuda.runtime.deviceSynchronize()
        times.append(time.perf_counter() - start)
    return min(times) / LAUNCHES * 1e6


def launch_times(cuda: Any) -> dict[str, float]:
    def add(a: Any, b: Any, n: int) -> None:
        if cuda.threadIdx.x < n:
            a[cuda.threadIdx.x] += b[cuda.threadIdx.x]

    kernel, host = cuda.jit(add), np.zeros(32, np.float32)
    makers = {"own arrays": cuda.to_device, "CuPy arrays": cupy.asarray}
    if importlib.util.find_spec("torch"):
        import torch

        makers["torch tensors"] = lambda array: torch.from_numpy(array).cuda()

    def time_with(a: Any, b: Any) -> float:
        return microseconds(lambda: kernel[1, 32](a, b, 32))

    return {kind: time_with(make(host), make(host)) for kind, make in makers.items()}


def compile_milliseconds(package: Any) -> float:
    """The geometric mean of the first launches of the classic kernels."""
    with mock.patch.dict(sys.modules, lanewise=package):
        workloads = runpy.run_path(str(Path(__file__).with_name("classic") / "workloads.py"))["workloads"]
    times = []
    for kernel, blocks, threads, inputs, out, n in workloads(1):
        arrays = [package.cuda.to_device(array) for array in (*inputs, out)]
        package.cuda.synchronize()
        start = time.perf_counter()
        kernel[blocks, threads](*arrays, n)
        times.append(time.perf_counter() - start)
    return statistics.geometric_mean(times) * 1e3


def main() -> None:
    packages = {"lanewise": importlib.import_module("lanewise")}
    if importlib.util.find_spec("numba_cuda"):
        vars(np).setdefault("row_stack", np.vstack)  # numba-cuda 0.30 asks for a name that NumPy 2.5 removed
        importlib.import_module("numba.cuda")
        packages["numba-cuda"] = sys.modules["numba"]
    twin, arguments = (
        cupy.RawKernel(TWIN, "add"),
        (cupy.zeros(32, np.float32), cupy.zeros(32, np.float32), np.int32(32)),
    )
    print(f"{'CuPy':12}{'launch, RawKernel':24}{microseconds(lambda: twin((1,), (32,), arguments)):8.2f} µs")
    for name, package in packages.items():
        for kind, best in launch_times(package.cuda).items():
            print(f"{name:12}{'launch, ' + kind:24}{best:8.2f} µs")
        print(f"{name:12}{'compile':24}{compile_milliseconds(package):8.2f} ms")


if __name__ == "__main__":
    main()
