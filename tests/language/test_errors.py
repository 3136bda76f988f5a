"""Each kernel marks the line of its error, and a part of the message, with a comment."""

import math
import random
import time

import numpy as np
import pytest

from lanewise import cuda, float32, int32

from .support import refused

TABLE = np.arange(4)
KERNELS = []


def wrong(function):
    KERNELS.append(function)
    return function


@wrong
def misspelt_variable(out):
    total = 1
    out[0] = totla + total  # noqa: F821  # error: did you mean 'total'?


@wrong
def misspelt_intrinsic(out):
    out[cuda.threadidx.x] = 1  # error: did you mean 'threadIdx'?


@wrong
def misspelt_attribute(out):
    out[0] = out.shpae[0]  # error: did you mean 'shape'?


@wrong
def misspelt_keyword(out):
    cuda.shared.array(4, dtpye=float32)  # error: did you mean 'dtype'?


@wrong
def read_before_assignment(out):
    out[0] = later  # noqa: F821  # error: 'later' is read before anything is assigned to it
    later = 1  # noqa: F841


@wrong
def cause_is_reported_and_not_its_consequence(out):
    for i in range(4):
        if i:
            out[i] = previous  # noqa: F821
        previous = out[i, i]  # noqa: F841  # error: 'out' has 1 dimension, but 2 indices were given


@wrong
def float_index(out):
    out[out.size / 2] = 1  # error: '//' keeps integers


@wrong
def array_or_number(out):
    x = out
    if out[0]:
        x = 1
    out[1] = x  # error: 'x' is int64 on one path to here and float64[::1] on another


@wrong
def whole_array_arithmetic(out):
    out[0] = out * 2  # error: cannot apply '*' to float64[::1] and int64


@wrong
def array_as_condition(out):
    if out:  # error: neither true nor false
        pass


@wrong
def bits_of_a_float(out):
    out[0] = out[1] << 1  # error: this operator needs integers


@wrong
def complex_into_real(out):
    out[0] = 1j  # error: take .real, .imag or abs()


@wrong
def returns_a_value(out):
    return out[0]  # error: a kernel cannot return a value


@wrong
def allocates(out):
    np.zeros(3)  # error: use cuda.local.array


@wrong
def waits_as_the_host_does(out):
    cuda.synchronize()  # error: cuda.syncthreads()


@wrong
def calls_a_function_of_an_extension(out):
    time.sleep(1)  # error: the function sleep cannot be called


@wrong
def grows_a_list(out):
    found = [1]
    found.append(2)  # error: use cuda.local.array


@wrong
def uses_pythons_random(out):
    out[0] = random.random()  # error: lanewise.cuda.random


@wrong
def shape_is_not_constant(out):
    cuda.shared.array(out.size, float32)  # error: for a size chosen at launch, use shape 0


@wrong
def dtype_is_not_a_type(out):
    cuda.local.array(3, 4)  # error: expects a type such as float32 as 'dtype'


@wrong
def local_array_is_too_large(out):
    cuda.local.array((1024, 1024), float32)  # error: at most 512 KiB


@wrong
def grid_of_four(out):
    cuda.grid(4)  # error: 1, 2 or 3


@wrong
def unpacks_too_few(out):
    _x, _y, _z = cuda.grid(2)  # error: cannot unpack 2 values into 3 targets


@wrong
def missing_argument(out):
    cuda.atomic.add(out, 1)  # error: it is called as cuda.atomic.add(ary, idx, val)


@wrong
def atomic_on_the_wrong_type(out):
    cuda.atomic.xor(out, 0, 1)  # error: an array of 32 or 64-bit integers


@wrong
def writes_a_captured_array(out):
    TABLE[0] = 1  # error: cannot write to 'TABLE', which is constant


@wrong
def may_write_a_captured_array(out):
    either = TABLE if out[0] else out.view(np.int64)
    either[0] = 1  # error: cannot write to 'either', as it may be 'TABLE', which is constant


@wrong
def may_update_a_constant_array_in_a_function(out):
    def count(counts):
        cuda.atomic.add(counts, 0, 1)  # error: which is constant

    count(cuda.const.array_like(TABLE)[1:] if out[0] else out.view(np.int64))


@wrong
def changes_a_list(out):
    values = [1, 2]
    values[0] = 3  # error: use cuda.local.array


@wrong
def tuple_index_out_of_range(out):
    out[0] = out.shape[1]  # error: out of range for a tuple of 1 item


@wrong
def assigns_a_global(out):
    global TABLE  # noqa: PLW0603
    TABLE = out  # error: globals are constants in a kernel


@wrong
def comprehension(out):
    out[0] = sum(x for x in out)  # error: a generator expression is not supported


@wrong
def catches(out):
    try:  # noqa: SIM105  # error: try is not supported
        out[0] = 1
    except IndexError:
        pass


@wrong
def huge_integer(out):
    out[0] = 10**30  # error: does not fit in 64 bits


@wrong
def message_is_not_constant(out):
    raise ValueError(out[0])  # error: must be known when the kernel compiles


@wrong
def launches(out):
    launches[1, 1](out)  # error: a kernel cannot launch another kernel


@wrong
def returns_two_kinds(out):
    def f(x):
        if x:
            return 1
        return 1, 2  # error: but 'f' also returns int64

    f(out[0])


@wrong
def recursion_without_an_end(out):
    def f(x):
        return f(x)  # error: cannot tell what this recursive call of 'f' returns

    f(1)


@wrong
def recursion_with_ever_new_types(out):
    def f(x):
        return f((x,))  # error: calls nest more than 100 deep

    f(1)


@wrong
def barrier_under_recursion(out):
    def wait():
        cuda.syncthreads()  # error: a barrier cannot be reached from the recursive function 'f'

    def f(n):
        wait()
        if n:
            f(n - 1)

    f(3)


@wrong
def local_array_in_recursion(out):
    def f(n):
        a = cuda.local.array(1, int32)  # error: the recursive function 'f' cannot declare a local array
        a[0] = n
        return f(n - 1) + a[0] if n else 0

    f(3)


@wrong
def barrier_without_parentheses(out):
    cuda.syncthreads  # noqa: B018  # error: cuda.syncthreads is named here but not called


@wrong
def method_without_parentheses(out):
    cuda.cg.this_grid().sync  # noqa: B018  # error: a method is named here but not called


@wrong
def device_function_without_parentheses(out):
    wrong  # noqa: B018  # error: the function wrong is named here but not called


@wrong
def condition_without_parentheses(out):
    if cuda.activemask:  # error: so this is always true
        out[0] = 1


@wrong
def linked_list(out):
    head = None
    for x in out:  # error: the type of 'head' never settles
        head = x, head


@wrong
def linked_list_by_recursion(out):
    def chain(n):
        if n == 0:
            return None
        return n, chain(n - 1)  # error: the type of what 'chain' returns never settles

    chain(3)


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.__name__)
def test_an_error_names_its_line_and_its_cause(kernel):
    refused(kernel)


def test_a_call_must_fit_a_declared_signature():
    @cuda.jit("float32(float32[:])", device=True)
    def first(a):
        return a[0]

    def k(out):
        first(out)  # error: first() is declared for (float32[:],), but is called with (float64[::1],)

    refused(k)


def test_the_whole_message_shows_the_source_and_the_calls_that_led_there():
    def norm(v):
        return math.sqrt(v)  # error: expects a number

    def k(out):
        out[0] = norm(out)

    line = norm.__code__.co_firstlineno + 1
    assert refused(k, marked=norm).replace(__file__, "FILE").splitlines() == [
        "error: math.sqrt() expects a number as 'x'",
        f"  --> FILE:{line} in norm",
        f"{line} |         return math.sqrt(v)",
        "    |                          ^ this is float64[::1]",
        f"note: called from FILE:{line + 3} in k",
        f"{line + 3} |         out[0] = norm(out)",
        "    |                  ^^^^^^^^^",
        "help: a kernel computes on single elements: index the array, or loop over it",
    ]
