"""Expressions stay trees for as long as they can. These are the places where that must not show."""

import re

import numpy as np

from lanewise import cuda, float32

from .support import agrees_with_python, run


def bump(a):
    a[0] += 1
    return a[0]


def test_an_operand_is_read_before_a_later_one_changes_it():
    def k(out, a):
        out[0] = a[0] * 100 + bump(a) * 10 + a[0]
        out[1] = a[0] + (bump(a) if a[1] else 0)
        out[2] = max(a[0], -bump(a))
        out[3] = a[0] < bump(a) <= a[0]
        out[4] = (a[0], bump(a))[0]

    agrees_with_python(k, np.int64([1, 1]))


def test_the_value_is_computed_before_the_target():
    def k(out, a):
        out[bump(a)] = a[0]
        out[a[0] + 4] = bump(a)

    agrees_with_python(k, np.int64([1]))


def test_an_update_reads_its_target_first_and_finds_it_once():
    def k(out, a):
        a[0] += bump(a)
        out[bump(a)] += 5
        out[a[0]] += bump(a)

    agrees_with_python(k, np.int64([1]))


def test_targets_are_assigned_from_left_to_right():
    def k(out, a):
        i = 0
        i, a[i] = 1, 9
        a[a[0]], a[0] = a[0], a[2]
        a[0], a[1], a[2] = a[1], a[2], a[0]
        x = a[3] = y = a[3] + 1
        x = y = x + y
        first, *middle, last = x, y, i, 4
        out[0], out[1], out[2], out[3] = first, middle[0], middle[1], last

    agrees_with_python(k, np.int64([3, 1, 2, 7]))


def test_a_walrus_does_not_change_what_was_already_read():
    def k(out, n):
        out[0] = n + (n := n * 10) + n
        if n > 99 and (n := 0.5):
            out[1] = 1
        out[2] = n

    agrees_with_python(k, 3)
    agrees_with_python(k, 30)


def test_the_parts_of_a_value_change_together():
    def k(out, z):
        t = 1, 2
        for _ in range(3):
            t = t[1], t[0] + t[1]
        w = z[0]
        w = complex(w.imag, w.real)
        z[0] = complex(z[0].imag, -z[0].real)
        out[0], out[1], out[2], out[3] = t[0], t[1], w.real, w.imag

    agrees_with_python(k, np.complex128([1 + 2j]))


def test_a_view_outlives_the_variables_that_it_was_made_from():
    def k(out, a, b):
        i = 1
        row = a[i]
        tail = row[i:]
        i, a, row = 0, b, b[0]
        out[0], out[1], out[2] = tail[0], len(tail), a[0, 0] + row[i]

    agrees_with_python(k, np.arange(8).reshape(2, 4), np.full((1, 1), 50))


def test_a_load_stays_on_its_side_of_an_atomic():
    def k(out):
        out[1] = out[0] + cuda.atomic.add(out, 0, 5) + 10 * out[0]

    assert run(k)[:2].tolist() == [5, 50]


def test_plain_code_gets_no_temporaries():
    @cuda.jit(device=True)
    def pair(x):
        return x, -x

    @cuda.jit
    def k(a, out):
        i = cuda.grid(1)
        low, high = pair(a[i])
        old = cuda.atomic.add(out, 0, 1)
        if 0 < i < a.size - 1 and a[i] > 0:
            out[i] += float32(2) * a[i] if old else low + high

    assert not re.search(r"(?<!\w)%\d", k.source("ir", np.zeros(4, np.float32), np.zeros(4, np.float32)))
