"""Time the trace and graph replay, on the default device.

examples:
  .venv/bin/python benchmarks/tracing.py
  LANEWISE_DEVICE=cpu .venv/bin/python benchmarks/tracing.py --launches 100000
"""

import argparse
import ctypes
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

import lanewise as lw
from lanewise import cuda

HERE = Path(__file__).parent


@cuda.jit
def count(a):
    a[0] += 1


def best(measure: Callable[[], float]) -> float:
    return min(measure() for _ in range(50))


def nanoseconds_per_launch(launches: int = 1000, *, replayed: bool = False) -> float:
    queue = lw.Queue()
    a, launch = queue.to_device(np.zeros(1, np.int64)), count[1, 1, queue]

    def launch_all() -> None:
        for _ in range(launches):
            launch(a)

    with queue.capture() as graph:
        launch_all()

    def measure() -> float:
        start = time.perf_counter_ns()
        graph.replay() if replayed else launch_all()
        queue.wait()
        return (time.perf_counter_ns() - start) / launches

    return best(measure)


def build_subscriber(folder: Path) -> Path:
    library, package = folder / "empty.so", Path(lw.__file__).parent
    includes = [f"-I{lw.get_include()}", f"-I{HERE.parent / 'src'}"]
    linking = [f"-L{package}", "-llanewise", f"-Wl,-rpath,{package}"]
    compiler = [os.environ.get("CXX", "c++"), "-std=c++20", "-O2", "-shared", "-fPIC"]
    subprocess.run([*compiler, *includes, HERE / "tracing.cpp", *linking, "-o", library], check=True)
    return library


def report(library: Path, setting: str) -> None:
    native = ctypes.CDLL(str(library))
    native.nanoseconds_per_record.restype = native.nanoseconds_per_clock_reading.restype = ctypes.c_double
    record = best(lambda: native.nanoseconds_per_record(20_000))
    clock = best(lambda: native.nanoseconds_per_clock_reading(20_000))
    launch = nanoseconds_per_launch()
    print(f"{setting}: {record:.1f} ns a record (reading the clock takes {clock:.1f}), {launch:.0f} ns a launch")


def trace_many(launches: int, path: Path) -> None:
    a, launch = cuda.to_device(np.zeros(1, np.int64)), count[1, 1]
    peak_before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    start = time.perf_counter()
    with lw.trace.record(path):
        for _ in range(launches):
            launch(a)
    seconds = time.perf_counter() - start
    growth = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak_before
    with path.open() as lines:
        events = (json.loads(line.rstrip(",\n")) for line in lines if line.startswith('{"ph":"X"'))
        slices = Counter(event["name"] for event in events)
    print(
        f"timeline: {launches} launches in {seconds:.1f} s; {slices['submit count']} submissions and "
        f"{slices['count']} executions in {path.stat().st_size / 2**20:.0f} MiB; memory grew {growth / 1024:.1f} MiB"
    )
    if not a[0] == slices["submit count"] == slices["count"] == launches:
        sys.exit("launches were lost")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--launches", type=int, default=1_000_000, help="for the timeline")
    parser.add_argument("--subscribed", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.subscribed:
        report(options.subscribed, "empty native subscriber")
        return
    print(lw.Device().name)
    with tempfile.TemporaryDirectory() as folder:
        library = build_subscriber(Path(folder))
        report(library, "no subscriber")
        print(f"replayed from a graph: {nanoseconds_per_launch(replayed=True):.0f} ns a launch", flush=True)
        subscribed = os.environ | {"LANEWISE_SUBSCRIBERS": str(library)}
        subprocess.run([sys.executable, __file__, "--subscribed", library], env=subscribed, check=True)
        trace_many(options.launches, Path(folder, "timeline.json"))


if __name__ == "__main__":
    main()
