"""Runs the example of each kind in docs/checker.md, inside a program that gives it its names."""

import runpy
import textwrap

import pytest

import lanewise as lw
from manual import samples

pytestmark = pytest.mark.cpu

KERNEL = """
import math
import numpy as np
from lanewise import cuda

@cuda.jit
def kernel(a, matrix, lock, bins, n):
    s = cuda.shared.array(64, np.float64)
    t, i, v = cuda.threadIdx.x, cuda.grid(1), 0
{}
kernel[1, 64](np.full(64, {}), np.zeros((2, 64)), np.zeros(1, np.int32), np.zeros(4), 40)
"""
HOST = """
from lanewise import cuda

@cuda.jit
def produce(a):
    a[cuda.grid(1)] = 1

@cuda.jit
def consume(a, out):
    out[cuda.grid(1)] = a[cuda.grid(1)]

@cuda.jit
def add_up(a, total):
    cuda.atomic.add(total, 0, a[cuda.grid(1)])

blocks, threads, first, second = 1, 64, cuda.stream(), cuda.stream()
a, out = cuda.to_device([0.0] * 64), cuda.device_array(64)
staging = cuda.pinned_array(64)
staging[:] = 0
{}
"""
KINDS = (
    "out-of-bounds race stream-race host-race uninitialized barrier-divergence warp-mask deadlock invalid-value".split()
)
EXAMPLES = dict(zip(KINDS, [sample.text for sample in samples("docs/checker.md") if sample.remark], strict=True))


@pytest.mark.parametrize("kind", KINDS)
def test_an_example_has_the_bug_that_it_stands_under(kind, tmp_path):
    if kind in ("stream-race", "host-race", "uninitialized"):
        program = HOST.format(EXAMPLES[kind])
    else:
        program = KERNEL.format(textwrap.indent(EXAMPLES[kind], "    "), -1.0 if kind == "deadlock" else 0.0)
    (tmp_path / "example.py").write_text(program)
    with lw.check() as report:
        runpy.run_path(str(tmp_path / "example.py"))
    assert kind in {finding.kind for finding in report.findings}, report
