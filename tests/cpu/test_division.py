"""Integer division is exact on each of its paths, which go through floats for vectors."""

import numpy as np
import pytest

from lanewise import cuda

pytestmark = pytest.mark.cpu

RNG = np.random.default_rng(0)
GANGS = [("avx512", 16), ("avx2", 8), ("sse2", 4), ("avx2", 1)]


def operands(dtype):
    """Runs of 32 with the same numbers of bits, where many dividends are next to a multiple of their divisor."""
    limits, pairs = np.iinfo(dtype), []
    for x_bits in range(1, limits.bits + 1):
        for y_bits in {0, 1, 2, max(x_bits - 51, 1), max(x_bits - 50, 1), max(x_bits - 49, 1), x_bits // 2, x_bits}:
            signs = RNG.choice([1, -1 if limits.min else 1], (32, 2)) if x_bits % 2 else np.ones((32, 2), int)
            for k, (x_sign, y_sign) in enumerate(signs.tolist()):
                x, y = (int.from_bytes(RNG.bytes(8), "little") >> 64 - bits for bits in (x_bits, y_bits))
                if k % 4 and y:
                    x += k % 4 - 2 - x % y
                pairs.append([min(max(value, limits.min), limits.max) for value in (x * x_sign, y * y_sign)])
    return np.array(pairs, dtype).T.copy()


def divide(x, y, out):
    i = cuda.grid(1)
    a, b = x[i], y[i]
    out[0, i], out[1, i] = a // b, a % b
    out[2, i], out[3, i] = a // x.dtype.type(1_000_003), a % x.dtype.type(1_000_003)
    a, b = a >> x.dtype.type(1) if a > 0 else x.dtype.type(0), max(y[i // 32 * 32], x.dtype.type(0))
    out[4, i], out[5, i] = a // b, a % b


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.int64, np.uint64])
@pytest.mark.parametrize(("isa", "width"), GANGS)
def test_quotients_and_remainders_are_pythons(monkeypatch, dtype, isa, width):
    monkeypatch.setenv("LANEWISE_CPU_ISA", isa)
    monkeypatch.setenv("LANEWISE_SCHEDULE", f"width={width}")
    x, y = operands(dtype)
    out = np.zeros((6, len(x)), dtype)
    cuda.jit(divide)[len(x) // 32, 32](x, y, out)
    halves, common = np.maximum(x, 0) // 2, np.maximum(y[::32].repeat(32), 0)
    with np.errstate(divide="ignore"):
        expected = [*np.divmod(x, y), *np.divmod(x, 1_000_003), *np.divmod(halves, common)]
    np.testing.assert_array_equal(out, expected)


def test_a_modular_product_is_not_divided_lane_by_lane(monkeypatch):
    @cuda.jit
    def multiply(a, m, out):
        i = cuda.grid(1)
        out[i] = a[i] * a[i] % m[i]

    monkeypatch.setenv("LANEWISE_SCHEDULE", "width=8")
    a = np.ones(64, np.int32)
    assert "fdiv <8 x double>" in multiply.source("llvm", a, a, a.copy(), blocks=1, threads=64)
