"""The program that scenarios.py debugs. It pauses, runs the scenario that a file names, and pauses again.

A comment at the end of a line gives tests a name for it.
"""

import collections
import signal
import sys
from pathlib import Path

import numpy as np

from lanewise import cuda, float32, int8, int32

Point = collections.namedtuple("Point", "u v")


@cuda.jit
def compiled_late(out):
    out[0] = 1  # late


@cuda.jit
def branches(a, out):
    """The docstring is not a line to stop at."""
    i = cuda.grid(1)  # first
    if i >= a.size:  # guard
        return
    if i % 8 == 3:  # branch
        value = a[i] * 2  # taken
    else:
        value = a[i] + 1  # other
    if i < 0:
        value = a[0]  # never
    out[i] = value  # store


def run_branches():
    branches[4, 64](np.arange(200, dtype=np.float32), np.zeros(200, np.float32))


def run_two_kernels():
    run_branches()
    compiled_late[1, 1](np.zeros(1))


@cuda.jit(device=True)
def square(x):
    result = x * x  # square
    return result  # square returns


@cuda.jit(device=True)
def factorial(n):
    if n <= 1:
        return 1  # base
    return n * factorial(n - 1)  # recursion


@cuda.jit
def calls(out):
    def shifted(x):
        return square(x) + offset  # inner

    i = cuda.threadIdx.x
    offset = 100
    out[i] = shifted(i)  # call
    out[i] += factorial(i % 4)  # after call


def run_calls():
    calls[1, 64](np.zeros(64))


@cuda.jit
def loops(a, out):
    i = cuda.threadIdx.x
    total = 0  # before loop
    for j in range(i % 4):  # for
        total += a[j]  # body
    n = 3  # after loop
    while n > 0:  # while
        n -= 1
    for j in range(10, 12):
        out[i] = total + j
    out[i] += 1  # end of loops


def run_loops():
    loops[1, 64](np.array([0.5, 1.0, 2.0]), np.zeros(64))


@cuda.jit(device=True)
def exchange(shared, t):
    shared[t] = t  # share
    cuda.syncthreads()  # barrier
    other = shared[95 - t]  # after barrier
    return other


@cuda.jit
def barriers(out):
    shared = cuda.shared.array(96, int32)  # declares
    t = cuda.threadIdx.x
    kept = t * 10
    for _ in range(2):
        out[t] = exchange(shared, t)
        cuda.syncthreads()


def run_barriers():
    barriers[2, 96](np.zeros(96))


@cuda.jit
def divergent_barrier(out):
    shared = cuda.shared.array(96, int32)
    t = cuda.threadIdx.x
    if t % 2 == 0:
        cuda.syncthreads()  # even barrier
        out[t] = 1  # even
    else:
        cuda.syncthreads()
    if t != 1:
        out[t] = exchange(shared, t)  # divergent exchange


def run_divergent_barrier():
    divergent_barrier[1, 96](np.zeros(96))


@cuda.jit
def grid_barrier(out):
    i = cuda.grid(1)
    out[i] = i
    cuda.cg.this_grid().sync()  # grid barrier
    seen = out[127 - i]  # after grid barrier


def run_grid_barrier():
    grid_barrier[2, 64](np.zeros(128))


@cuda.jit
def data(strided, fortran, cube, records, factor, out):
    t = cuda.threadIdx.x
    small = int8(t)
    half = np.float16(0.5)
    z = complex(t, -1.5)
    pair = (t, 2.5)
    point = Point(t, 7)
    odd = t % 2 == 1
    row = fortran[t % 4]
    either = strided if odd else strided[1:]
    own = cuda.local.array(3, float32)
    own[0], own[1], own[2] = t, 0, 1
    record = records[t % 2]
    out[t] = factor * z.real + pair[1] + odd + own[2]  # data


def run_data():
    records = np.array([(1, 2.5), (3, 4.5)], dtype=[("x", "i4"), ("y", "f8")])
    strided = np.arange(8, dtype=np.float32)[::-2]
    fortran = np.asfortranarray(np.arange(12).reshape(4, 3))
    out = np.zeros(4)
    data[1, 4](strided, fortran, np.arange(8).reshape(2, 2, 2), records, np.float32(1), out)
    print("out:", *out)


@cuda.jit
def scatters(out, counter):
    i = cuda.grid(1)
    out[255 - i] = i + 1  # scatter
    if i % 5 == 4:
        cuda.atomic.add(counter, 0, 1)  # atomic


def run_scatters():
    scatters[4, 64](np.zeros(256), np.zeros(1, np.int32))


SCALE = 3
TABLE = np.array([[1, 20], [300, -4]], np.int16)


def run_captures():
    global SCALE
    offset, on_device = 0.5, cuda.to_device(np.arange(4.0))

    @cuda.jit
    def captures(out):
        t = cuda.threadIdx.x
        astray = out[t + 10**9]
        out[t, 0] = SCALE * TABLE[0, 0] + offset + on_device[t]  # captures

    SCALE = 3
    captures[1, 4](np.zeros((4, 1)))
    SCALE = 1000
    print("launched again")
    captures[1, 4](np.zeros((4, 1)))


@cuda.jit
def tiles(out):
    tile = cuda.shared.array((3, 20), int32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    tile[y, x] = 100 * y + x  # fill
    cuda.syncthreads()
    out[y, x] = tile[y, x]  # copy


def run_tiles():
    tiles[1, (20, 3)](np.zeros((40, 40), np.int32))


@cuda.jit
def rewrites(out, best):
    i = cuda.grid(1)
    if i % 64 == 7:
        print("thread", i)  # prints
    out[i % 100] = i // 128  # rewrite
    cuda.atomic.max(best, 0, 50 - abs(i - 70))  # maximum
    total = out[i % 100]  # read back


def run_rewrites():
    out, best = np.full(100, -1), np.zeros(1, np.int64)
    rewrites[4, 64](out, best)
    print("out:", out.sum(), best[0])


@cuda.jit
def fills(out):
    i = cuda.grid(1)
    out[i * 512] = 1
    if i == 511:
        out[0] = 2  # last


def run_fills():
    fills[4, 128](np.zeros(512 * 512))


def faults(out, kind):
    i = cuda.grid(1)
    assert kind != 0 or i != 37, "not 37"  # assert
    if kind == 1 and i >= 62:
        raise ValueError("too large")  # raise
    if kind == 2:
        out[i + 3] = 1  # stray
    if kind == 3 and i == 40:
        breakpoint()  # breakpoint
    out[i] = i // (i - 1)  # divides


def run_faults(kind, debug=False):
    out = np.zeros(64)
    cuda.jit(faults, debug=bool(debug))[2, 32](out, int(kind))
    print("out:", out[1], out[2], out[37])


if __name__ == "__main__":
    while True:
        signal.raise_signal(signal.SIGUSR1)
        name, *arguments = Path(sys.argv[1]).read_text().split()
        try:
            globals()[f"run_{name}"](*arguments)  # runs
        except Exception as error:
            print("raised", type(error).__name__)
