"""Each time that `cuda.local.array` runs it gives a new array, as `np.empty` does in the plain Python beside it."""

import numpy as np
import pytest

from lanewise import cuda

from .support import refused, run

empty = cuda.local.array


def pair(x):
    both = empty(2, np.float64)
    both[0], both[1] = x, 2 * x
    return both


def swapped(v):
    result = empty(2, np.float64)
    result[0] = v[1] + 1
    result[1] = v[0]
    return result


def two_pairs(x):
    return pair(x), pair(x + 1)[::-1]


def larger(a, b):
    return a if a[0] > b[0] else b


def swapped_often(x, n):
    v = pair(x)
    for _ in range(n):
        v = swapped(v)
    return v


def each_call_has_its_own(out, n):
    first, second = pair(1.0), pair(10.0)
    out[0] = first[1] + second[1]


def through_other_functions_and_tuples(out, n):
    (a, b), (c, d) = two_pairs(n), two_pairs(10)
    out[:5] = a[0], b[0], c[0], d[0], larger(pair(7), swapped(swapped(pair(1))))[1]


def a_result_is_the_next_argument(out, n):
    out[:2], out[2:4] = swapped_often(1, n), swapped_often(100, n + 1)


def several_earlier_results_are_kept(out, n):
    older, old, best = pair(0), pair(1), None
    while old[0] < 10 * n:
        new = pair(older[0] + old[0])
        if new[0] % 2 == 0:
            best = new
        older, old = old, new
    out[:3] = older[1], old[1], best[1]


def an_outer_loop_keeps_what_an_inner_one_made(out, n):
    kept = last = pair(0)
    for i in range(n):
        for j in range(3):
            last = pair(kept[0] + last[1] + j)
        out[i] = kept[0]
        kept = last


def a_declaration_in_a_loop_runs_again(out, n):
    previous = pair(1)
    for _ in range(n):
        current = empty(2, np.float64)
        current[0] = previous[1]
        current[1] = previous[0] + previous[1]
        previous = current
    out[:2] = previous


@pytest.mark.usefixtures("also_on_opencl")
@pytest.mark.parametrize(
    "function",
    [
        each_call_has_its_own,
        through_other_functions_and_tuples,
        a_result_is_the_next_argument,
        several_earlier_results_are_kept,
        an_outer_loop_keeps_what_an_inner_one_made,
        a_declaration_in_a_loop_runs_again,
    ],
)
def test_an_array_lasts_as_long_as_something_refers_to_it(function, monkeypatch):
    found, expected = run(function, 5), np.zeros(8)
    monkeypatch.setitem(globals(), "empty", np.empty)
    function(expected, 5)
    np.testing.assert_array_equal(found, expected)


def test_each_thread_takes_its_own_turns():
    def k(out):
        out[cuda.grid(1)] = swapped_often(1, cuda.grid(1))[0]

    assert run(k, threads=6, size=6).tolist() == [1, 3, 2, 4, 3, 5]


def test_an_array_that_does_not_outlive_its_use_takes_no_more_room():
    def with_scratch(v):
        scratch = empty(100, np.float64)
        scratch[:2] = v
        v[0] = scratch[1]
        return v

    @cuda.jit
    def k(out):
        for i in range(4):
            out[i] = with_scratch(with_scratch(pair(i)))[0]

    assert k.specialize(np.zeros(4)).get_local_mem_per_thread() == 816


def large(x):
    table = empty(20_000, np.float64)
    table[0] = x
    return table


def first_of_large(x):
    return large(x)[0]


@pytest.mark.cpu  # A GPU sets this much aside for every thread that it can hold.
@pytest.mark.parametrize("debug", [False, True])
def test_results_that_are_never_in_use_together_count_once_towards_the_limit(debug):
    def k(out):
        kept = large(9)
        out[0] = large(1)[0]
        out[1] = large(2)[0]
        out[2] = first_of_large(3)
        a, b = large(4), large(5)
        out[3:6] = a[0], b[0], kept[0]

    assert run(k, size=6, debug=debug).tolist() == [1, 2, 3, 4, 5, 9]


def test_results_that_are_in_use_together_all_count():
    def k(out):
        a, b, c = large(1), large(2), large(3)
        d = large(4)  # error: more than 512 KiB of local arrays
        out[:4] = a[0], b[0], c[0], d[0]

    refused(k)


def sum_of_pairs(n):
    return 0.0 if n == 0 else pair(n)[1] + sum_of_pairs(n - 1) + swapped(pair(n))[1]


def test_a_recursive_function_may_use_an_array_that_a_call_returns():
    def k(out):
        out[cuda.grid(1)] = sum_of_pairs(cuda.grid(1))

    assert run(k, threads=5, size=5).tolist() == [0, 3, 9, 18, 30]


def keeps_across_the_call(n):
    kept = pair(n)  # error: or keep one that a call returns
    return 0.0 if n == 0 else keeps_across_the_call(n - 1) + kept[0]


def keeps_in_a_loop(n):
    v = pair(n)
    for _ in range(n):
        v = swapped(v)  # error: or keep one that a call returns
    first = v[0]
    return 0.0 if n == 0 else first + keeps_in_a_loop(n - 1)


def returns_it(n):
    if n == 0:
        return pair(n)  # error: or keep one that a call returns
    return returns_it(n - 1)


@pytest.mark.parametrize("function", [keeps_across_the_call, keeps_in_a_loop, returns_it])
def test_a_recursive_function_cannot_keep_an_array_that_a_call_returns(function):
    def k(out):
        out[:2] = function(3)

    refused(k, marked=function)
