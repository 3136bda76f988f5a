"""Stores a few elements apart write their own elements, and no others."""

import numpy as np
import pytest

from lanewise import cuda

pytestmark = pytest.mark.cpu


def paint(kinds, pixels, channel):
    i = cuda.grid(1)
    if i < len(kinds):
        channel[i, 1] = i
        if kinds[i] == 1:
            for k in range(pixels.shape[1]):
                pixels[i, k] = i + k
        elif kinds[i] == 2:
            pixels[i, 0], pixels[i, 1] = 7, kinds[i] + i


@pytest.mark.parametrize("width", [8, 32])
@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32, np.int64])
@pytest.mark.parametrize("channels", [2, 3, 4])
def test_each_lane_writes_its_own_elements(monkeypatch, width, dtype, channels):
    monkeypatch.setenv("LANEWISE_SCHEDULE", f"width={width}")
    monkeypatch.setenv("LANEWISE_TAILOR", "always")
    kinds, threads = np.random.default_rng(0).integers(0, 3, 150), np.arange(150)
    kinds[32:64] = 1
    room = np.full((2, 200, channels), 99, dtype)
    expected = room.copy()
    kernel, arguments = cuda.jit(paint), (kinds, room[0, :150], room[1, :150])
    kernel[3, 64](*arguments)
    expected[1, :150, 1] = threads
    expected[0, threads[kinds == 1]] = threads[kinds == 1, None] + np.arange(channels)
    expected[0, threads[kinds == 2], 0], expected[0, threads[kinds == 2], 1] = 7, threads[kinds == 2] + 2
    np.testing.assert_array_equal(room, expected)
    text = kernel.source("llvm", *arguments, blocks=3, threads=64)
    assert ("pdep" in text) == ('"prefer-vector-width"="512"' in text)
