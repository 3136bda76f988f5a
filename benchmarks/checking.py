"""Time the checker beside Oclgrind and the fast build, on one core and on all, and at ten times the size.

example:
  make bench-checker
  python benchmarks/checking.py suites cpp cores
"""

import argparse
import functools
import json
import os
import resource
import runpy
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from contenders import Prepared, Workload, opencl_peers, prepare_python, twins_on_the_cpu, workloads

SUITES = [Path(__file__).with_name(name) for name in ("classic", "everyday", "awkward", "applications")]
# Oclgrind would take many minutes at the benchmark's own sizes.
SIZES = {"reduction": 2**17, "matmul": 128}
GROWTH = {"reduction": (2**21, 10 * 2**21), "saxpy": (2**21, 10 * 2**21)}
STREAMS = (400, 4000)


def workload(name: str, n: int) -> Workload:
    kernel = runpy.run_path(str(SUITES[0] / "workloads.py"))[name]
    shape = (n, n) if name == "matmul" else (n,)
    threads = (16, 16) if name == "matmul" else (256,)
    rng = np.random.default_rng(0)
    inputs = [rng.random(shape, np.float32) for _ in range(1 if name == "reduction" else 2)]
    out = np.zeros(n // 256 if name == "reduction" else shape, np.float32)
    return Workload(kernel, tuple(n // size for size in threads), threads, inputs, out, n)


def best_seconds(prepared: Prepared, runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        prepared.launch()
        prepared.wait()
        times.append(time.perf_counter() - start)
    return min(times)


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def time_checked(prepared: Prepared, runs: int) -> dict[str, float]:
    """The first launch of each kind compiles."""
    import lanewise as lw

    fast = best_seconds(prepared, 2 * runs)
    with lw.check():
        best_seconds(prepared, 1)
    before = resident_bytes()
    with lw.check() as report:
        seconds = best_seconds(prepared, runs)
        prepared.launch()
        grown = resident_bytes() - before
    if report.findings:
        sys.exit(str(report))
    return {"seconds": seconds, "fast": fast, "bytes": grown}


def measure_oclgrind(name: str, n: int) -> dict[str, float]:
    prepared = opencl_peers((SUITES[0] / "workloads.c").read_text())["Oclgrind"](workload(name, n))
    return {"seconds": best_seconds(prepared, 2), "sum": float(prepared.fetch().sum(dtype=np.float64))}


def measure_one(name: str, n: int) -> dict[str, float]:
    job = workload(name, n)
    prepared = prepare_python(job)
    result = time_checked(prepared, 10)
    elements = sum(array.size for array in (*job.inputs, job.out))
    return result | {"bytes": result["bytes"] / elements, "sum": float(prepared.fetch().sum(dtype=np.float64))}


def measure_suites(in_cpp: bool = False) -> dict[str, dict[str, float]]:
    results: dict[str, dict[str, float]] = {}
    for suite in SUITES:
        prepare = twins_on_the_cpu((suite / "workloads.c").read_text()) if in_cpp else prepare_python
        results |= {job.name: time_checked(prepare(job), 3) for job in workloads(suite, "cpu")}
    return results


def measure_streams(count: int) -> float:
    """Each stream gets the whole array, and writes a part of its own."""
    import lanewise as lw
    from lanewise import cuda

    @cuda.jit
    def fill(a, start):  # type: ignore[no-untyped-def]
        a[start + cuda.grid(1)] = 1

    with lw.check() as report:
        a = cuda.device_array(32 * count)
        for start in (0, 32):
            fill[1, 32](a, start)  # compiles
        began = time.perf_counter()
        for part in range(count):
            fill[1, 32, cuda.stream()](a, 32 * part)
        cuda.synchronize()
        seconds = time.perf_counter() - began
    if report.findings:
        sys.exit(str(report))
    return seconds


MEASURES: dict[str, Callable[..., Any]] = {
    "oclgrind": measure_oclgrind,
    "one": measure_one,
    "suites": measure_suites,
    "streams": measure_streams,
}


def in_new_process(what: str, *arguments: object, **variables: str) -> Any:
    """Oclgrind takes over a process's OpenCL, and the number of workers is fixed at the start."""
    prefix = ["oclgrind", "--data-races"] if what == "oclgrind" else []
    command = [*prefix, sys.executable, __file__, "--measure", json.dumps([what, *arguments])]
    environment = os.environ | {"LANEWISE_DEVICE": "cpu"} | variables
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, env=environment).stdout)


def show_peer() -> None:
    if shutil.which("oclgrind") is None:
        sys.exit("Oclgrind is not installed: sudo apt-get install oclgrind")
    print(f"{'kernel':16}{'n':>10}{'Oclgrind ms':>13}{'checked ms':>12}{'faster by':>11}")
    for name, n in SIZES.items():
        peer, ours = in_new_process("oclgrind", name, n), in_new_process("one", name, n)
        if not np.isclose(peer["sum"], ours["sum"], rtol=1e-4):
            sys.exit(f"{name}: the results differ")
        print(
            f"{name:16}{n:10}{1e3 * peer['seconds']:13.0f}{1e3 * ours['seconds']:12.2f}"
            f"{peer['seconds'] / ours['seconds']:10.0f}x"
        )


def show_ratios(ratios: dict[str, float]) -> None:
    least, most = min(ratios, key=ratios.__getitem__), max(ratios, key=ratios.__getitem__)
    print(
        f"geometric mean {statistics.geometric_mean(ratios.values()):.1f}x, "
        f"from {ratios[least]:.1f}x ({least}) to {ratios[most]:.1f}x ({most})"
    )


def show_suites(in_cpp: bool = False) -> None:
    results = in_new_process("suites", in_cpp)
    ratios = {name: ours["seconds"] / ours["fast"] for name, ours in results.items()}
    print(f"{'kernel':16}{'fast ms':>10}{'checked ms':>12}{'slower by':>11}")
    for name, ours in results.items():
        print(f"{name:16}{1e3 * ours['fast']:10.2f}{1e3 * ours['seconds']:12.1f}{ratios[name]:10.1f}x")
    show_ratios(ratios)


def show_cores() -> None:
    """A process on each core shows what the machine has to give, which is less where cores share their units."""
    cores = len(os.sched_getaffinity(0))
    one, every = in_new_process("suites", LANEWISE_THREADS="1"), in_new_process("suites")
    with ThreadPoolExecutor(cores) as pool:
        copies = list(pool.map(lambda _: in_new_process("suites", LANEWISE_THREADS="1"), range(cores)))
    columns = {
        "faster by": {name: one[name]["seconds"] / every[name]["seconds"] for name in one},
        "fast build": {name: one[name]["fast"] / every[name]["fast"] for name in one},
        "processes": {name: sum(one[name]["seconds"] / copy[name]["seconds"] for copy in copies) for name in one},
    }
    print(f"{'kernel':16}{'one core ms':>13}{'all cores ms':>14}", *(f"{title:>11}" for title in columns))
    for name in one:
        times = f"{1e3 * one[name]['seconds']:13.1f}{1e3 * every[name]['seconds']:14.1f}"
        print(f"{name:16}{times}", *(f"{ratios[name]:10.1f}x" for ratios in columns.values()))
    for title, ratios in columns.items():
        print(f"{title}: ", end="")
        show_ratios(ratios)


def show_growth() -> None:
    print(f"{'kernel':16}{'n':>10}{'checked ms':>12}{'ns a thread':>13}{'bytes an element':>18}")
    for name, sizes in GROWTH.items():
        for n in sizes:
            ours = in_new_process("one", name, n)
            print(f"{name:16}{n:10}{1e3 * ours['seconds']:12.1f}{1e9 * ours['seconds'] / n:13.1f}{ours['bytes']:18.1f}")
    for count in STREAMS:
        print(f"{'streams':16}{count:10}{1e3 * in_new_process('streams', count):12.1f}")


TABLES: dict[str, Callable[[], None]] = {
    "peer": show_peer,
    "suites": show_suites,
    "cpp": functools.partial(show_suites, in_cpp=True),
    "cores": show_cores,
    "growth": show_growth,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", help=f"some of {', '.join(TABLES)}; all but cores if none is given")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        what, *arguments = json.loads(options.measure)
        print(json.dumps(MEASURES[what](*arguments)))
        return
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"there is no table {min(unknown)!r}")
    for table in options.tables or ["peer", "suites", "cpp", "growth"]:
        TABLES[table]()
        print(flush=True)


if __name__ == "__main__":
    main()
