"""Time the compiler on kernels of several shapes and two sizes. A growth of 1.0 is linear.

examples:
  make bench-compile
  make bench-compile ARGS="--shapes branches loops --lines 400 4000"
  make bench-compile ARGS="--stages cuda nvrtc checker"
"""

import argparse
import os
import runpy
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import lanewise as lw

HEADER = """\
from lanewise import cuda, float32
{functions}
def kernel(a, order, out):
    i = cuda.grid(1)
    t = cuda.threadIdx.x
    x = a[i]
{body}
    out[i] = x
"""


def straight(lines: int) -> list[str]:
    return [f"x = x * a[i + {k}] + float32({k})" for k in range(lines)]


def arithmetic(lines: int) -> list[str]:
    """One basic block, with a temporary on each line."""
    return [f"x = (x - float32({k})) ** 2 * float32(1e-4)" for k in range(lines)]


def variables(lines: int) -> list[str]:
    """All of them are live across every branch."""
    count = range(lines // 4)
    return [
        *(f"v{k} = a[i + {k}] * float32({k})" for k in count),
        *(line for k in count for line in (f"if order[i] > {k}:", f"    v{k} += a[i + 1]")),
        *(f"x += v{k}" for k in count),
    ]


def branches(lines: int) -> list[str]:
    return [line for k in range(lines // 2) for line in (f"if x > {k}:", f"    x -= a[i + {k}]")]


def elifs(lines: int) -> list[str]:
    arms = ((f"{'elif' if k else 'if'} order[i] == {k}:", f"    x += a[i + {k}]") for k in range(lines // 2))
    return [line for arm in arms for line in arm]


def loops(lines: int) -> list[str]:
    return [line for k in range(lines // 2) for line in ("for j in range(order.size):", f"    x += a[j + {k}]")]


def barriers(lines: int) -> list[str]:
    steps = (
        ("tile[t] = x", "cuda.syncthreads()", f"x += tile[(t + {k}) % 64]", "cuda.syncthreads()")
        for k in range(lines // 4)
    )
    return ["tile = cuda.shared.array(64, float32)", *(line for step in steps for line in step)]


def calls(lines: int) -> list[str]:
    """Half of the lines define the functions."""
    return [f"x = f{k % (lines // 8)}(a, i, x)" for k in range(lines // 2)]


def gathers(lines: int) -> list[str]:
    return [f"x += a[order[i] + {k}] * float32({k})" for k in range(lines)]


SHAPES = {
    each.__name__: each for each in (straight, arithmetic, variables, branches, elifs, loops, barriers, calls, gathers)
}


def source_of(shape: str, lines: int) -> str:
    helpers = range(lines // 8 if shape == "calls" else 0)
    return HEADER.format(
        functions="".join(f"def f{k}(a, i, x):\n if x > {k}:\n  return x\n return x + a[i + 1]\n" for k in helpers),
        body="\n".join("    " + line for line in SHAPES[shape](lines)),
    )


def launch_checked(kernel: Any, *arguments: Any) -> None:
    with lw.check():
        kernel[1, 64](*arguments)


# Each starts from the typed kernel.
STAGES: dict[str, Callable[..., Any]] = {
    "cpu": lambda kernel, *arguments: kernel[1, 64](*arguments),
    "cuda": lambda kernel, *arguments: kernel.source("cuda", *arguments),
    "opencl": lambda kernel, *arguments: kernel.source("opencl", *arguments),
    "nvrtc": lambda kernel, *arguments: kernel.source("ptx", *arguments),
    "checker": launch_checked,
}


def measure(shape: str, lines: int, stages: list[str]) -> list[float]:
    """The processor time of the front end, from a file that has not been read yet, and then of each stage."""
    arguments = np.ones(lines + 128, np.float32), np.arange(64, dtype=np.int32), np.zeros(64, np.float32)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "kernel.py")
        path.write_text(f"{source_of(shape, lines)}    # {folder}\n")
        function = runpy.run_path(str(path))["kernel"]
        marks = [time.process_time()]
        kernel = lw.kernel(function).specialize(*arguments)
        marks.append(time.process_time())
    for stage in stages:
        STAGES[stage](kernel, *arguments)
        marks.append(time.process_time())
    return list(np.diff(marks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--stages", nargs="*", choices=STAGES, default=["cpu", "cuda", "opencl"])
    parser.add_argument("--lines", nargs=2, type=int, default=[200, 2000])
    parser.add_argument("--repeat", type=int, default=3, help="keep the best of this many")
    options = parser.parse_args()
    os.environ.update(LANEWISE_DEVICE="cpu", LANEWISE_CACHE_DIR="")
    measure("straight", 1, options.stages)  # Loads each compiler.
    few, many = options.lines
    print(f"milliseconds at {few} and {many} lines, and the growth of the time for each line")
    print(f"{'':10}" + "".join(f"{stage:>24}" for stage in ("front end", *options.stages)))
    for shape in options.shapes:
        runs = [[measure(shape, lines, options.stages) for lines in (few, many)] for _ in range(options.repeat)]
        cells = (f"{1e3 * a:10.0f}{1e3 * b:8.0f}{b / many / (a / few):6.1f}" for a, b in zip(*np.min(runs, axis=0)))
        print(f"{shape:10}{''.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
