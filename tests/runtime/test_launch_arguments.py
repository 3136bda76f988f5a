import collections
import enum

import numpy as np
import pytest
from runtime_kernels import add_one, store

import lanewise as lw
from lanewise import cuda, float32, int32, void

NUMBERS = [
    *(True, np.True_, -5, 2**63, 0.1, 1 - 2j),
    *(np.int8(-3), np.int16(-300), np.int32(-(2**31)), np.int64(-(2**63)), np.longlong(7)),
    *(np.uint8(200), np.uint16(60000), np.uint32(2**32 - 1), np.uint64(2**64 - 1)),
    *(np.float16(1.5), np.float32(0.1), np.float64(0.1), np.complex64(1 + 2j), np.complex128(3 - 4j)),
]


@pytest.mark.parametrize("number", NUMBERS, ids=repr)
def test_a_number_arrives_with_its_value(number):
    out = np.zeros(1, np.asarray(number).dtype)
    store[1, 1](out, number)
    assert out[0] == number


def test_an_enum_member_arrives_as_its_value():
    out = np.zeros(1)
    store[1, 1](out, enum.Enum("Colour", {"RED": 4}).RED)
    assert out[0] == 4


def test_tuples_nest_and_keep_their_field_names():
    @cuda.jit
    def unpack(out, pair, point, nothing):
        (array, scale), offset = pair
        out[0] = array[1] * scale + offset + point.y

    out = np.zeros(1)
    unpack[1, 1](out, ((np.arange(3.0), 10), 0.5), collections.namedtuple("Point", "x y")(1, 200), None)
    assert out[0] == 210.5


def test_defaults_fill_in_missing_arguments():
    @cuda.jit
    def scaled(out, factor=3):
        out[0] *= factor

    out = np.ones(1)
    scaled[1, 1](out)
    scaled[1, 1](out, 5)
    assert out[0] == 15


def test_a_record_is_passed_by_reference():
    @cuda.jit
    def bump(record):
        record.count += 2

    records = np.zeros(3, [("flag", np.uint8), ("count", np.int32)])
    bump[1, 1](records[1])
    assert records["count"].tolist() == [0, 2, 0]


@pytest.mark.parametrize(
    ("declared", "given", "expected"),
    [
        ("float32", 0.1, np.float32(0.1)),
        ("float32", 2**24 + 1, 2**24),
        ("float64", np.float16(-0.333), np.float16(-0.333)),
        ("float16", 0.1, np.float16(0.1)),
        ("float16", 3e-7, np.float16(3e-7)),
        ("float16", 0, 0),
        ("float16", -np.inf, -np.inf),
        ("int32", -2.0, -2),
        ("int8", -128, -128),
        ("uint64", 2**63, 2**63),
        ("int64", True, 1),
        ("boolean", 256, 1),
        ("complex64", 2, 2),
        ("complex128", np.complex64(1 + 2j), 1 + 2j),
    ],
)
def test_a_signature_converts_numbers(declared, given, expected):
    out = np.zeros(1, np.complex128)
    cuda.jit(f"void(complex128[:], {declared})")(store.py_func)[1, 1](out, given)
    assert out[0] == complex(expected)


@pytest.mark.parametrize(
    ("declared", "given"),
    [
        ("int32", 2**40 + 5),
        ("int8", 128),
        ("uint8", -1),
        ("int64", 2**63),
        ("int32", -2.9),
        ("int64", np.nan),
        ("uint64", 2.0**64),
        ("float16", 70000),
        ("complex64", 1e300j),
        ("UniTuple(int16, 2)", (1, np.int32(40000))),
    ],
)
def test_a_number_that_does_not_fit_its_parameter_is_refused(declared, given):
    kernel = cuda.jit(f"void(UniTuple(int64, 2), {declared})")(lambda pair, number: None)
    with pytest.raises(lw.LaunchError, match=r"argument `number` of kernel .*: \S+ does not fit in"):
        kernel[1, 1]((1, 2), given)


def test_the_signature_that_needs_the_least_conversion_is_chosen():
    kernel = cuda.jit(["void(float64[:], int32)", "void(float64[:], float32)"])(store.py_func)
    out = np.zeros(1)
    kernel[1, 1](out, 2.5)
    assert out[0] == 2.5
    kernel[1, 1](out, 2**24 + 1)
    assert out[0] == 2**24 + 1


@pytest.mark.parametrize("array", [np.zeros(4), np.zeros(8, np.float32)[::2], np.zeros((2, 2), np.float32)])
def test_a_signature_refuses_other_arrays(array):
    with pytest.raises(lw.LaunchError, match=r"No matching definition.*declared for \(float32\[::1\], int32\)"):
        cuda.jit(void(float32[::1], int32))(store.py_func)[1, 1](array, 1)


def test_a_kernel_with_a_signature_is_typed_when_it_is_defined():
    with pytest.raises(lw.CompileError) as caught:

        @cuda.jit("void(float32)")
        def subscripts_a_number(x):
            x[0] = 1

    assert caught.value.file == __file__
    with pytest.raises(TypeError, match="void return type"):
        cuda.jit("int32(float32[:])")(add_one.py_func)


def test_a_captured_device_array_is_captured_by_reference():
    table = cuda.to_device(np.arange(4))

    @cuda.jit
    def look_up(out):
        out[0] = table[2]
        table[0] += 5

    out = np.zeros(1)
    look_up[1, 1](out)
    table[2] = 40
    look_up[1, 1](out)
    assert (out[0], table[0]) == (40, 10)


def test_captured_numbers_freeze_when_the_kernel_is_typed():
    value = 1

    @cuda.jit
    def frozen(out):
        out[0] = value

    out = np.zeros(1)
    frozen[1, 1](out)
    value = 2
    frozen[1, 2](out)
    assert out[0] == 1


def test_forall_covers_every_task():
    a = np.zeros(1000)
    add_one.forall(1000)(a)
    add_one.forall(1000, 7)(a)
    add_one.forall(0)(a)
    assert (a == 2).all()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"fast_math": True}, TypeError, "no option 'fast_math'"),
        ({"link": ["a.ptx"]}, lw.Error, "a.ptx cannot be linked"),
        ({"max_registers": 0}, ValueError, "positive integers"),
    ],
)
def test_a_bad_option_is_named(options, error, message):
    with pytest.raises(error, match=message):
        cuda.jit(**options)


@pytest.mark.parametrize(
    ("form", "text"),
    [("ir", "kernel add_one"), ("cuda", "__global__"), ("ptx", ".entry"), ("llvm", "define"), ("asm", ".text")],
)
def test_the_source_is_shown_without_running_anything(form, text):
    a = np.zeros(4)
    assert text in add_one.source(form, a)
    assert not a.any()


def test_an_unknown_source_format_lists_the_known_ones():
    with pytest.raises(lw.Error, match="expected one of ir, cuda, ptx"):
        add_one.source("fortran", np.zeros(1))
