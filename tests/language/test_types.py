import pickle

import numpy as np
import pytest

import lanewise as lw
from lanewise import boolean, cuda, float32, int32, int64, types, uint8, void


def test_a_type_is_a_numpy_dtype_and_a_cast():
    assert np.zeros(2, float32).dtype == np.float32
    assert np.dtype(boolean) == np.bool_
    assert type(float32(0.1)) is np.float32
    assert (uint8(-1), int32(2.9)) == (255, 2)


def test_indexing_a_type_gives_an_array_of_that_layout():
    layouts = [(each.ndim, each.layout) for each in (float32[:], float32[::1], float32[:, ::1], float32[::1, :])]
    assert layouts == [(1, "A"), (1, "C"), (2, "C"), (2, "F")]


def test_every_way_to_write_a_signature_means_the_same():
    expected = void(float32[:, ::1], int64)
    assert types.as_signature("void(f4[:, ::1], intp)") == expected
    assert types.as_signature("none(Array(float32, 2, 'C'), i8)") == expected
    assert types.as_signature("(float32[:, ::1], int64)").args == expected.args
    assert types.as_signature((float32[:, ::1], int64)).return_type is None
    assert types.as_signature("int32").args == (int32,)


def test_types_survive_pickling():
    assert pickle.loads(pickle.dumps(void(float32[:], int32))) == void(float32[:], int32)  # noqa: S301


def test_typeof_describes_arguments():
    assert types.typeof((1, np.zeros((2, 2), np.float32).T)) == types.Tuple([int64, float32[::1, :]])


@pytest.mark.parametrize(
    ("signature", "message"),
    [
        ("void(flaot32[:])", "'flaot32' in the signature"),
        ("void(float32[:]", "cannot read the signature"),
        ("void(float32[3])", "each axis of an array type is : or ::1"),
        ((3,), "a signature needs types"),
    ],
)
def test_a_bad_signature_names_its_fault(signature, message):
    def k(out):
        pass

    with pytest.raises(lw.Error, match=message):
        cuda.jit(signature)(k)[1, 1](np.zeros(1))


@pytest.mark.parametrize(
    "text",
    [
        "void(Array(f4, 2.0, 'C'))",
        "void(UniTuple(f4, 99999999999))",
        "void(UniTuple(UniTuple(UniTuple(f4, 4000), 4000), 4000))",
        "void(UniTuple(f4, 9**9**9))",
        "int32(int32)",
    ],
)
def test_a_signature_that_no_kernel_can_have_is_an_error_of_ours(text):
    with pytest.raises(lw.Error):
        cuda.jit(text)(lambda a: None)
