import enum
import math
import operator
import sys
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pytest

from lanewise import cuda, float32, float64, int32

from .support import agrees_with_python, run


def test_arguments_bind_as_in_python():
    def weigh(a, /, b=2, *rest, scale=10, shift=0.5):
        return (a + b + sum(rest)) * scale + shift

    def k(out):
        out[0], out[1], out[2] = weigh(1), weigh(1, scale=3, b=5), weigh(1, 2, 3, 4, shift=0)
        out[3] = weigh(*(1, 2), *out.shape)

    agrees_with_python(k)


def test_functions_are_values():
    def apply(function, x):
        return function(x)

    def k(out, x):
        for n, function in enumerate((math.sqrt, abs, lambda v: v + x)):
            out[n] = apply(function, x)
        combine = operator.mul
        out[3] = combine(x, x)

    agrees_with_python(k, 16.0)


def test_an_inner_function_sees_the_latest_value_of_a_variable():
    def k(out, n):
        def scaled(x, by=n):
            return x * factor + by

        def twice(x):
            return scaled(scaled(x))

        factor = 2
        alias = twice
        for i in range(3):
            n += 1
            factor += 0.5
            out[i] = alias(i)

    agrees_with_python(k, 1)


def test_a_function_may_return_a_closure_an_array_or_nothing():
    def adder(n):
        return lambda x: x + n

    def longer(a, b):
        return a if len(a) > len(b) else b

    def find(a, wanted):
        for i in range(len(a)):
            if a[i] == wanted:
                return a[i:], i
        return None

    def k(out, a):
        out[0] = adder(a[1])(10)
        longer(out[1:2], out[2::2])[1] = 7
        for wanted in (2, 9):
            found = find(a, wanted)
            if found is not None:
                rest, where = found
                out[1] += len(rest) * 10 + where

    agrees_with_python(k, np.arange(5))


def is_even(n):
    return True if n == 0 else is_odd(n - 1)


def is_odd(n):
    if n != 0:
        return is_even(n - 1)
    return False


def halvings(n):
    if n > 0:
        return halvings(n - 1) / 2
    return 1


def fill_down(out, n):
    if n > 8:
        fill_down(out, n - 1)
    out[n] = n


def test_recursion_needs_no_signature():
    def k(out, n):
        def factorial(m):
            return m * factorial(m - 1) if m > 1 else n

        out[0], out[1], out[2], out[3] = is_even(n), is_odd(n), halvings(n), factorial(n)
        fill_down(out, 11)

    agrees_with_python(k, 5)


def test_the_nearest_signature_converts_the_arguments_and_the_result():
    @cuda.jit([float32(float32), "int32(int64)", float64(float64[:])], device=True)
    def third(x):
        return x[0] if isinstance(x, np.ndarray) else x / 3

    def k(out):
        out[0], out[1] = third(float32(1)), third(int32(8))
        out[2] = third(out[1:])

    assert run(k)[:3].tolist() == [np.float32(1 / 3), 2, 2]


def test_a_constant_argument_may_size_an_array():
    def window(n, x):
        values = cuda.local.array(n, float64)
        values[:] = x
        return values.sum()

    def indirect(n):
        return window(n + 1, 1.0)

    def k(out):
        out[0], out[1], out[2] = window(3, out[7] + 2), window(5, 1.0), indirect(6)

    assert run(k)[:3].tolist() == [6, 5, 7]


def test_each_list_of_argument_types_gets_one_function():
    def double(x):
        return x + x

    @cuda.jit
    def k(out):
        total = 0
        for _ in range(3):
            total = double(total) + double(0.5) + double(out[0])
        out[0] = total + double(float32(1))

    assert k.source("ir", np.zeros(1)).count("function double") == 2


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


class Shade(enum.Enum):
    DARK = 2


Point = namedtuple("Point", "x y z", defaults=[9])
SETTINGS = {"gain": 3, ("pair", 1): Point(1, 2.5)}
CONFIG = SimpleNamespace(sizes=[2, 4, 8], every_other=slice(None, None, 2), steps=range(1, 6, 2), mode="fast")
SQUARES = tuple(n * n for n in range(40))


def test_captured_objects_are_read_when_the_kernel_compiles():
    def k(out, n):
        out[0] = SETTINGS["gain"] * SETTINGS["pair", 1].y + CONFIG.sizes[n]
        out[1] = len(out[CONFIG.every_other]) + sum(CONFIG.steps)
        out[2] = 1 if CONFIG.mode == "fast" else 2
        out[3] = SQUARES[n + 30] + SQUARES[-n]
        colour = Colour.RED if n > 5 else Colour.BLUE
        out[4] = (colour is Colour.BLUE) + 10 * colour.value + 100 * (colour is Shade.DARK)
        p = Point(n, y=0.5)
        out[5] = p.x + p[1] + p.z + sys.float_info.epsilon

    agrees_with_python(k, 2)


def test_a_captured_device_array_is_shared_and_a_numpy_array_is_frozen():
    live, frozen = cuda.to_device(np.int64([1, 2, 3])), np.int64([10, 20, 30])

    def total(n):
        return 0 if n < 0 else total(n - 1) + live[n] + frozen[n]

    @cuda.jit
    def k(out):
        out[0] = total(2)
        live[0] += 100

    out = np.zeros(1)
    k[1, 1](out)
    frozen[:] = 0
    k[1, 1](out)
    assert (out[0], live[0]) == (166, 201)


def test_names_are_resolved_by_what_they_hold():
    sin, len, barrier, position = math.cos, abs, cuda.syncthreads, cuda.threadIdx  # noqa: A001

    def k(out):
        barrier()
        range = 5  # noqa: A001
        out[position.x] = sin(0.0) + len(-range)

    assert run(k, threads=2)[:3].tolist() == [6, 6, 0]


def test_annotations_are_never_evaluated():
    def helper(x: "anything at all", y: int = 2) -> "Missing":  # noqa: F722, F821
        result: Missing = x * y  # noqa: F821
        unused: float  # noqa: F842
        return result

    def k(out: np.ndarray):
        """A docstring is no statement."""
        out[0] = helper(1.5)

    agrees_with_python(k)


def test_print_writes_numbers_strings_and_tuples(python):
    script = """
        from lanewise import cuda

        @cuda.jit
        def k(n, x):
            print("100% of", n, x, n > 2, (n, (x,)), cuda.blockDim, None)
            print(f"n={n}", n, sep="|", end="!\\n")

        k[1, 1](3, 0.5)
        cuda.synchronize()
    """
    result = python("main.py", files={"main.py": script})
    assert result.stdout == "100% of 3 0.500000 True (3, (0.500000,)) (1, 1, 1) None\nn=3|3!\n", result.stderr


@pytest.mark.parametrize("use", [lambda: cuda.grid(1), lambda: cuda.threadIdx.x, lambda: cuda.shared.array(1, int32)])
def test_an_intrinsic_says_that_it_needs_a_kernel(use):
    with pytest.raises(Exception, match="only be used inside a kernel"):
        use()


def test_a_function_can_be_chosen_at_run_time():
    def double(x):
        return 2 * x

    def mark(x):
        x[7] += 1

    steps = (double, math.sqrt, lambda x: x - 1, double)

    def k(out, n):
        for i in range(n):
            out[i] = steps[i](9)
        last = mark if n > 2 else lambda x: None
        last(out)
        chosen = abs
        if n > 3:
            chosen = steps[-n]
        out[4:7] = chosen(-4), chosen is double, chosen == abs

    agrees_with_python(k, 4)
    agrees_with_python(k, 2)


def test_an_f_string_quotes_a_string_when_asked_to(capfd):
    name = "it's é"

    def k(out, n):
        print(f"{name!r} {name!a} {name!s} {(n, 'b')!r} {n=}")

    run(k, 3)
    cuda.synchronize()
    assert capfd.readouterr().out == "\"it's é\" \"it's \\xe9\" it's é (3, 'b') n=3\n"
