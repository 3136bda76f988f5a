"""A program that extends numba. test_install.py runs it where numba is installed, and where it is not."""

import numba.cuda.extending
import numba.extending
import numpy as np
import pytest
from numba import cuda, float32, njit, types, vectorize

import lanewise as lw


def result_of(function, *arguments):
    @cuda.jit
    def kernel(out, arguments):
        out[0] = function(*arguments)

    out = np.zeros(1)
    kernel[1, 1](out, arguments)
    return out[0]


for extending in numba.extending, numba.cuda.extending:
    for family in types, numba.cuda.types:

        def size(x):
            pass

        def define(kinds):
            def size_of_a_float(x):
                return (lambda x: 4) if isinstance(x, kinds.Float) and x == kinds.float32 else None

            return size_of_a_float

        extending.overload(size)(define(family))
        assert result_of(size, np.float32(1)) == 4
        with pytest.raises(lw.CompileError, match="no overload of size takes"):
            result_of(size, 1)

    extending.overload_method(types.Array, name := extending.__name__.replace(".", "_"))(lambda a: lambda a: a[-1])
    assert result_of(lambda a: getattr(a, name)(), np.arange(3)) == 2  # noqa: B023

    @extending.intrinsic
    def raw(context):
        pass

    def typed():
        pass

    extending.type_callable(typed)(lambda context: None)
    assert result_of(extending.register_jitable(lambda x: 2 * x), 4) == 8
    for function, decorator in (raw, "intrinsic"), (typed, "type_callable"):
        with pytest.raises(lw.CompileError, match=f"is made with {decorator}"):
            result_of(function)


def triple(x):
    pass


@numba.cuda.extending.overload(triple, target="generic")
def triple_anything(x):
    return lambda x: 3 * x


def negated(x):
    pass


numba.extending.overload(negated)(lambda x: lambda x: -x)


@njit("int32(float64)")
def whole(x):
    return -negated(triple(x))


@njit(locals={"x": float32})
def rounded(x):
    return x


@njit(boundscheck=True)
def corner(m):
    return m[0, 2]


@njit(error_model="python")
def inverse(x):
    return 1 / x


@njit
def as_it_is(x):
    return x


@vectorize(["int32(float64)"])
def cut(x):
    return x


assert whole(0.9) == result_of(whole, 0.9) == result_of(cut, 2.75) == 2
assert result_of(rounded, 0.1) == result_of(cuda.jit(device=True)(rounded), 0.1) == float(np.float32(0.1))
assert (as_it_is(1), result_of(as_it_is, 0.5)) == (1, 0.5)
with pytest.raises(IndexError):
    result_of(corner, np.eye(2))
with pytest.raises(ZeroDivisionError):
    result_of(inverse, 0)
print("done")
