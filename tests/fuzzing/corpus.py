"""The kernels to mutate, with launches that suit them: all of the conformance cases, and the other spellings."""

import ast
import contextlib
import functools
from collections.abc import Callable
from dataclasses import dataclass
from unittest import mock

import numpy as np

import lanewise as lw
from conformance.harness import all_cases
from lanewise import _source, cuda, float16, ops, pyccel, sycl
from lanewise.layout import Layout

MOST_BYTES = 1 << 18
ROWS = Layout((4, 8), (8, 1))


@dataclass(frozen=True)
class Sample:
    tree: ast.FunctionDef
    names: dict
    decorate: Callable
    configuration: tuple
    arguments: tuple


def sample_of(function, decorate, configuration, arguments):
    cells = zip(function.__code__.co_freevars, function.__closure__ or ())
    names = function.__globals__ | {name: cell.cell_contents for name, cell in cells}
    arguments = tuple(each.copy_to_host() if hasattr(each, "copy_to_host") else each for each in arguments)
    return Sample(_source.find(function)[0], names, decorate, configuration, arguments)


def conformance_samples():
    found = {}

    def record(kernel, configuration):
        return lambda *arguments: found.setdefault(
            kernel.py_func.__code__, sample_of(kernel.py_func, cuda.jit, configuration, arguments)
        )

    with mock.patch.object(lw.Kernel, "__getitem__", record, create=True):
        for case in all_cases():
            with contextlib.suppress(Exception):  # Nothing runs, so what follows a launch may fail.
                case.function()
    return [
        sample
        for sample in found.values()
        if isinstance(sample.tree, ast.FunctionDef)
        and sum(getattr(each, "nbytes", 0) for each in sample.arguments) <= MOST_BYTES
    ]


def tiles(a, out):
    lane = cuda.laneid
    tile = cuda.shared.array((32, 8), float16)
    ops.store_vector(tile, (lane, 0), ops.load_vector(a, 8 * ROWS(lane)))
    cuda.syncwarp()
    x = ops.ldmatrix(tile, (lane, 0), transpose=True)
    ops.stmatrix(tile, (lane, 0), x[:4])
    ops.store_vector(out, 4 * lane, ops.mma(x, x[4:], (0, 0, 0, 0)))


def group_sums(a, out):
    i, place = sycl.get_global_id(0), sycl.get_local_id(0)
    tile = sycl.local.array(32, np.float32)
    tile[place] = a[i]
    stride = sycl.get_local_size(0) // 2
    while stride > 0:
        sycl.barrier(sycl.CLK_LOCAL_MEM_FENCE)
        if place < stride:
            tile[place] += tile[place + stride]
        stride //= 2
    if place == 0:
        sycl.atomic.add(out, sycl.get_group_id(0) % sycl.get_num_groups(0), tile[0])


def items(item, a, out):
    group, own = item.get_group(), sycl.PrivateArray(2, np.float32, True)
    cell = sycl.AtomicRef(out, group.get_group_linear_id())
    own[1] = a[item.get_global_linear_id()] * item.get_local_range(1)
    sycl.group_barrier(group)
    if group.leader:
        cell.fetch_max(own[1] + cell.load())


def annotated(a: "float32[:]", out: "float32[:]"):  # noqa: F821
    i = pyccel.cuda.blockIdx(0) * pyccel.cuda.blockDim(0) + pyccel.cuda.threadIdx(0)
    if i < len(out):
        out[i] = 2 * a[i]


def operands(a, n, z, r):
    pass


RECORD = np.dtype([("x", "f4"), ("y", "i2", (2,))])
OPERANDS = sample_of(
    operands, cuda.jit, (1, 4), (np.ones((4, 6)), np.arange(8, dtype=np.int32), np.ones(3, "c8"), np.zeros(2, RECORD))
)


@functools.cache
def samples():
    others = [sample_of(tiles, cuda.jit, (1, 32), (np.ones(256, np.float16), np.zeros(128, np.float32)))]
    arrays = np.ones(64, np.float32), np.zeros(4, np.float32)
    others += [
        sample_of(group_sums, sycl.kernel, (64, 32), arrays),
        sample_of(items, sycl.kernel, ((8, 8), (4, 4)), arrays),
        sample_of(annotated, pyccel.kernel, (2, 32), arrays),
    ]
    return conformance_samples() + 6 * others
