"""Time each maths function on one core, in float32 and float64, beside the CPU's OpenCL runtimes.

examples:
  benchmarks/peers.sh .venv/bin/python benchmarks/maths.py
  benchmarks/peers.sh .venv/bin/python benchmarks/maths.py pow atan2
"""

import argparse
import math
import os
import statistics
from collections.abc import Callable
from typing import Any

import numpy as np
from compare import check_results, seconds, speed
from contenders import Contender, Workload, opencl_peers, prepare_python

COUNT, THREADS, TURNS, LAUNCHES = 1 << 18, 256, 6, 3
Range = tuple[float, float]
# C's name, and the range of each argument. Neighbouring threads get unrelated arguments.
FUNCTIONS: dict[str, tuple[Range, ...]] = {
    **dict.fromkeys(("exp", "exp2", "exp10", "expm1", "sinh", "cosh", "tanh"), ((-5, 5),)),
    **dict.fromkeys(("log", "log2", "log10", "log1p", "logb", "cbrt", "asinh"), ((0.01, 100),)),
    **dict.fromkeys(("sin", "cos", "tan", "atan"), ((-10, 10),)),
    **dict.fromkeys(("asin", "acos", "atanh"), ((-0.99, 0.99),)),
    **dict.fromkeys(("erf", "erfc"), ((-4, 4),)),
    **dict.fromkeys(("acosh", "tgamma", "lgamma"), ((1, 20),)),
    **dict.fromkeys(("atan2", "hypot", "nextafter"), ((-10, 10), (-10, 10))),
    **dict.fromkeys(("fmod", "remainder"), ((-100, 100), (0.5, 7))),
    "pow": ((0.01, 10), (-3, 3)),
    "ldexp": ((-10, 10), (-20, 20)),
}


def kernel_for(function: Callable[..., Any], operands: int) -> Any:
    from lanewise import cuda

    def unary(x: Any, out: Any, n: int) -> None:
        i = cuda.grid(1)
        out[i] = function(x[i])

    def binary(x: Any, y: Any, out: Any, n: int) -> None:
        i = cuda.grid(1)
        out[i] = function(x[i], y[i])

    return cuda.jit(unary if operands == 1 else binary)


def twin_of(name: str, workload: Workload) -> str:
    words = {"float32": "float", "float64": "double", "int32": "int"}
    arrays = dict(zip("xy", workload.inputs, strict=False))
    inputs = "".join(f"IN {words[array.dtype.name]}* {letter}, " for letter, array in arrays.items())
    body = f"out[GX] = {name}({', '.join(f'{letter}[GX]' for letter in arrays)});"
    return f"KERNEL {workload.name}({inputs}OUT {words[workload.out.dtype.name]}* out, int n) {{ {body} }}"


def workload_of(name: str, dtype: type) -> Workload:
    from lanewise import cuda

    rng = np.random.default_rng(0)
    types = (dtype, np.int32 if name == "ldexp" else dtype)
    inputs: list[np.ndarray] = [rng.uniform(*span, COUNT).astype(kind) for span, kind in zip(FUNCTIONS[name], types)]
    function = getattr(cuda.libdevice, name + ("f" if dtype is np.float32 else ""))
    return Workload(
        kernel_for(function, len(inputs)), (COUNT // THREADS,), (THREADS,), inputs, np.zeros(COUNT, dtype), COUNT
    )


def measure(name: str, dtype: type) -> dict[str, float]:
    """The best time of each contender, in nanoseconds for an element."""
    workload = workload_of(name, dtype)
    contenders: dict[str, Contender] = {"lanewise": prepare_python, **opencl_peers(twin_of(name, workload))}
    prepared = {who: prepare(workload) for who, prepare in contenders.items()}
    check_results(name, prepared)
    best = dict.fromkeys(prepared, math.inf)
    for _ in range(TURNS):
        for who, contender in prepared.items():
            best[who] = min(best[who], *(seconds(contender, 1) * 1e9 / COUNT for _ in range(LAUNCHES)))
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("functions", nargs="*", metavar="FUNCTION", help=f"time only these of: {', '.join(FUNCTIONS)}")
    names = parser.parse_args().functions or list(FUNCTIONS)
    if unknown := set(names).difference(FUNCTIONS):
        parser.error(f"no function is named {', '.join(sorted(unknown))}")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ.update(LANEWISE_DEVICE="cpu", LANEWISE_THREADS="1", LANEWISE_TUNE="never", POCL_MAX_PTHREAD_COUNT="1")

    print(f"{'ns each':12}" + "".join(f"{kind:>12}{'best peer':>11}{'speed':>8}" for kind in ("float32", "float64")))
    speeds = []
    for name in names:
        row = f"{name:12}"
        for dtype in (np.float32, np.float64):
            times = measure(name, dtype)
            ours, *others = times.values()
            speeds.append(speed(times))
            row += f"{ours:12.2f}{min(others):11.2f}{speeds[-1]:7.2f}x"
        print(row, flush=True)
    mean = statistics.geometric_mean(speeds)
    print(f"speed against the best peer: geometric mean {mean:.2f}x, worst {min(speeds):.2f}x")


if __name__ == "__main__":
    main()
