"""Lanes that read close together take their elements from a window of the array, and no others notice."""

import re

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda

pytestmark = pytest.mark.cpu

# Still, slow, at a window's limit for each size, past it, and backwards.
SLOPES = [0, 0.3, 1, 2.06, 2.14, 2.2, 4.2, 8.4, 8.5, 9, -0.7, -2.06]


@pytest.fixture(autouse=True, params=[("always", "width=32"), ("never", "width=16"), ("always", "width=8", "avx2")])
def schedule(request, monkeypatch):
    for name, value in zip(("LANEWISE_TAILOR", "LANEWISE_SCHEDULE", "LANEWISE_CPU_ISA"), request.param):
        monkeypatch.setenv(name, value)


def resampler(taps):
    @cuda.jit
    def resample(signal, line, out):
        i = cuda.grid(1)
        if i % 19 != 0:
            at = int(line[0] + line[1] * i)
            total = 0.0
            for tap in range(taps):
                total = 256 * total + signal[at + tap]
            out[i] = total

    return resample


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.float64])
@pytest.mark.parametrize("taps", [1, 2, 4])
def test_every_slope_gives_the_elements_that_were_asked_for(dtype, taps):
    kernel, threads = resampler(taps), np.arange(128)
    signal = np.random.default_rng(0).integers(0, 256, 1201).astype(dtype)[1:]
    for slope in SLOPES:
        reach = abs(slope) * 127
        for lowest in (0, 3.5, len(signal) - taps - reach, -reach / 2):
            start = lowest + (reach if slope < 0 else 0)
            places, out = (start + slope * threads + 0.001).astype(int), np.zeros(128)
            kernel[1, 128](signal, np.array([start + 0.001, slope]), out)
            expected = sum(signal[places + tap] * np.float64(256) ** (taps - 1 - tap) for tap in range(taps))
            np.testing.assert_array_equal(out, np.where(threads % 19, expected, 0), f"{slope=}, {start=}")


def test_a_lane_just_past_the_end_strays():
    with pytest.raises(lw.DeviceError, match=r"(?s)out of the bounds of `signal`.*thread \(126, "):
        resampler(1)[1, 128](np.zeros(1000, np.float32), np.array([937, 0.5]), np.zeros(128))


def test_only_indices_that_follow_the_position_get_a_window():
    @cuda.jit
    def pick(signal, places, out):
        out[cuda.grid(1)] = signal[int(places[cuda.grid(1)])]

    arguments = np.zeros(1000, np.float32), np.zeros(128), np.zeros(128)
    near, far = (kernel.source("llvm", *arguments, blocks=1, threads=128) for kernel in (resampler(1), pick))
    if '"prefer-vector-width"="128"' in near:
        pytest.skip("needs AVX2")
    assert re.search("vpermi2var|permd", near)
    assert not re.search("vpermi2var|permd", far)
