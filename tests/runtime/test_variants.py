import numpy as np
import pytest
import runtime_kernels

from lanewise import cuda


def fresh(kernel, **options):
    return cuda.jit(**options)(kernel.py_func)


def variants(kernel):
    return sum(typed.variants for typed in kernel.overloads.values())


def test_many_sizes_share_one_variant():
    kernel = fresh(runtime_kernels.add_one)
    for size in range(1, 300):
        kernel[(size + 31) // 32, 32](np.zeros(size))
    assert variants(kernel) == 1


def test_rows_of_many_lengths_need_two_variants():
    kernel = fresh(runtime_kernels.copy_2d)
    for columns in range(2, 17):
        source, target = np.arange(3.0 * columns).reshape(3, columns), np.zeros((3, columns))
        kernel[1, (4, 16)](target, source)
        np.testing.assert_array_equal(target, source)
    assert variants(kernel) == 2


def test_a_list_of_records_is_compiled_for_their_length_until_that_changes(monkeypatch):
    monkeypatch.setenv("LANEWISE_TAILOR", "never")
    kernel, counts = fresh(runtime_kernels.copy_2d), []
    for rows, columns in [(400, 20), (500, 20), (30, 20), (400, 21), (400, 22)]:
        source, target = np.arange(1.0 * rows * columns).reshape(rows, columns), np.zeros((rows, columns))
        kernel[(16, 16), (32, 32)](target, source)
        np.testing.assert_array_equal(target, source)
        counts.append(variants(kernel))
    assert counts == [1, 1, 1, 2, 2]


@pytest.mark.parametrize("later", [0, 2**14 + 1, 2**20])
def test_what_only_the_first_variant_assumes_costs_one_compilation(later):
    @cuda.jit
    def share(out, a, b):
        x, y = cuda.grid(2)
        out[y, x] = (a * a * (y + 1)) // b + (b * b) // a

    out = np.zeros((2, 2), np.int64)
    for a, b in [(7, 5), (later, 5), (7, later), (later, later)]:
        share[1, (2, 2)](out, a, b)
        assert out[:, 0].tolist() == [(b and a * a * k // b) + (a and b * b // a) for k in (1, 2)]
    assert variants(share) == 2


def test_many_block_shapes_end_in_one_variant_for_all():
    kernel = fresh(runtime_kernels.add_one)
    a = np.zeros(40)
    for threads in range(1, 41):
        kernel[1, threads](a)
    assert a.tolist() == list(range(40, 0, -1))
    assert variants(kernel) == 9


def test_a_variant_for_small_numbers_is_not_used_for_others():
    @cuda.jit
    def halve(out, n):
        out[0] = n // 2 + n % 3

    out = np.zeros(1, np.int64)
    for n in (7, 2**30, 2**31 - 1, -7, 2**40 + 1, -(2**63), 7):
        halve[1, 1](out, n)
        assert out[0] == n // 2 + n % 3
    assert variants(halve) == 3
