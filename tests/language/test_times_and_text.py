"""Dates, durations and text of a fixed length, against NumPy."""

import operator

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, types

from .support import refused, run

NAT = np.iinfo(np.int64).min
COUNTS = np.int64([0, 1, -1, 7, -13, 59, 365, -366, 11016, -719469, 146097, NAT])
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def assert_as_numpy(function, a, b):
    @cuda.jit
    def table(out, a, b):
        i, j = cuda.grid(2)
        result = function(a[i], b[j])
        out[i, j] = result
        assert type(result) == out.dtype

    expected = function(a[:, None], b[None, :])
    out = np.zeros_like(expected)
    table[(1, 1), out.shape](out, a, b)
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize(
    ("function", "first", "second"),
    [
        (operator.sub, "M8[D]", "M8[s]"),
        (operator.sub, "M8[M]", "M8[D]"),
        (operator.add, "m8[h]", "M8[Y]"),
        (operator.sub, "M8[Y]", "m8[M]"),
        (operator.add, "M8[W]", "i8"),
        (operator.truediv, "m8[m]", "m8[ms]"),
        (operator.floordiv, "m8[W]", "m8[D]"),
        (operator.mod, "m8[D]", "m8[D]"),
        (operator.floordiv, "m8[s]", "i8"),
        (operator.mul, "f8", "m8[us]"),
        (operator.le, "M8[M]", "M8[D]"),
        (operator.ne, "m8[s]", "m8[m]"),
        (np.minimum, "M8[D]", "M8[h]"),
        (np.fmax, "m8[D]", "m8[D]"),
    ],
)
def test_times_compute_as_in_numpy(function, first, second):
    a, b = (
        COUNTS[:-1] / 4 if dtype == "f8" else COUNTS[:-1] if dtype == "i8" else COUNTS.view(dtype)
        for dtype in (first, second)
    )
    assert_as_numpy(function, a, b)


@pytest.mark.parametrize(("given", "wanted"), [("D", "M"), ("s", "Y"), ("M", "h"), ("Y", "W"), ("h", "D")])
def test_a_stored_date_takes_the_unit_of_its_array(given, wanted, also_on_opencl):
    @cuda.jit
    def copy(out, a):
        out[:] = a

    dates = np.append(np.arange(-200_000, 200_000, 7), NAT).view(f"M8[{given}]")
    out = np.zeros(len(dates), f"M8[{wanted}]")
    copy[1, 1](out, dates)
    np.testing.assert_array_equal(out, dates.astype(out.dtype))


EPOCH = np.datetime64("2000-01-01")


def test_times_are_arguments_constants_and_fields():
    def k(out, events, late):
        events[0].at = max(events[0].at, EPOCH) + np.timedelta64(2, "h")
        out[0] = abs(EPOCH - late)
        out[1] = np.isnat(events[1].at) and np.isnat(np.datetime64("NaT")) and isinstance(late, np.datetime64)
        out[2] = (-events[0].length).view(np.int64)

    events = np.array([("1999-05-05", 5), ("NaT", 0)], [("at", "M8[m]"), ("length", "m8[s]")])
    assert run(k, events, np.datetime64("2000-03"), size=3, dtype=np.int64).tolist() == [60, 1, -5]
    assert events["at"][0] == np.datetime64("2000-01-01T02:00")


def test_what_numpy_refuses_of_times_is_refused():
    def add(out, a):
        a[0] = a[0] + a[1]  # error: cannot apply '+' to datetime64[D] and datetime64[D]

    def months(out, a):
        a[0] += np.timedelta64(1, "M")  # error: cannot apply '+' to datetime64[D] and timedelta64[M]

    for function in add, months:
        refused(function, np.zeros(2, "M8[D]"))
    with pytest.raises(lw.LaunchError, match="unit of time is a multiple"):
        run(add, np.zeros(2, "M8[25s]"))


def test_a_ufunc_takes_and_gives_times():
    day = types.NPDatetime("D")
    length = cuda.vectorize([(day, day)])(lambda start, end: end - start)
    dates = np.arange("2005-02", "2005-03", dtype="M8[D]")
    np.testing.assert_array_equal(length(cuda.to_device(dates), dates[3]).copy_to_host(), dates[3] - dates, strict=True)


WORDS = np.array(["", "a", "ab", "a\0b", "abc", "é𝄞", "b"])


@pytest.mark.parametrize("function", [operator.eq, operator.lt])
def test_text_compares_as_in_numpy(function):
    assert_as_numpy(function, WORDS, WORDS.astype("U40"))
    assert_as_numpy(function, np.char.encode(WORDS), np.char.encode(WORDS[:3]))


def test_text_is_a_value_that_is_padded_or_cut_when_stored(also_on_opencl):
    def k(out, words, rows):
        words[1], words[4] = words[4], words[1]
        words[0] = "ü𝄞xyz" if words[2] == "ab" else "no"
        rows[0].name, rows[1].name = b"\xffz", rows[0].name
        for i, word in enumerate(words):
            out[i] = len(word)

    words, rows = WORDS.copy(), np.array([(1, b"abcd"), (2, b"")], [("n", "u1"), ("name", "S4")])
    assert run(k, words, rows, size=7).tolist() == [3, 3, 2, 3, 1, 2, 1]
    assert (words[[0, 1, 4]].tolist(), rows.tolist()) == (["ü𝄞x", "abc", "a"], [(1, b"\xffz"), (2, b"abcd")])
    assert cuda.to_device(words)[0] == "ü𝄞x"


def test_strings_and_bytes_do_not_mix():
    def k(out, words):
        words[0] = b"a"  # error: cannot convert S1 to U3

    refused(k, WORDS)
