"""Time the checker beside Oclgrind's race detector and the fast build, then at ten times the size.

example:
  make bench-checker
"""

import argparse
import json
import resource
import runpy
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from contenders import Prepared, Workload, opencl_peers, prepare_python

SUITE = Path(__file__).with_name("classic")
# Oclgrind would take many minutes at the benchmark's own sizes.
SIZES = {"reduction": 2**17, "matmul": 128}
GROWTH = {"reduction": (2**21, 10 * 2**21), "saxpy": (2**21, 10 * 2**21)}


def workload(name: str, n: int) -> Workload:
    kernel = runpy.run_path(str(SUITE / "workloads.py"))[name]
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


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def measure_oclgrind(job: Workload) -> dict[str, float]:
    prepared = opencl_peers((SUITE / "workloads.c").read_text())["Oclgrind"](job)
    return {"seconds": best_seconds(prepared, 2), "sum": float(prepared.fetch().sum(dtype=np.float64))}


def measure_lanewise(job: Workload) -> dict[str, float]:
    import lanewise as lw

    with lw.Device("cpu"):
        prepared = prepare_python(job)
        fast = best_seconds(prepared, 20)
        with lw.check():
            prepare_python(workload(job.name, 256)._replace(kernel=job.kernel)).launch()  # compiles
        before = peak_bytes()
        with lw.check() as report:
            seconds = best_seconds(prepared, 5)
        grown = peak_bytes() - before
    if report.findings:
        sys.exit(str(report))
    elements = sum(array.size for array in (*job.inputs, job.out))
    total = float(prepared.fetch().sum(dtype=np.float64))
    return {"seconds": seconds, "fast": fast, "bytes": grown / elements, "sum": total}


MEASURES: dict[str, Callable[[Workload], dict[str, float]]] = {
    "oclgrind": measure_oclgrind,
    "lanewise": measure_lanewise,
}


def in_new_process(who: str, name: str, n: int) -> dict[str, float]:
    """Oclgrind takes over a process's OpenCL, and a peak of memory never falls again."""
    prefix = ["oclgrind", "--data-races"] if who == "oclgrind" else []
    command = [*prefix, sys.executable, __file__, "--measure", who, name, str(n)]
    result: dict[str, float] = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        who, name, n = options.measure
        print(json.dumps(MEASURES[who](workload(name, int(n)))))
        return
    if shutil.which("oclgrind") is None:
        sys.exit("Oclgrind is not installed: sudo apt-get install oclgrind")

    print(
        f"{'kernel':10}{'n':>10}{'Oclgrind ms':>13}{'checked ms':>12}{'faster by':>11}{'fast ms':>10}{'slower by':>11}"
    )
    for name, n in SIZES.items():
        peer, ours = in_new_process("oclgrind", name, n), in_new_process("lanewise", name, n)
        if not np.isclose(peer["sum"], ours["sum"], rtol=1e-4):
            sys.exit(f"{name}: the results differ")
        print(
            f"{name:10}{n:10}{1e3 * peer['seconds']:13.0f}{1e3 * ours['seconds']:12.1f}"
            f"{peer['seconds'] / ours['seconds']:10.0f}x"
            f"{1e3 * ours['fast']:10.3f}{ours['seconds'] / ours['fast']:10.0f}x"
        )
    print(f"\n{'kernel':10}{'n':>10}{'checked ms':>12}{'ns a thread':>13}{'slower by':>11}{'bytes an element':>18}")
    for name, sizes in GROWTH.items():
        for n in sizes:
            ours = in_new_process("lanewise", name, n)
            print(
                f"{name:10}{n:10}{1e3 * ours['seconds']:12.0f}{1e9 * ours['seconds'] / n:13.1f}"
                f"{ours['seconds'] / ours['fast']:10.0f}x{ours['bytes']:18.1f}"
            )


if __name__ == "__main__":
    main()
