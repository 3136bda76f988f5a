"""Signatures and options: each works or is refused."""

import collections
import enum
import functools

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, float32, int32, sycl, uint8
from lanewise._numba import njit

from .support import agrees_with_python, refused, run


def width(x):
    return x.dtype.itemsize + (0.5 if isinstance(x, float) else 0)


@pytest.mark.parametrize(
    ("declared", "given", "expected"),
    [
        (["float32", "int32"], 16777217, 4),
        (["int8", "int32"], 1000, 4),
        (["uint64", "int32"], -1, 4),
        (["int32", "float64"], 3, 8.5),
        (["int64", "float32"], 2.5, 4.5),
        (["float64", "int64"], np.int16(3), 8),
        (["float64", "int16"], True, 2),
    ],
)
def test_a_launch_a_call_and_a_ufunc_choose_the_same_signature(declared, given, expected):
    def store(out, x):
        out[0] = width(x)

    signatures = [f"void(float64[:], {each})" for each in declared]
    called = cuda.jit(signatures, device=True)(store)
    ufunc = cuda.vectorize([f"float64({each})" for each in declared])(width)
    on_host = njit([f"float64({each})" for each in declared])(lambda x: isinstance(x, float))

    def calls(out, x):
        called(out, x)
        out[1] = ufunc(x)

    launched = np.zeros(1)
    cuda.jit(signatures)(store)[1, 1](launched, given)
    assert [launched[0], *run(calls, given)[:2], ufunc(given)] == [expected] * 4
    assert on_host(given) == (expected % 1 > 0)


def test_a_constant_that_does_not_fit_a_called_functions_parameter_is_refused():
    narrow = cuda.jit("int32(int32)", device=True)(lambda n: n)

    def k(out):
        out[0] = narrow(2**40 + 5)  # error: 1099511627781 does not fit in int32, the type of 'n'

    refused(k)


def test_a_declared_array_result_must_be_one():
    @cuda.jit("float64[:](float64[:])", device=True)
    def first(a):
        return a[0]  # error: is declared to return float64[:], but here it returns float64

    refused(lambda out: first(out), marked=first.py_func)


def test_locals_fix_the_types_of_variables_parameters_and_counters():
    def k(out, x):
        total = 0
        for i in range(254, 257):
            total += 0.5 + i
        small, rest = 0.1, 0.1
        out[:5] = x, total, i, small, rest

    found = run(k, 2.75, locals={"x": int32, "total": "int64", "i": uint8, "small": float32})
    assert found[:5].tolist() == [2, 509, 0, np.float32(0.1), 0.1]


def test_a_local_refuses_another_kind_of_value():
    @cuda.jit(device=True, locals={"x": float32})
    def helper(a):
        x = a  # error: 'x' is declared as float32 in locals, but this is float64[::1]
        return x

    refused(lambda out: helper(out), marked=helper.py_func)


def test_debug_on_a_device_function_checks_its_divisions():
    inverse = cuda.jit(device=True, debug=True)(lambda x: 1 / x)

    def k(out, x):
        out[0] = 1 / x
        out[1] = inverse(x)

    with pytest.raises(ZeroDivisionError, match="lambda"):
        run(k, 0.0)


@pytest.mark.parametrize(
    ("flags", "is_fast"), [(True, True), ({"fast"}, True), ({"nsz"}, False), ({"nnan": False}, False)]
)
def test_some_fastmath_flags_do_not_switch_on_the_others(flags, is_fast):
    header = cuda.jit(fastmath=flags)(lambda: None).source("ir").partition("\nsource ")[0]
    assert ("fastmath" in header) == is_fast


def test_a_sycl_function_that_takes_an_item_keeps_its_signature():
    @sycl.device_func(int32(sycl.ItemType(1), float32))
    def whole(item, x):
        return x + item.get_id(0)

    @sycl.kernel
    def k(item: sycl.Item, out):
        out[0] = whole(item, 2.75)

    out = np.zeros(1)
    sycl.call_kernel(k, sycl.Range(1), out)
    assert out[0] == 2


def test_a_wrapper_is_not_mistaken_for_what_it_wraps():
    @cuda.jit(device=True)
    def inner(x):
        return x + 1

    @functools.wraps(inner)
    def doubled(x):
        return 2 * inner(x)

    def k(out):
        out[0] = doubled(3)

    assert run(k)[0] == 8


Shape = enum.Enum("Shape", {"round": 1, "none": 0})
Colour = enum.Enum("Colour", {"red": 1})
Namesake = enum.Enum("Colour", {"red": 1})
Level, Rank = enum.IntEnum("Level", {"low": 1, "off": 0}), enum.IntEnum("Rank", {"first": 1})
Access = enum.Flag("Access", {"none": 0, "read": 1})
Holder = collections.namedtuple("Holder", "member")


def test_a_member_keeps_its_enumeration():
    def k(out, a, held):
        b = held.member
        out[:] = a == b, a != b, a is b, a in (b, Shape.none), bool(a), a.value, a == Colour.red

    members = [Shape.round, Shape.none, Colour.red, Namesake.red, Level.low, Rank.first, Access.none]
    for a, b in [*zip(members, members[1:]), (Shape.round, Colour.red), (Colour.red, Colour.red)]:
        found, expected = np.zeros(7), np.zeros(7)
        cuda.jit(k)[1, 1](found, a, Holder(b))
        k(expected, a, Holder(b))
        assert found.tolist() == expected.tolist(), (a, b)


def test_only_a_member_that_is_a_number_is_an_instance_of_int():
    @cuda.jit
    def k(out):
        out[:] = isinstance(Colour.red, int), isinstance(Access.none, int), isinstance(Level.low, int)

    out = np.ones(3)
    k[1, 1](out)
    assert out.tolist() == [0, 0, 1]


def test_a_kernel_is_typed_for_each_enumeration_and_saved_only_if_that_made_no_difference(tmp_path):
    @cuda.jit
    def is_red(out, member):
        out[0] = member == Colour.red

    @cuda.jit
    def store(out, member):
        out[0] = member

    out = np.zeros(2)
    for kernel in store, is_red:
        kernel[1, 1](out, Colour.red)
        kernel[1, 1](out[1:], Shape.round)
    assert out.tolist() == [1, 0]
    lw.save_kernels(tmp_path / "store.lwk", store)
    with pytest.raises(lw.Error, match="differ only in their enumerations"):
        lw.save_kernels(tmp_path / "is_red.lwk", is_red)


def test_only_a_member_that_is_a_number_compares_with_one():
    def k(out, level, access):
        out[:4] = level == 1, access & Access.read == Access.read, access | ~access == Access.read, bool(~access)

    def with_a_plain_one(out, shape):
        out[0] = shape == 1  # error: a member of the class Shape is never equal to int64

    agrees_with_python(k, Level.low, Access.read)
    refused(with_a_plain_one, Shape.round)


def test_a_variable_cannot_hold_members_of_two_enumerations():
    def k(out):
        either = Shape.round if out[0] else Colour.red  # error: depending on a condition
        out[0] = either == Colour.red

    refused(k)


class _Box:
    __scale = 3

    @staticmethod
    def make():
        def k(out, __x=2):
            def __twice(__y):
                return 2 * __y

            out[0], out[1] = _Box.__scale * __twice(__x), __limit + __name_kept__  # noqa: F821

        return k


_Box__limit, __limit, __name_kept__ = 5, 100, 10


def test_private_names_in_a_class_are_mangled():
    agrees_with_python(_Box.make())
