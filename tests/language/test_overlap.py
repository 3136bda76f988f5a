"""Arrays that share memory give NumPy's result, which is as if the inputs were copied first."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lanewise import cuda

from .support import agrees_with_python, run


@cuda.jit
def assign(target, source):
    target[:] = source


@cuda.jit
def update(target, source):
    target -= source


@cuda.jit
def combine(target, first, second):
    np.subtract(first, second, target)


def agree(kernel, views, base):
    """`views` makes the kernel's arguments from an array."""
    expected = base.copy()
    target, *inputs = views(expected)
    kernel.py_func(target, *(each.copy() for each in inputs))
    on_device = cuda.to_device(base)
    kernel[1, 1](*views(on_device))
    assert_array_equal(on_device.copy_to_host(), expected)


@pytest.mark.usefixtures("also_on_opencl")
@pytest.mark.parametrize("kernel", [assign, update])
@pytest.mark.parametrize(
    "views",
    [
        lambda a: (a[1:], a[:-1]),
        lambda a: (a[:-2], a[2:]),
        lambda a: (a, a[3:4]),
        lambda a: (a[::-1], a),
        lambda a: (a[::2], a[3:9]),
    ],
)
def test_two_arguments_may_overlap(kernel, views):
    agree(kernel, views, np.arange(12.0) ** 2)


@pytest.mark.parametrize("operation", [assign, update])
def test_random_views_of_one_array_give_numpys_result(operation):
    def part(m, bounds, transposes):
        view = m.T if transposes else m
        return view[bounds[0, 0] :: bounds[0, 1], bounds[1, 0] :: bounds[1, 1]][: bounds[0, 2], : bounds[1, 2]]

    @cuda.jit
    def k(ms, bounds, transposes):
        i = cuda.grid(1)
        operation(part(ms[i], bounds[i, 0], transposes[i, 0]), part(ms[i], bounds[i, 1], transposes[i, 1]))

    count, random = 4096, np.random.default_rng(1)
    counts = random.integers(1, 5, (count, 1, 2)).repeat(2, axis=1)
    counts[:, 1][random.random((count, 2)) < 0.3] = 1
    steps = random.choice([-2, -1, 1, 1, 2], counts.shape)
    spans = (counts - 1) * abs(steps)
    starts = random.integers(0, 7 - spans) + np.where(steps < 0, spans, 0)
    bounds, transposes = np.stack([starts, steps, counts], axis=-1), random.random((count, 2)) < 0.5
    ms = random.integers(0, 1000, (count, 7, 7))
    expected = ms.copy()
    for m, (target, source), flags in zip(expected, bounds, transposes):
        operation.py_func(part(m, target, flags[0]), part(m, source, flags[1]).copy())
    k[count // 64, 64](ms, bounds, transposes)
    assert_array_equal(ms, expected)


def test_updates_within_one_array_are_numpys():
    def k(out, a, m):
        a[1:] += a[:-1]
        a *= a[2:3]
        m -= m[1]
        np.add(a[::-1], a, a)

    def with_local_memory(out):
        local = cuda.local.array(4, np.float64)
        local[:] = 1
        local[1:] += local[:-1]
        out[:4] = local

    agrees_with_python(k, np.arange(6.0), np.arange(9.0).reshape(3, 3) ** 2)
    assert run(with_local_memory)[:4].tolist() == [1, 2, 2, 2]


@pytest.mark.parametrize(
    "views",
    [
        lambda a: (a[2:], a[:-2], a[1:-1]),
        lambda a: (a[1::3], a[::3], a[2::3]),
        lambda a: (a[::2], a[1::2], a[10::-2]),
        lambda a: (a[1:-1], a[:-2], a[2:]),
        lambda a: (a[:9], a[8::-1], a[3:]),
        lambda a: (a[1:3], a[:2], a[2:4]),
    ],
)
def test_two_inputs_may_lie_among_the_output(views):
    agree(combine, views, np.arange(12.0) ** 2)


@pytest.mark.usefixtures("also_on_opencl")
@pytest.mark.parametrize(
    "views",
    [
        lambda a: (a[8:-8], a[:-16], a[16:]),
        lambda a: (a[-3:1:-2], a[-1:3:-2], a[-5::-2]),
        lambda a: (lambda m: (m[:, 1:-1], m[:, :-2], m[:, 2:]))(a.reshape(6, 10)),
    ],
)
def test_a_stencil_may_write_over_its_input(views):
    agree(combine, views, np.arange(60.0) ** 3)


def test_elements_of_another_size_may_overlap():
    agree(assign, lambda a: (a, a.view(np.int32)[:6]), np.arange(6))
    agree(assign, lambda a: (a.view(np.int32)[:6], a), np.arange(6))


def test_records_are_reversed_in_place():
    records = np.array([(k, k / 2, (k, -k)) for k in range(5)], "i2, f8, 2i1")
    agree(assign, lambda a: (a, a[::-1]), records)


def test_an_overlap_that_needs_a_copy_raises_before_it_writes():
    def swap_rows(out, m):
        m[:] = m[1], m[0]

    a, m = np.arange(40.0) ** 2, np.eye(2)
    with pytest.raises(ValueError, match="needs a copy"):
        combine[1, 1](a[9:-9], a[:-18], a[18:])
    with pytest.raises(ValueError, match="needs a copy"):
        run(swap_rows, m)
    assert_array_equal(a, np.arange(40.0) ** 2)
    assert_array_equal(m, np.eye(2))


def test_arguments_that_lie_apart_get_a_plain_loop():
    text = update.source("cuda", np.zeros((4, 4)), np.zeros((4, 4)))
    assert (text.count("for ("), text.count("while (")) == (2, 0)
