"""An element that a loop updates is held in a register, and no result or report shows it."""

import re

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda

pytestmark = pytest.mark.cpu


@pytest.fixture(autouse=True, params=[("1", "always"), ("8", "never"), ("32", "always")])
def building(request, monkeypatch):
    monkeypatch.setenv("LANEWISE_SCHEDULE", f"width={request.param[0]}")
    monkeypatch.setenv("LANEWISE_TAILOR", request.param[1])


def sums(a, out):
    i = cuda.grid(1)
    for k in range(i % 50):
        if a[k] == 77:
            break
        out[i, 0] += a[k]
        if k > i % 7:
            for j in range(k):
                out[i, 1] = max(out[i, 1], a[j] * k)
        out[i, 2] -= 1
        out[i, 3] += out[i, 2]


def in_python(function, threads, *arguments, monkeypatch):
    with monkeypatch.context() as patch:
        for i in range(threads):
            patch.setattr(cuda, "grid", lambda _, i=i: i)
            function(*arguments)


def test_updates_give_what_python_gives(monkeypatch):
    a, out, expected = np.arange(50) * 7 % 100 + 7, np.ones((64, 4), np.int64), np.ones((64, 4), np.int64)
    a[[10, 40]] = 5, 77
    cuda.jit(sums)[1, 64](a, out)
    in_python(sums, 64, a, expected, monkeypatch=monkeypatch)
    np.testing.assert_array_equal(out, expected)


def test_a_thread_that_makes_no_update_leaves_the_element_alone():
    @cuda.jit
    def count(owners, out, total):
        i = cuda.grid(1)
        for k in range(len(owners)):
            if owners[k] == i:
                out[i - 40] += 1
                total[0] += 2

    out, total = np.zeros(1, np.int64), np.zeros(1, np.int64)
    count[1, 64](np.full(100, 40), out, total)
    assert (out[0], total[0]) == (100, 200)


def test_an_array_may_be_its_own_input():
    @cuda.jit
    def add_up(a, out):
        for k in range(len(a)):
            out[50] += a[k]

    a = cuda.to_device(np.ones(100, np.int64))
    add_up[1, 1](a, a)
    assert a.copy_to_host()[50] == 151


def test_a_stray_update_is_reported_at_its_line():
    @cuda.jit
    def add_up(a, out):
        i = cuda.grid(1)
        for k in range(len(a)):
            out[i] += a[k]

    with pytest.raises(lw.DeviceError, match=re.escape("out[i] += a[k]")):
        add_up[1, 64](np.ones(100), np.zeros(63))


def test_elements_may_feed_each_other_and_other_results(monkeypatch):
    def orbit(state, trail):
        i = cuda.grid(1)
        for t in range(trail.shape[1]):
            if state[i, 0] > 500:
                state[i, 1] = -t
            state[i, 0] += state[i, 1] + i
            state[i, 1] = state[i, 1] * 3 % 17
            trail[i, t] = state[i, 0]

    found, expected = ([np.ones((64, 2), np.int64), np.zeros((64, 70), np.int64)] for _ in range(2))
    cuda.jit(orbit)[1, 64](*found)
    in_python(orbit, 64, *expected, monkeypatch=monkeypatch)
    np.testing.assert_equal(found, expected)


def test_a_stray_element_reads_as_zero_after_each_update(monkeypatch):
    @cuda.jit
    def follow(total, trail):
        i = cuda.grid(1)
        for t in range(trail.shape[1]):
            total[i] += 1
            trail[i, t] = total[i]

    monkeypatch.setenv("LANEWISE_STRAY", "warn")
    trail = np.full((64, 70), -1)
    with pytest.warns(lw.StrayAccessWarning):
        follow[1, 64](np.zeros(63, np.int64), trail)
    assert trail[62:, -1].tolist() == [70, 0]


def forwards(a, out):
    i = cuda.grid(1)
    for t in range(i % 11):
        out[i, t + 1, 0] = 3 * out[i, t, 0] + out[i, t, 1] + a[t]
        out[i, t + 1, 1] = out[i, t, 0] - out[i, t, 1]
        if a[t] == 63:
            break


def backwards(a, out):
    i = cuda.grid(1)
    for t in range(9, -1, -2):
        out[i, t, 0] = a[t] - 2 * out[i, t + 2, 0]


def skipping(a, out):
    i = cuda.grid(1)
    for t in range(11):
        last = out[i, t, 0]
        if (last + i) % 3 == 0:
            continue
        out[i, t + 1, 0] = last + a[t]


def overwriting(a, out):
    i = cuda.grid(1)
    for t in range(11):
        out[i, t + 1, 0] = out[i, t, 0] + a[t]
        out[i, t + 1, (i + t) % 2] = t


@pytest.mark.parametrize("function", [forwards, backwards, skipping, overwriting])
def test_recurrences_give_what_python_gives(function, monkeypatch):
    a, out = np.arange(12) * 7 + 7, np.arange(64 * 24).reshape(64, 12, 2)
    expected = out.copy()
    cuda.jit(function)[1, 64](a, out)
    in_python(function, 64, a, expected, monkeypatch=monkeypatch)
    np.testing.assert_array_equal(out, expected)


def test_a_recurrence_loads_only_its_first_term(monkeypatch):
    @cuda.jit
    def grow(out):
        for t in range(out.shape[0] - 1):
            out[t + 1, cuda.grid(1)] = 1.5 * out[t, cuda.grid(1)]

    monkeypatch.setenv("LANEWISE_TAILOR", "always")
    monkeypatch.setenv("LANEWISE_SCHEDULE", "width=8")
    text = grow.source("llvm", np.zeros((100, 64)), blocks=1, threads=64)
    assert re.search(r"(%\S+) = phi <8 x double>(?s:.*)fmul <8 x double> .*\1", text)
