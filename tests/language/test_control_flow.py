import numpy as np
import pytest

from lanewise import float32, int32, uint8

from .support import agrees_with_python, run, types_of


def test_a_loop_reads_what_an_earlier_iteration_assigned():
    def k(out, a):
        for i in range(a.size):
            if i == 0 or a[i] > best:  # noqa: F821
                best = a[i]
            out[i] = best - previous if i else 0  # noqa: F821
            previous = a[i]  # noqa: F841

    agrees_with_python(k, np.float64([3, 1, 4, 1, 5, 9, 2, 6]))


def test_a_variable_may_start_as_none():
    def k(out, a):
        best = None
        for value in a:
            if best is None or value < best:
                best = value
        out[0] = -1 if best is None else best
        out[1] = best or 7
        out[2] = best == 2

    agrees_with_python(k, np.float64([3, 2, 4]))
    agrees_with_python(k, np.float64([]))


def test_a_type_widens_through_a_chain_of_variables_and_nested_loops():
    def k(out):
        a = b = c = 1
        for _ in range(3):
            for _ in range(2):
                a, b, c = b, c, c / 2
        out[0], out[1], out[2] = a, b, c

    agrees_with_python(k)


def test_a_type_assigned_only_before_break_does_not_reach_the_loops_head():
    def k(out, x):
        v = x
        for _ in range(4):
            seen = v
            if seen > 9:
                v = 0.1
                break
        out[0] = v

    assert types_of(k, np.zeros(1), float32(1))["seen"] == {"float32"}
    assert run(k, float32(10))[0] == 0.1
    assert run(k, float32(2))[0] == 2


def test_a_name_that_nothing_reads_may_hold_different_kinds_of_value():
    def k(out, a):
        if a[0] > 0:
            t = a[1:]
            out[0] = t[0]
        else:
            t = 2, 3
            out[0] = t[1]
        t = 5
        out[1] = t

    agrees_with_python(k, np.float64([1, 8]))


@pytest.mark.parametrize("limit", [0, 3, 99])
def test_else_runs_unless_the_loop_breaks(limit):
    def k(out, limit):
        n = 0
        while (square := n * n) < 30:
            if n == limit:
                break
            n += 1
        else:
            out[1] = square
        for i in range(3):
            for j in range(5):
                if j == limit:
                    break
            else:
                continue
            out[2] += i + 1
        out[0] = n + 1

    agrees_with_python(k, limit)


def test_a_loop_evaluates_its_sequence_once():
    def k(out, a, b):
        for i in range(a[0]):
            a[0] = 0
            out[0] += i
        for x in a:
            a = b
            out[1] += x
        step = 2
        for i in range(0, 9, step):
            step += 1
            out[2] += i

    agrees_with_python(k, np.int64([4, 5, 6]), np.int64([100]))


def test_iterators_combine():
    def k(out, a, b):
        for n, (x, y, z) in enumerate(zip(reversed(a), range(20, 0, -3), b.flat), 2):
            out[n] = x * 1000 + y * 10 + z
        for row in b:
            out[0] += row[1]
        for i in reversed(range(1, 8, 3)):
            out[1] = out[1] * 10 + i
        out[15] = len(range(3, 20, 4)) + 10 * range(5, 50, 5)[-2]

    agrees_with_python(k, np.arange(5), np.arange(12).reshape(4, 3).T)


def test_a_loop_over_a_mixed_tuple_keeps_each_items_type():
    def k(out, a, b):
        for n, array in enumerate((a, b, a)):
            if n == 2:
                break
            for value in array.flat:
                out[n] += value // 2
        for item in (7, 7.5, True):
            if item == 7.5:
                continue
            out[2] += item << 1 if isinstance(item, int) else 0
        for _ in ():
            out[3] = 1

    agrees_with_python(k, np.int32([5, 7]), np.float64([[1.5, 9]]))


def test_branches_on_constants_are_not_compiled():
    verbose = False

    def k(out, a, weights):
        if a.ndim == 2:
            out[0] = a[1, 1]
        else:
            out[0] = a[1]
        if weights is not None and weights[0] > 0:
            out[1] = weights[0]
        out[2] = {1: 2}[1] if verbose else 3
        if a.dtype == np.int64:
            out[3] = a.flat[1] << 2

    agrees_with_python(k, np.arange(4), None)
    agrees_with_python(k, np.ones((2, 2)), np.ones(1))


def test_and_and_or_give_one_of_their_operands():
    def k(out, a):
        out[0], out[1], out[2] = a[0] or a[1], a[0] and a[1], a[1] and a[2] or a[3]
        out[3] = a[0] < a[1] <= a[2] != a[3]
        out[4] = a[1] in (1, 2) and a[2] not in a[:2] and a[3] in range(1, 10, 2)
        out[5] = (a[0], a[1]) < (a[0], a[2]) and (a[0], 1) != (a[1], 1)

    agrees_with_python(k, np.int64([0, 2, 4, 7]))


def test_range_has_the_type_of_its_arguments():
    def k(n, small):
        for i in range(n):
            _a = i
        for i in range(0, n):
            _b = i
        for i in range(small):
            _c = i

    types = types_of(k, int32(3), uint8(3))
    assert (types["_a"], types["_b"], types["_c"]) == ({"int32"}, {"int64"}, {"uint64"})


def test_a_number_that_only_other_paths_assign_reads_as_zero():
    def k(out, flag):
        if flag:
            count = 5
        else:
            count += 1
        if flag > 1:
            late = 2.5
        out[0], out[1] = count, late

    assert run(k, 0)[:2].tolist() == [1, 0]
    assert run(k, 2)[:2].tolist() == [5, 2.5]
