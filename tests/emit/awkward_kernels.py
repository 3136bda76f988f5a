"""One kernel for each kind of argument, and for each thing that needs a launcher's help."""

import numpy as np

from lanewise import cuda, float32, from_dtype, int32, void

SQUARES = np.arange(8) ** 2
POINT = from_dtype(np.dtype([("x", np.float32), ("tag", np.int16)], align=True))


@cuda.jit(device=True)
def split(value):
    return value // 8, SQUARES[value % 8]


@cuda.jit(["void(int64[:], int64)", "void(float32[:], int64)"])
def index(time, stream):
    high, square = split(stream + cuda.grid(1))
    time[cuda.grid(1)] = high + square


@cuda.jit("void(complex64[:], complex64, boolean[::1], boolean)")
def rotate(values, factor, mask, wanted):
    i = cuda.grid(1)
    if mask[i] == wanted:
        values[i] *= factor


@cuda.jit("void(float16[::1, :], float16)")
def halve(values, factor):
    row, column = cuda.grid(2)
    values[row, column] *= factor


@cuda.jit(void(POINT[::1]), debug=True)
def label(points):
    i = cuda.grid(1)
    assert points[i].x >= 0, "a point is left of 0"
    points[i].tag = i
    if i == 0:
        print("first", points[i].x, i, i == 0)


@cuda.jit("void(int32[::1], int32)")
def reverse(values, unused):
    buffer = cuda.shared.array(0, int32)
    never_read = cuda.local.array(2, float32)
    never_read[0] = 1
    t = cuda.threadIdx.x
    if t >= values.size:
        return
    buffer[t] = values[t] + buffer.size
    cuda.syncthreads()
    values[t] = buffer[values.size - 1 - t]


@cuda.jit
def nothing():
    pass
