"""Show that memory stays flat over a million launches and ten thousand compiles.

Each row is a process of its own. It gives the resident memory after a tenth of the rounds and after all of them.

examples:
  make bench-memory
  make bench-memory ARGS="cuda --only launch submit"
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

import lanewise as lw
from lanewise import cuda

Round = Callable[[int], object]


def adder(amount: int) -> lw.Kernel:
    @cuda.jit
    def add(a):
        a[cuda.grid(1)] += amount

    return add


def launch() -> Round:
    add, a = adder(1), cuda.to_device(np.zeros(32))
    return lambda _: add[1, 32](a)


def submit() -> Round:
    """With an event and a new host array each time, and never a wait."""
    add, queue = adder(1), lw.Queue()
    return lambda _: queue.submit(add[1, 32], np.zeros(32))


def allocate() -> Round:
    """With a new queue and a device array of another size each time."""
    add = adder(1)

    def run(number: int) -> None:
        queue = lw.Queue()
        queue.submit(add[1, 32], queue.empty(32 + number % 5000))

    return run


def compile_() -> Round:
    return lambda number: adder(number)[1, 32](np.zeros(32))


def check() -> Round:
    def run(number: int) -> None:
        with lw.check():
            adder(number)[1, 32](np.zeros(32))

    return run


MEASURES = {
    "launch": (launch, 1_000_000),
    "submit": (submit, 1_000_000),
    "allocate": (allocate, 1_000_000),
    "compile": (compile_, 10_000),
    "check": (check, 2_000),
}


def resident_mebibytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def measure(name: str) -> str:
    prepare, rounds = MEASURES[name]
    run = prepare()
    for number in range(rounds // 10):
        run(number)
    early = resident_mebibytes()
    for number in range(rounds // 10, rounds):
        run(number)
    late = resident_mebibytes()
    cuda.synchronize()
    return f"{name:10}{rounds:>10,}{early:10.1f} MiB{late:10.1f} MiB{late / early:8.3f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("device", nargs="?", default="cpu")
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=MEASURES)
    parser.add_argument("--probe", choices=MEASURES, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.probe:
        print(measure(options.probe))
        return
    print(f"{'':10}{'rounds':>10}{'at a tenth':>14}{'at the end':>14}{'growth':>9}", flush=True)
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"LANEWISE_DEVICE": options.device, "LANEWISE_CACHE_DIR": cache}
        for name in options.only:
            subprocess.run([sys.executable, __file__, "--probe", name], env=environment, check=True)


if __name__ == "__main__":
    main()
