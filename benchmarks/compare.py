"""Time lanewise beside the same kernels written by hand, in one process, taking turns.

examples:
  make bench                               every suite, against Intel's OpenCL runtime and PoCL
  make bench ARGS="--only scan matmul"     two kernels
  make bench ARGS=cuda                     against CUDA C++; needs an NVIDIA GPU and CuPy
  make bench ARGS=opencl                   our OpenCL C against the twins, on one driver, with barriers under conditions
"""

import argparse
import json
import math
import os
import statistics
import sys
import time
from pathlib import Path

import numpy as np
from contenders import (
    Contender,
    Prepared,
    Workload,
    peers,
    prepare_python,
    put_numba_in_place_of_lanewise,
    twins_on_the_cpu,
    workloads,
)

SUITES = [Path(__file__).with_name(name) for name in ("classic", "everyday", "awkward", "applications")]
FURTHER_SUITES = [Path(__file__).with_name(name) for name in ("assorted", "irregular", "scientific", "production")]
BARRIERS = Path(__file__).with_name("barriers")
TURNS, TURN_SECONDS = 4, 0.1
# The share of results that may differ: fused multiply-adds move a few chaotic pixels, and settle a few near ties.
MAY_DIFFER = {"mandelbrot": 0.005, "turn_image": 0.0001, "nearest_centre": 0.0001}
MAY_DIFFER |= {"photons": 0.001, "forces": 0.0001, "advect": 0.0001}


def seconds(prepared: Prepared, batch: int) -> float:
    start = time.perf_counter()
    for _ in range(batch):
        prepared.launch()
    prepared.wait()
    return (time.perf_counter() - start) / batch


def check_results(name: str, prepared: dict[str, Prepared]) -> None:
    outputs = {}
    for who, contender in prepared.items():
        seconds(contender, 1)
        outputs[who] = contender.fetch()
    (first, expected), *others = outputs.items()
    for who, output in others:
        same = np.isclose(output, expected, rtol=1e-3, atol=1e-3) if output.dtype.kind == "f" else output == expected
        if np.mean(~same) > MAY_DIFFER.get(name, 0):
            sys.exit(f"{name}: {first} and {who} differ in {np.sum(~same)} of {same.size} results")


def measure(workload: Workload, contenders: dict[str, Contender], batch: int) -> dict[str, float]:
    """The best time of each contender, after checking that all of them give the same result."""
    prepared = {who: prepare(workload) for who, prepare in contenders.items()}
    check_results(workload.name, prepared)
    return best_times(prepared, batch)


def best_times(prepared: dict[str, Prepared], batch: int) -> dict[str, float]:
    best = dict.fromkeys(prepared, math.inf)
    for _ in range(TURNS):
        for who, contender in prepared.items():
            time.sleep(0.03)  # lets the last contender's workers stop spinning
            deadline = time.perf_counter() + TURN_SECONDS
            while time.perf_counter() < deadline:
                best[who] = min(best[who], seconds(contender, batch))
    return best


def speed(times: dict[str, float]) -> float:
    """The first contender's speed over that of the best of the rest."""
    ours, *others = times.values()
    return min(others) / ours


def run_suite(suite: Path, options: argparse.Namespace) -> dict[str, dict[str, float]]:
    ours = "numba-cuda" if options.numba else "lanewise"
    twins = (suite / "workloads.c").read_text()
    if options.cpp:
        contenders = {"CUDA C++": twins_on_the_cpu(twins), "Python": prepare_python}
    else:
        contenders = {ours: prepare_python, **peers(twins, options.device)}
    print(f"\n{suite.name + ', in ms':20}{''.join(f'{who:>12}' for who in contenders)}{'speed':>9}")
    results = {}
    for workload in workloads(suite, options.device):
        if options.only is None or workload.name in options.only:
            times = results[workload.name] = measure(workload, contenders, batch=10 if options.device == "cuda" else 1)
            columns = "".join(f"{best * 1e3:12.3f}" for best in times.values())
            print(f"{workload.name:20}{columns}{speed(times):8.2f}x", flush=True)
    return results


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("device", nargs="?", choices=["cpu", "cuda", "opencl"], default="cpu")
    parser.add_argument("--suite", type=Path, nargs="+", help="folders with workloads.py and .c")
    parser.add_argument("--only", nargs="+", metavar="KERNEL", help="time only these")
    parser.add_argument("--numba", action="store_true", help="time numba-cuda in place of lanewise")
    parser.add_argument(
        "--cpp", action="store_true", help="time the twins as CUDA C++ on the CPU, against the Python kernels"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the times, in seconds, for plot.py")
    parser.add_argument(
        "--need", type=float, nargs=2, default=(0, 0), metavar=("MEAN", "WORST"), help="exit 1 below these speeds"
    )
    return parser.parse_args()


def main() -> bool:
    options = parse_options()
    os.environ["LANEWISE_DEVICE"] = options.device
    if options.numba:
        put_numba_in_place_of_lanewise()
    too_slow, results = False, {}
    for suite in options.suite or ([BARRIERS] if options.device == "opencl" else SUITES):
        results[suite.name] = run_suite(suite, options)
        if speeds := [speed(times) for times in results[suite.name].values()]:
            mean, worst = statistics.geometric_mean(speeds), min(speeds)
            print(f"speed against the best peer: geometric mean {mean:.2f}x, worst {worst:.2f}x")
            too_slow |= mean < options.need[0] or worst < options.need[1]
    if unknown := set(options.only or ()).difference(*results.values()):
        sys.exit(f"no kernel is named {', '.join(sorted(unknown))}")
    if options.json:
        options.json.write_text(json.dumps(results, indent=2))
    return too_slow


if __name__ == "__main__":
    sys.exit(main())
