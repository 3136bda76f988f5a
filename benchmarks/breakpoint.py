"""Times a launch of ten million threads up to a conditional breakpoint that matches the last, beside its plain run."""

import inspect
import re
import subprocess
import sys
import time

import numpy as np

from lanewise import cuda

THREADS = 10_000_000
CONDITIONS = (f"i == {THREADS - 1}", f"a[i] == {THREADS - 1}", f"math.sqrt(a[i]) ** 2 > {THREADS - 1.5}")


@cuda.jit(debug=True)
def double(a):
    i = cuda.grid(1)
    if i < a.size:
        a[i] *= 2


def launch() -> None:
    a = np.arange(float(THREADS))
    double.forall(1)(np.zeros(1))
    print("started at", time.monotonic(), flush=True)
    double.forall(THREADS)(a)
    print("ended at", time.monotonic())


def seconds(*command: str) -> tuple[float, str]:
    done = subprocess.run(
        [sys.executable, "-m", "lanewise", *command, __file__, "launch"], capture_output=True, text=True
    )
    times = re.findall(r"^(?:started|ended) at (.*)$", done.stdout, re.MULTILINE)
    if len(times) != 2:
        sys.exit(done.stdout + done.stderr)
    return float(times[1]) - float(times[0]), done.stdout


def main() -> None:
    plain, _ = seconds("run", "--device", "cpu")
    print(f"{plain:5.2f} s         the debug build, without a debugger")
    lines, first = inspect.getsourcelines(double.py_func)
    for condition in CONDITIONS:
        commands = [f"break {__file__}:{first + len(lines) - 1} if {condition}", "run"]
        commands += ["python import time; print('ended at', time.monotonic())", "print i"]
        taken, said = seconds(
            "debug", "--device", "cpu", "--batch", *(word for each in commands for word in ("-ex", each))
        )
        if f"$1 = {THREADS - 1}" not in said:
            sys.exit(said)
        print(f"{taken:5.2f} s  {taken / plain:4.1f}x  {condition}")


if __name__ == "__main__":
    launch() if sys.argv[1:] == ["launch"] else main()
