"""Times `lanewise debug` from its start to a conditional breakpoint that matches the last of 100,000 threads."""

import inspect
import subprocess
import sys
import time

import numpy as np

from lanewise import cuda

THREADS = 100_000
CONDITIONS = ("i == 99999", "threadIdx.x == 159 and blockIdx.x == 390", "a[i] == 99999")


@cuda.jit
def double(a):
    i = cuda.grid(1)
    if i < a.size:
        a[i] *= 2


def main() -> None:
    lines, first = inspect.getsourcelines(double.py_func)
    for condition in CONDITIONS:
        commands = [f"break {__file__}:{first + len(lines) - 1} if {condition}", "run", "print i"]
        options = ["--device", "cpu", "--batch", *(word for command in commands for word in ("-ex", command))]
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-m", "lanewise", "debug", *options, __file__, "launch"], capture_output=True, text=True
        )
        if f"$1 = {THREADS - 1}" not in done.stdout:
            sys.exit(done.stdout + done.stderr)
        print(f"{time.perf_counter() - start:5.1f} s  {condition}")


if __name__ == "__main__":
    if sys.argv[1:] == ["launch"]:
        double.forall(THREADS)(np.arange(float(THREADS)))
    else:
        main()
