"""A lane whose thread has left an uneven loop takes another thread, and no thread can tell."""

import math

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, int32

pytestmark = pytest.mark.cpu


@pytest.fixture(autouse=True, params=[("avx512", 32, "always"), ("avx2", 16, "never"), ("sse2", 4, "always")])
def refilling(request, monkeypatch):
    isa, width, tailoring = request.param
    monkeypatch.setenv("LANEWISE_CPU_ISA", isa)
    monkeypatch.setenv("LANEWISE_SCHEDULE", f"refill=on width={width}")
    monkeypatch.setenv("LANEWISE_TAILOR", tailoring)


def run(function, blocks, threads, *arguments):
    kernel = cuda.jit(function)
    assert "refill=on" in kernel.source("schedule", *arguments, blocks=blocks, threads=threads)
    kernel[blocks, threads](*arguments)


@cuda.jit(device=True)
def common_divisor(a, b):
    while True:
        if b == 0:
            return a
        a, b = b, a % b


def test_a_loop_in_a_function_in_a_branch_in_a_loop():
    def kernel(numbers, out):
        x, y = cuda.grid(2)
        if x >= out.shape[1]:
            return
        seen = cuda.local.array(3, int32)
        for k in range(3):
            seen[k] = k
            if (x + k) % 5 == 0:
                continue
            if x % 7 == 3:
                seen[k] = -1
            else:
                seen[k] += common_divisor(numbers[x] + k, 360 + y)
        out[y, x] = seen[0] + 100 * seen[1] + 10000 * seen[2]

    def seen(x, y, k):
        return k if (x + k) % 5 == 0 else -1 if x % 7 == 3 else k + math.gcd(x * x + k, 360 + y)

    out = np.zeros((4, 190), np.int64)
    run(kernel, (9, 2), (23, 2), np.arange(190) ** 2, out)
    assert out.tolist() == [[sum(seen(x, y, k) * 100**k for k in range(3)) for x in range(190)] for y in range(4)]


def sum_of_steps(a, lengths, out):
    i = cuda.grid(1)
    for k in range(lengths[i], 0, -2):
        if k % 3 == 0:
            continue
        out[i] += a[k]


def test_each_step_of_a_counted_loop_runs_once():
    lengths, out = np.arange(300) * 37 % 101 - 5, np.zeros(300, np.int64)
    run(sum_of_steps, 3, 100, np.arange(100), lengths, out)
    assert out.tolist() == [sum(k for k in range(length, 0, -2) if k % 3) for length in lengths]


def test_a_stray_access_is_reported_for_the_thread_that_the_lane_now_has():
    lengths = np.arange(300) * 37 % 90
    lengths[257] = 101
    with pytest.raises(lw.DeviceError, match=r"(?s)(?=.*thread \(57, )(?=.*block \(2, ).*a\[k\]"):
        run(sum_of_steps, 3, 100, np.arange(100), lengths, np.zeros(300, np.int64))
