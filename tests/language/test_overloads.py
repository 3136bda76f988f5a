"""`overload` and its kin, with lanewise's own types. tests/programs/extended_program.py has numba's."""

import collections
import functools
import operator
import pickle

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, types
from lanewise.cuda import extending
from lanewise.cuda.extending import overload, overload_attribute, overload_method, register_jitable

from .support import refused, run


def describe(x, extra=0):
    """Only its overloads have code."""


@overload(describe)
def describe_numbers(x, extra=0):
    if isinstance(x, types.Integer):
        bits = x.bitwidth
        return lambda x, extra=0: bits + extra
    return (lambda x, extra=0: -1) if x in types.real_domain else None


@overload(describe, target="cuda")
def describe_containers(x, extra=0):
    if isinstance(x, types.Array) and x.dtype == types.float64:
        ndim = x.ndim
        return lambda x, extra=0: 100 * ndim
    if isinstance(x, types.BaseTuple):
        if len(x) == 0:
            return lambda x, extra=0: 0
        return lambda x, extra=0: describe(x[0]) + describe(x[1:])
    return None


@overload(describe, target="cpu")
def describe_on_the_host(x, extra=0):
    return lambda x, extra=0: 999


def test_an_overload_is_chosen_by_the_types_of_the_arguments():
    def k(out):
        out[:5] = describe(np.int8(1)), describe(1, extra=2), describe(0.5), describe(out), describe((out, 1, 0.5))

    assert run(k)[:5].tolist() == [8, 66, -1, 100, 163]


def test_the_stub_never_runs_in_place_of_a_missing_overload():
    def k(out):
        describe(1j)  # error: no overload of describe takes (complex128)

    assert "is for the target 'cpu'" in refused(k)


def test_an_overload_may_ask_for_a_constant_and_its_complaint_is_shown():
    def ones(n):
        pass

    @overload(ones)
    def ones_of_a_constant(n):
        if not isinstance(n, types.IntegerLiteral):
            raise TypeError("n must be a constant")
        items = (1,) * n.literal_value
        return lambda n: items

    def count(n):
        return len(ones(n))

    def k(out):
        out[:2] = count(3), count(5)

    def with_a_variable(out):
        ones(out.size)  # error: n must be a constant

    assert run(k)[:2].tolist() == [3, 5]
    refused(with_a_variable)


def test_an_implementation_must_take_what_its_overload_takes():
    def stub(x, y=1):
        pass

    overload(stub)(lambda x, y=1: lambda x, y=2: y)

    def k(out):
        stub(1)  # error: it takes (x, y=1), but gives a function that takes (x, y=2)

    refused(k)


Pair = collections.namedtuple("Pair", "left right")


def test_what_is_not_built_in_can_be_added():
    @overload(np.linalg.det)
    def determinant(m):
        return lambda m: m[0, 0] * m[1, 1] - m[0, 1] * m[1, 0]

    @overload(operator.matmul)
    @overload(np.hypot, strict=False)
    def dot(a, b):
        if isinstance(a, types.BaseNamedTuple) and a.fields == Pair._fields:
            return lambda a, b: a.left * b.left + a.right * b.right
        return None

    def k(out, m):
        out[:4] = np.linalg.det(m), Pair(1, 2) @ Pair(3, 4), np.hypot(Pair(1, 2), Pair(1, 2)), np.hypot(3, 4)

    assert run(k, np.array([[1.0, 2], [3, 4]]))[:4].tolist() == [-2, 11, 5, 5]


def test_a_type_can_get_methods_and_attributes():
    @overload_method(types.Array, "from_the_end")
    def from_the_end(a, k=1):
        return lambda a, k=1: a[-k]

    @overload_attribute(types.float32, "halved")
    def halved(x):
        return lambda x: x / 2

    def k(out, a):
        out[:3] = a.from_the_end(), a.from_the_end(k=2), a[0].halved

    def of_another_type(out):
        out[0] = out[0].halved  # error: float64 has no attribute 'halved'

    assert run(k, np.float32([1, 2, 3]))[:3].tolist() == [3, 2, 0.5]
    refused(of_another_type)


def test_the_options_of_an_implementation_count():
    @register_jitable(locals={"x": types.int32})
    def whole(x):
        return x

    def k(out):
        out[0] = whole(2.75)

    assert (run(k)[0], whole(2.75)) == (2, 2.75)


def test_overloads_travel_with_a_pickled_kernel_and_not_with_a_wrapper():
    def seven():
        pass

    overload(seven)(lambda: lambda: 7)

    @functools.wraps(seven)
    def eight():
        return seven() + 1

    @cuda.jit
    def k(out):
        out[0] = eight()

    out = np.zeros(1)
    pickle.loads(pickle.dumps(k))[1, 1](out)
    assert out[0] == 8


def test_a_low_level_extension_is_refused_by_its_name():
    @extending.intrinsic
    def raw(context):
        pass

    def typed():
        pass

    extending.lower_builtin(typed)(lambda *_: None)

    def calls_raw(out):
        raw()  # error: raw() is made with intrinsic

    def calls_typed(out):
        typed()  # error: typed() is made with lower_builtin

    refused(calls_raw)
    refused(calls_typed)
    with pytest.raises(lw.Error, match="register_model is one of numba's low-level extensions"):
        from lanewise.cuda.extending import register_model  # noqa: F401
