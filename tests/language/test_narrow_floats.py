"""bfloat16 and the 8-bit floats, against ml_dtypes and exact fractions."""

import math
import operator
import pickle
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import lanewise as lw
from lanewise import bfloat16, cuda, float32
from lanewise.cuda import bf16, fp8

from .support import run

BF16 = ml_dtypes.bfloat16
ALL_BFLOAT16 = np.arange(1 << 16, dtype=np.uint16).view(BF16)
FLOAT8 = [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, ml_dtypes.float8_e8m0fnu]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def mapped(function, dtype, *arrays):
    @cuda.jit
    def each(out, a, b, c):
        i = cuda.grid(1)
        if i < len(out):
            out[i] = function(a[i], b[i], c[i])

    out = np.zeros(len(arrays[0]), dtype)
    each.forall(len(out))(out, *(arrays * 3)[:3])
    return out


def converted(array, dtype):
    return mapped(lambda a, b, c: a, dtype, array)


def assert_same(actual, expected):
    actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(np.signbit(actual) & (actual == 0), np.signbit(expected) & (expected == 0))


def nearest_bfloat16(exact):
    step = Fraction(2) ** max(math.frexp(exact)[1] - 8, -133)
    return float(round(exact / step) * step)


@pytest.mark.parametrize("dtype", [BF16, *FLOAT8])
def test_every_value_is_read_and_written_back(dtype, also_on_opencl):
    values = ALL_BFLOAT16 if dtype is BF16 else np.arange(256, dtype=np.uint8).view(dtype)
    assert_same(converted(values, np.float32), values)
    assert_same(converted(values, dtype), values)


def test_a_float32_is_rounded_to_the_nearest_bfloat16(also_on_opencl):
    bits = ALL_BFLOAT16.astype(np.float32).view(np.uint32)
    values = (bits[:, None] + np.uint32([0, 0x7FFF, 0x8000, 0x8001])).ravel().view(np.float32)
    assert_same(converted(values, BF16), values.astype(BF16))


@pytest.mark.parametrize("dtype", FLOAT8[:2])
def test_an_8_bit_float_is_the_nearest_and_saturates(dtype, also_on_opencl):
    values, limit = ALL_BFLOAT16.astype(np.float32), float(ml_dtypes.finfo(dtype).max)
    assert_same(converted(values, dtype), values.clip(-limit, limit).astype(dtype))


def test_e8m0_rounds_the_magnitude_up_as_cuda_does():
    values = np.float32([0, 1, 1.25, -3, 2**-127, 6e-39, 1.2e-38, 2e38, np.inf, np.nan])
    assert converted(values, FLOAT8[2]).view(np.uint8).tolist() == [0, 127, 128, 129, 0, 1, 2, 254, 254, 255]


def test_wide_numbers_are_rounded_only_once(also_on_opencl):
    reals = np.array([1 + 2**-8 + 2**-40, -(1 + 3 * 2**-8 - 2**-40), 2**-134 + 2**-180, 3.3])
    assert converted(reals, BF16).tolist() == [nearest_bfloat16(Fraction(each)) for each in reals]
    for whole in (np.int64([2**62 + 2**54 + 1, -(2**62) - 2**54 - 1, 789]), np.int32([2**30 + 2**22 + 1, -257])):
        assert converted(whole, BF16).tolist() == [nearest_bfloat16(Fraction(int(each))) for each in whole]


@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.truediv])
def test_arithmetic_on_two_bfloat16s_is_rounded_to_one(operation):
    other = np.random.default_rng(0).permutation(ALL_BFLOAT16)
    assert_same(
        mapped(lambda a, b, c: operation(a, b), np.float32, ALL_BFLOAT16, other), operation(ALL_BFLOAT16, other)
    )


def test_a_fused_product_is_rounded_once():
    a, b, c = (
        np.array(each, BF16) for each in ([17, 17, 17, 3], [17, 17, -17, 5], [2**-100, -(2**-100), -(2**-100), 1])
    )
    assert mapped(bf16.hfma, np.float32, a, b, c).tolist() == [290, 288, -290, 16]


def test_directed_conversions_go_their_way():
    def k(out, x):
        out[0], out[1] = bf16.int32_to_bfloat16_rd(x), bf16.int32_to_bfloat16_ru(x)
        out[2], out[3] = bf16.float32_to_bfloat16_rz(x), bf16.bfloat16_to_int8_rz(bfloat16(x))
        out[4] = fp8.cvt_float_to_fp8(x, fp8.saturation_t.NOSAT, fp8.fp8_interpretation_t.E4M3)

    assert run(k, -789, size=5).tolist() == [-792, -788, -788, -128, 0xFF]


def test_a_bfloat16_keeps_its_type_only_among_its_like():
    def k(out, a, scale):
        x = a[0]
        kept = -x, x * scale, abs(x), math.sqrt(x), max(x, scale), x + np.int8(1), cuda.shfl_sync(1, x, 0)
        for i, each in enumerate(kept):
            out[i] = isinstance(each, bfloat16)
        out[7] = isinstance(x * float32(2), float32) and isinstance(x * 2, np.float64) and a.dtype == bfloat16
        out[8] = x.view(np.uint16) == 0x4000 and a.sum() == 6 and scale == 1.5 and BF16(x) == CAPTURED[1]

    assert run(k, np.full(3, 2, BF16), BF16(1.5), size=9).tolist() == [1] * 9


CAPTURED = np.array([1, 2], BF16)


def test_shared_arrays_records_and_slices_hold_them():
    def k(out, rows):
        tile = cuda.shared.array(4, bfloat16)
        tile[:] = rows["w"]
        tile[1:] = tile[:-1]
        rows[0].w = tile[3] * tile[3]
        out[:] = tile

    rows = np.array([(1, 1), (2, 2), (3, 3), (4, 4)], [("n", np.uint8), ("w", BF16)])
    assert run(k, rows, size=4).tolist() == [1, 1, 2, 3]
    assert rows[0].tolist() == (1, 9)


def test_device_arrays_signatures_and_files_keep_the_type(tmp_path):
    @cuda.jit("void(bfloat16[::1], bfloat16)")
    def scale(a, by):
        a[cuda.grid(1)] *= by

    a = pickle.loads(pickle.dumps(cuda.to_device(np.array([1, 2], BF16))))
    lw.save_kernels(tmp_path / "scale.lwk", [scale])
    for kernel in scale, pickle.loads(pickle.dumps(scale)), lw.load_kernels(tmp_path / "scale.lwk")["scale"]:
        kernel[1, 2](a, BF16(2))
    assert (a.dtype, a[1], scale.signatures[0][1]) == (BF16, 16, bfloat16)
    with pytest.raises(lw.LaunchError, match=r"uint16\[::1\].*declared for \(bfloat16\[::1\], bfloat16\)"):
        scale[1, 2](a.view(np.uint16), BF16(2))


def test_dlpack_carries_them_both_ways():
    class Foreign:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    for dtype in BF16, *FLOAT8:
        assert cuda.as_cuda_array(Foreign(cuda.to_device(np.ones(2, dtype)))).dtype == dtype
