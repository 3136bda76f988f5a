"""Atomic sums whose results are dropped are made in batches, and none is lost."""

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda

pytestmark = pytest.mark.cpu

RNG = np.random.default_rng(0)


def scatter(places, terms, out):
    i = cuda.grid(1)
    if i < len(places) and terms[i] != 3:
        cuda.atomic.add(out, places[i], terms[i])
        cuda.atomic.sub(out, -1, terms[i])


def expected_of(places, terms, size):
    kept = np.where(terms != 3, terms, 0).astype(np.int64)
    expected = np.bincount(places, kept, size).astype(np.int64)
    expected[-1] -= kept.sum()
    return expected.astype(terms.dtype)


@pytest.mark.parametrize("dtype", [np.int32, np.uint64, np.float32, np.float64])
@pytest.mark.parametrize("schedule", ["width=1", "width=8", "width=32"])
def test_every_term_arrives(monkeypatch, dtype, schedule):
    monkeypatch.setenv("LANEWISE_SCHEDULE", schedule)
    kernel = cuda.jit(scatter)
    for size in (5, 3000, 100_000):
        places, terms = RNG.integers(0, size, 300_001), RNG.integers(0, 40, 300_001).astype(dtype)
        for out in (np.zeros(size, dtype), cuda.to_device(np.zeros(size, dtype))):
            kernel.forall(len(places))(places, terms, out)
            result = out if isinstance(out, np.ndarray) else out.copy_to_host()
            np.testing.assert_array_equal(result, expected_of(places, terms, size))


def test_a_thread_s_terms_are_rounded_one_by_one_and_in_order():
    @cuda.jit
    def add_all(terms, out):
        for k in range(len(terms)):
            cuda.atomic.add(out, (k % 7, 0), terms[k])

    terms = (RNG.normal(size=7000) * 10.0 ** RNG.integers(0, 8, 7000)).astype(np.float32)
    out = cuda.to_device(np.zeros((7, 100), np.float32))
    add_all[1, 1](terms, out)
    np.testing.assert_array_equal(out.copy_to_host()[:, 0], np.cumsum(terms.reshape(-1, 7), axis=0)[-1])


def test_launches_on_other_streams_may_update_the_same_elements():
    @cuda.jit
    def count(out):
        cuda.atomic.add(out, cuda.grid(1) % 2, 1)

    @cuda.jit
    def count_and_look(out, seen):
        seen[cuda.grid(1)] = cuda.atomic.add(out, cuda.grid(1) % 2, 1)

    out, seen = cuda.to_device(np.zeros(2)), cuda.device_array(50 * 128)
    streams = [cuda.stream() for _ in range(3)]
    for _ in range(100):
        count[1000, 128, streams[0]](out)
        count[300, 128, streams[1]](out)
        count_and_look[50, 128, streams[2]](out, seen)
    cuda.synchronize()
    assert out.copy_to_host().tolist() == [100 * 1350 * 64] * 2


def test_terms_for_places_outside_the_array_are_reported_and_the_rest_arrive():
    places, terms = np.arange(1000) % 101, np.ones(1000, np.float32)
    out = cuda.to_device(np.zeros(100, np.float32))
    with pytest.raises(lw.DeviceError, match="out of the bounds"):
        cuda.jit(scatter).forall(1000)(places, terms, out)
    np.testing.assert_array_equal(out.copy_to_host()[:-1], np.bincount(places)[:99])


def test_only_an_array_that_is_never_read_is_logged():
    def reads(places, terms, out):
        cuda.atomic.add(out, places[cuda.grid(1)], out[0])

    arguments = np.zeros(64, np.int64), np.zeros(64), np.zeros(64)
    logged, locked = (cuda.jit(each).source("llvm", *arguments, blocks=1, threads=64) for each in (scatter, reads))
    assert "replay_sums" in logged
    assert "cmpxchg" not in logged
    assert "replay_sums" not in locked
    assert "cmpxchg" in locked


def test_a_count_of_progress_is_not_logged():
    @cuda.jit
    def beat(progress):
        for _ in range(100):
            cuda.atomic.add(progress, 0, 1)
            cuda.nanosleep(1000)

    assert "replay_sums" not in beat.source("llvm", np.zeros(1, np.float32), blocks=1, threads=1)
