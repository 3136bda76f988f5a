"""The maths functions that the CPU back end inlines, against the C library's in higher precision."""

import math

import numpy as np
import pytest

from lanewise import cuda

pytestmark = pytest.mark.cpu

REFERENCES = {
    math.exp: np.exp,
    math.log: np.log,
    math.tanh: np.tanh,
    math.sin: np.sin,
    math.cos: np.cos,
    math.erf: lambda x: np.array([math.erf(value) for value in x], x.dtype),
}


def arguments(dtype):
    """Every magnitude, the ranges where the functions are most used, and the edges."""
    rng = np.random.default_rng(0)
    limits = np.finfo(dtype)
    edges = np.array([0, 1, np.inf, np.nan, limits.max, limits.tiny, limits.smallest_subnormal, np.log(limits.max)])
    any_bits = rng.integers(0, 256, 20_000 * limits.bits // 8, np.uint8).view(dtype)
    usual = [rng.uniform(-scale, scale, 20_000) for scale in (1, 5, 110, 750, 1e5)]
    near_zeros = np.arange(1, 2000) * (np.pi / 2)
    return np.concatenate([any_bits, np.concatenate([edges, -edges, near_zeros, *usual]).astype(dtype)])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("function", REFERENCES, ids=lambda function: function.__name__)
def test_results_are_within_four_units_in_the_last_place(function, dtype):
    @cuda.jit
    def apply(x, out):
        i = cuda.grid(1)
        if i < x.size:
            out[i] = function(x[i])

    with np.errstate(all="ignore"):
        x = arguments(dtype)
        out = np.empty_like(x)
        apply.forall(x.size)(x, out)
        exact = REFERENCES[function](x.astype(np.longdouble))
        rounded = exact.astype(dtype)
        special = ~np.isfinite(rounded) | (exact == 0)
        errors = np.abs(out - exact) / np.spacing(np.abs(rounded))
    np.testing.assert_array_equal(out[special], rounded[special])
    np.testing.assert_array_equal(np.signbit(out[exact == 0]), np.signbit(rounded[exact == 0]))
    assert errors[~special].max() < 4
