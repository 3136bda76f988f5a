"""Time what surrounds a kernel, each beside its peer in the same run. Above 1x is ahead.

examples:
  make latency                             launch, compile, start-up, bandwidth and scaling on the CPU
  make latency ARGS="--only launch"
  make latency ARGS=cuda                   needs CuPy; also uses PyTorch and numba-cuda if they are installed
"""

import argparse
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from compare import SUITES, best_times, seconds
from contenders import Prepared, Workload, peers, prepare_python, put_numba_in_place_of_lanewise, workloads

CLASSIC = SUITES[0]
NO_CACHES = {"LANEWISE_CACHE_DIR": "", "POCL_KERNEL_CACHE": "0", "CUDA_CACHE_DISABLE": "1", "CUPY_CACHE_IN_MEMORY": "1"}
FIRST_RESULT = """\
import numpy as np
from lanewise import cuda

@cuda.jit
def fill(a):
    a[cuda.grid(1)] = 1

a = np.zeros(32)
fill[1, 32](a)
assert a.all()
"""


class Row(NamedTuple):
    what: str
    ours: float  # seconds
    peer: str
    theirs: float


def classic_peers(device: str) -> dict[str, Any]:
    return peers((CLASSIC / "workloads.c").read_text(), device)


def tiny_saxpy(device: str) -> Workload:
    kernel = next(workloads(CLASSIC, device)).kernel
    x, y, out = np.ones((3, 32), np.float32)
    return Workload(kernel, (1,), (32,), [x, y], out, 32)


def rows_against_peers(what: str, times: dict[str, float]) -> Iterator[Row]:
    ours = times.pop("lanewise")
    return (Row(what, ours, peer, theirs) for peer, theirs in times.items())


def in_child(device: str, *arguments: str, **environment: str) -> dict[str, float]:
    """The times from a probe in a new process, for settings that are read only once."""
    command = [sys.executable, __file__, device, "--probe", *arguments]
    output = subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, check=True).stdout
    return dict(json.loads(output.splitlines()[-1]))


def launch(device: str) -> Iterator[Row]:
    """On the CPU each launch is waited for. On a GPU they are queued, as programs do."""
    workload = tiny_saxpy(device)
    contenders = {"lanewise": prepare_python, **classic_peers(device)}
    prepared = {who: prepare(workload) for who, prepare in contenders.items()}
    if device == "cpu":
        prepared = {who: p._replace(launch=lambda p=p: (p.launch(), p.wait())) for who, p in prepared.items()}
    elif importlib.util.find_spec("torch"):
        import torch

        tensors = [torch.from_numpy(array).cuda() for array in (*workload.inputs, workload.out)]
        prepared["torch"] = prepared["lanewise"]._replace(launch=lambda: workload.kernel[1, 32](*tensors, 32))
    times = best_times(prepared, batch=500)
    with_tensors = times.pop("torch", None)
    yield from rows_against_peers("tiny launch and wait" if device == "cpu" else "tiny launch", dict(times))
    if with_tensors:
        yield from rows_against_peers("tiny launch, torch tensors", times | {"lanewise": with_tensors})


def probe_compile(device: str, with_peers: bool) -> dict[str, float]:
    """The geometric mean over the classic kernels. A first kernel, which loads each compiler, is left out."""
    contenders = {"lanewise": prepare_python, **(classic_peers(device) if with_peers else {})}
    times: dict[str, list[float]] = {who: [] for who in contenders}
    for workload in (tiny_saxpy(device), *workloads(CLASSIC, device)):
        for who, prepare in contenders.items():
            # One block is enough to compile for, and its own time does not count for much.
            prepared = prepare(workload._replace(blocks=(1,) * len(workload.blocks)))
            prepared.wait()
            times[who].append(prepared.build_seconds + seconds(prepared, 1))
    return {who: statistics.geometric_mean(each[1:]) for who, each in times.items()}


def compiling(device: str) -> Iterator[Row]:
    times = in_child(device, "compile", **NO_CACHES)
    if device == "cuda" and importlib.util.find_spec("numba_cuda"):
        times["numba-cuda"] = in_child(device, "compile", "--numba", **NO_CACHES)["lanewise"]
    yield from rows_against_peers("compiling a kernel", times)


def startup(device: str) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "first.py")
        script.write_text(FIRST_RESULT)

        def run(*arguments: str | Path) -> float:
            start = time.perf_counter()
            subprocess.run([sys.executable, *arguments], env=os.environ | {"LANEWISE_CACHE_DIR": folder}, check=True)
            return time.perf_counter() - start

        ours, theirs = map(min, zip(*[(run(script), run("-c", "import numpy")) for _ in range(15)]))
    yield Row("new process, warm cache", ours, "import numpy", theirs)


def bandwidth(device: str) -> Iterator[Row]:
    """The copy reads and writes as many bytes in all as the kernel does."""
    from lanewise import Device

    count = Device().multiprocessors
    with ThreadPoolExecutor(count) as pool:
        for workload in workloads(CLASSIC, device):
            if workload.name in ("saxpy", "stencil"):
                moved = sum(array.nbytes for array in (*workload.inputs, workload.out))
                source, target = np.ones((2, count, moved // 2 // count), np.uint8)
                copy = Prepared(lambda t=target, s=source: list(pool.map(np.copyto, t, s)), lambda: None, target.copy)
                times = best_times({"lanewise": prepare_python(workload), "threaded copy": copy}, batch=1)
                yield from rows_against_peers(f"{workload.name}, {moved / times['lanewise'] / 1e9:.0f} GB/s", times)


def probe_compute(device: str) -> dict[str, float]:
    chosen = (w for w in workloads(CLASSIC, device) if w.name in ("matmul", "mandelbrot", "black_scholes"))
    return best_times({workload.name: prepare_python(workload) for workload in chosen}, batch=1)


def scaling(device: str) -> Iterator[Row]:
    from lanewise import Device

    alone, together = in_child(device, "compute", LANEWISE_THREADS="1"), in_child(device, "compute")
    for name, time_together in together.items():
        yield Row(f"{name}, {Device().multiprocessors} workers", time_together, "one worker", alone[name])


MEASURES = {"launch": launch, "compile": compiling, "startup": startup, "bandwidth": bandwidth, "scaling": scaling}
CPU_ONLY = ("bandwidth", "scaling")


def duration(value: float) -> str:
    return f"{value * 1e6:7.2f} us" if value < 1e-3 else f"{value * 1e3:7.2f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("device", nargs="?", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=MEASURES)
    parser.add_argument("--probe", choices=["compile", "compute"], help=argparse.SUPPRESS)
    parser.add_argument("--numba", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    device = os.environ["LANEWISE_DEVICE"] = options.device
    if options.numba:
        put_numba_in_place_of_lanewise()
    if options.probe:
        times = probe_compile(device, not options.numba) if options.probe == "compile" else probe_compute(device)
        print(json.dumps(times))
        return
    print(f"{'':28}{'lanewise':>10}{'peer':>12}{'':16}{'speed':>7}")
    for name in options.only:
        if device == "cpu" or name not in CPU_ONLY:
            for what, ours, peer, theirs in MEASURES[name](device):
                print(f"{what:28}{duration(ours)}  {duration(theirs)}  {peer:14}{theirs / ours:6.2f}x", flush=True)


if __name__ == "__main__":
    main()
