"""Time kernels on strided views of arrays, on the CPU, beside OpenCL twins that have each view's strides as literals.

examples:
  benchmarks/peers.sh .venv/bin/python benchmarks/views.py
  benchmarks/peers.sh .venv/bin/python benchmarks/views.py stencil columns
"""

import argparse
import functools
import os
import statistics
from collections.abc import Callable
from typing import Any
from unittest import mock

import numpy as np
from compare import measure
from contenders import Prepared, Workload, opencl_peers

from lanewise import cuda, float32

SIDE = 1000
View = Callable[[Any], Any]
# The shape of an array, and a square view of it.
VIEWS: dict[str, tuple[tuple[int, ...], View]] = {
    "dense": ((SIDE, SIDE), lambda a: a),
    "window": ((SIDE + 2, SIDE + 2), lambda a: a[1:-1, 1:-1]),
    "rows": ((2 * SIDE, SIDE), lambda a: a[::2]),
    "columns": ((SIDE, 2 * SIDE + 6), lambda a: a[:, : 2 * SIDE : 2]),
    "channel": ((SIDE, SIDE, 3), lambda a: a[:, :, 1]),
    "mirrored": ((SIDE + 2, SIDE + 2), lambda a: a[-2:0:-1, -2:0:-1]),
    "turned": ((SIDE + 2, SIDE + 2), lambda a: a[1:-1, 1:-1].T),
}
OURS = {"tailored": {}, "untailored": {"LANEWISE_TAILOR": "never"}}


def scale(a: Any, out: Any, n: int) -> None:
    x, y = cuda.grid(2)
    if x < n and y < n:
        out[y, x] = float32(2) * a[y, x]


def stencil(a: Any, out: Any, n: int) -> None:
    x, y = cuda.grid(2)
    if 0 < x < n - 1 and 0 < y < n - 1:
        out[y, x] = a[y, x] + a[y, x - 1] + a[y, x + 1] + a[y - 1, x] + a[y + 1, x]


def blur(a: Any, out: Any, n: int) -> None:
    x, y = cuda.grid(2)
    if x < n and y < n:
        total = float32(0)
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                total += a[min(max(y + dy, 0), n - 1), min(max(x + dx, 0), n - 1)]
        out[y, x] = total


def product(a: Any, out: Any, n: int) -> None:
    x, y = cuda.grid(2)
    if x < n and y < n:
        total = float32(0)
        for k in range(n // 32):
            total += a[y, k] * a[k, x]
        out[y, x] = total


def warp(a: Any, out: Any, n: int) -> None:
    x, y = cuda.grid(2)
    if x < n and y < n:
        out[y, x] = a[(3 * y + x) // 4, (3 * x + y) // 4]


def row_sums(a: Any, out: Any, n: int) -> None:
    y = cuda.grid(1)
    if y < n:
        total = float32(0)
        for x in range(n):
            total += a[y, x]
            out[y, x] = total


INSIDE = "int x = GX, y = GY; if (x < n && y < n)"
TWINS = {
    scale: f"{INSIDE} AT(out, y, x) = 2 * AT(a, y, x);",
    stencil: """int x = GX, y = GY;
        if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
          AT(out, y, x) = AT(a, y, x) + AT(a, y, x - 1) + AT(a, y, x + 1) + AT(a, y - 1, x) + AT(a, y + 1, x);""",
    blur: f"""{INSIDE} {{
        float total = 0;
        for (int dy = -1; dy < 2; dy++)
          for (int dx = -1; dx < 2; dx++) total += AT(a, clamp(y + dy, 0, n - 1), clamp(x + dx, 0, n - 1));
        AT(out, y, x) = total; }}""",
    product: f"""{INSIDE} {{
        float total = 0;
        for (int k = 0; k < n / 32; k++) total += AT(a, y, k) * AT(a, k, x);
        AT(out, y, x) = total; }}""",
    warp: f"{INSIDE} AT(out, y, x) = AT(a, (3 * y + x) / 4, (3 * x + y) / 4);",
    row_sums: """int y = GX;
        float total = 0;
        if (y < n) for (int x = 0; x < n; x++) AT(out, y, x) = total += AT(a, y, x);""",
}


def twin_of(function: Any, whole: np.ndarray, view: View) -> str:
    part = view(whole)
    start, row, column = (bytes_ // whole.itemsize for bytes_ in (part.ctypes.data - whole.ctypes.data, *part.strides))
    return (
        f"#define AT(array, y, x) array[{start} + (y) * {row} + (x) * {column}]\n"
        f"KERNEL {function.__name__}(IN float* a, OUT float* out, int n) {{ {TWINS[function]} }}"
    )


def prepare(view: View, settings: dict[str, str], workload: Workload) -> Prepared:
    a, out = workload.inputs[0], workload.out.copy()  # On the CPU, kernels work on NumPy's arrays in place.
    kernel = cuda.jit(workload.kernel)[workload.blocks, workload.threads]
    launch = functools.partial(kernel, view(a), view(out), workload.n)
    with mock.patch.dict(os.environ, settings):
        launch()
    return Prepared(launch, cuda.synchronize, out.copy)


def speeds_of(function: Any, shape: tuple[int, ...], view: View) -> tuple[float, list[float]]:
    """Our time, and our speeds against the best peer."""
    whole = np.random.default_rng(0).random(shape, np.float32)
    threads = (64,) if function is row_sums else (32, 8)
    blocks = tuple(-(-SIDE // count) for count in threads)
    ours = {who: functools.partial(prepare, view, settings) for who, settings in OURS.items()}
    peers = opencl_peers(twin_of(function, whole, view))
    times = measure(Workload(function, blocks, threads, [whole], np.zeros_like(whole), SIDE), ours | peers, batch=1)
    return times["tailored"], [min(times[who] for who in peers) / times[who] for who in OURS]


def main() -> None:
    kernels = {function.__name__: function for function in TWINS}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="*", metavar="NAME", help=f"time only these of: {', '.join([*kernels, *VIEWS])}")
    only = parser.parse_args().only
    if unknown := set(only).difference(kernels, VIEWS):
        parser.error(f"no kernel or view is named {', '.join(sorted(unknown))}")
    os.environ.update(LANEWISE_DEVICE="cpu", LANEWISE_CACHE_DIR="", LANEWISE_TUNE="never")

    print(f"{'':20}{'ms':>8}" + "".join(f"{who:>12}" for who in OURS))
    rows = []
    for kernel in [name for name in kernels if name in only] or kernels:
        for view in [name for name in VIEWS if name in only] or VIEWS:
            time, speeds = speeds_of(kernels[kernel], *VIEWS[view])
            print(f"{kernel:10}{view:10}{time * 1e3:8.2f}" + "".join(f"{speed:11.2f}x" for speed in speeds), flush=True)
            if view != "dense":
                rows.append(speeds)
    for who, speeds in zip(OURS, zip(*rows)):
        print(f"{who}, against the best peer: mean {statistics.geometric_mean(speeds):.2f}x, worst {min(speeds):.2f}x")


if __name__ == "__main__":
    main()
