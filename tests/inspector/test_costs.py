"""The inspector's counts. warp_loads.json holds what Nsight Compute counted on an H100."""

import json
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, float16, float32, ops
from lanewise.layout import Swizzle

pytestmark = pytest.mark.cpu

MEASURED = json.loads(Path(__file__).with_name("warp_loads.json").read_text())
TYPES = {1: np.uint8, 2: np.float16, 4: np.float32, 8: np.float64, 16: np.complex128}


def profile_of(launcher, *arguments, **options):
    with lw.inspect(**options) as profile:
        launcher(*arguments)
    return profile


def only(profile, array, kind="load"):
    (access,) = (access for access in profile.accesses if (access.array, access.kind) == (array, kind))
    return access


@cuda.jit
def gather(a, index, out):
    tile = cuda.shared.array(2048, a.dtype)
    i = index[cuda.threadIdx.x]
    if i >= 0:
        out[cuda.threadIdx.x] = a[i] + tile[i]


def gathered(index, dtype=np.float32, a=None):
    index = np.array([-1 if i is None else i for i in index])
    return profile_of(gather[1, len(index)], np.zeros(2048, dtype) if a is None else a, index, np.zeros(64, dtype))


def make_transpose(width):
    @cuda.jit
    def transpose(a, out):
        tile = cuda.shared.array((32, width), float32)
        tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
        bx, by = cuda.blockIdx.x * 32, cuda.blockIdx.y * 32
        for j in range(0, 32, 8):
            tile[ty + j, tx] = a[by + ty + j, bx + tx]
        cuda.syncthreads()
        for j in range(0, 32, 8):
            out[bx + ty + j, by + tx] = tile[tx, ty + j]

    return transpose


def transposed(width, **options):
    a = np.arange(128 * 128, dtype=np.float32).reshape(128, 128)
    out = np.zeros_like(a)
    profile = profile_of(make_transpose(width)[(4, 4), (32, 8)], a, out, **options)
    assert (out == a.T).all()
    return profile


def test_every_measured_load_is_reproduced():
    for entry in MEASURED:
        profile = gathered(entry["index"], TYPES[entry["bytes"]])
        counts = only(profile, "a").sectors, only(profile, "tile").wavefronts, only(profile, "tile").requests
        assert counts == (entry["global_sectors"], entry["shared_wavefronts"], 1), (entry["name"], entry["bytes"])


def test_random_loads_cost_their_sectors_and_their_deepest_bank():
    for index in np.random.default_rng(6).integers(0, 300, (20, 32)):
        profile, different = gathered(index), np.unique(index)
        assert (only(profile, "a").sectors, only(profile, "a").ideal) == (len(set(index // 8)), -(-len(different) // 8))
        assert (only(profile, "tile").wavefronts, only(profile, "tile").ideal) == (np.bincount(different % 32).max(), 1)


@pytest.mark.parametrize(
    ("index", "pattern"),
    [
        ([7] * 32, "broadcast"),
        ([None, 1, None, *range(3, 32)], "contiguous"),
        (range(0, 96, 3), "stride 3"),
        (range(31, -1, -1), "stride -1"),
        ([i * i for i in range(32)], "scattered"),
    ],
)
def test_the_pattern_is_named(index, pattern):
    assert only(gathered(index), "a").pattern == pattern


def test_a_numpy_array_counts_as_aligned_and_a_view_of_a_device_array_does_not():
    host = np.zeros(2048, np.float32)
    assert only(gathered(range(32), a=host[1:]), "a").sectors == 4
    access = only(gathered(range(32), a=cuda.to_device(host)[1:]), "a")
    assert (access.sectors, access.ideal) == (5, 4)
    assert (access.remedies[0].kind, access.remedies[0].after) == ("alignment", 4)


def test_a_bank_conflict_comes_first_with_remedies_that_hold_when_applied():
    worst, *others = transposed(32).accesses
    assert (worst.text, worst.pattern) == ("tile[tx, ty + j]", "stride 32")
    assert (worst.requests, worst.wavefronts, worst.ideal) == (512, 512 * 32, 512)
    assert Path(worst.file).read_text().splitlines()[worst.line - 1].endswith(worst.text)
    assert [(access.cost, access.remedies) for access in others] == [(access.ideal, []) for access in others]
    padding, swizzle = worst.remedies
    assert "(32, 33)" in padding.text
    assert str(Swizzle(5, 0, 5)) in swizzle.text
    assert padding.after == swizzle.after == only(transposed(33), "tile").wavefronts == 512


def test_a_column_walk_is_remedied_by_transposing():
    @cuda.jit
    def sum_rows(a, out):
        i = cuda.grid(1)
        for j in range(a.shape[1]):
            out[i] += a[i, j]

    a, out = np.ones((64, 16), np.float32), np.zeros(64, np.float32)
    profile = profile_of(sum_rows[2, 32], a, out)
    assert (only(profile, "a").sectors, only(profile, "out").requests, only(profile, "out", "store").requests) == (
        1024,
        32,
        32,
    )
    (remedy,) = only(profile, "a").remedies
    assert remedy.kind == "transposition"
    assert remedy.after == only(profile_of(sum_rows[2, 32], np.asfortranarray(a), out), "a").sectors == 128


def test_an_access_is_counted_once_over_calls_and_launches():
    def count(bins, k):
        cuda.atomic.add(bins, k, 1)

    @cuda.jit
    def kernel(bins):
        count(bins, cuda.threadIdx.x)
        count(bins, 0)

    with lw.inspect() as profile:
        for _ in range(3):
            kernel[1, 40](np.zeros(40, np.int32))
    (access,) = profile.accesses
    assert (access.array, access.kind, access.requests, access.sectors) == ("bins", "atomic", 12, 3 * (4 + 1 + 2))


def test_a_hardware_copy_is_one_wide_access_and_its_remedy_keeps_it_aligned():
    @cuda.jit
    def kernel(a, out):
        tile = cuda.shared.array((32, 64), float16)
        lane = cuda.laneid
        ops.store_vector(tile, (lane, 0), ops.load_vector(a, 8 * lane))
        cuda.syncwarp()
        out[lane] = ops.ldmatrix(tile, (lane, 0), 2)[0]

    profile = profile_of(kernel[1, 32], np.zeros(256, np.float16), np.zeros(32, np.float16))
    load, matrices = only(profile, "a"), only(profile, "tile")
    assert (load.requests, load.sectors, load.pattern) == (1, 16, "contiguous")
    assert (matrices.requests, matrices.wavefronts, matrices.ideal) == (1, 16, 2)
    padding, swizzle = matrices.remedies
    assert padding.text.endswith("the shape (32, 72)")
    assert swizzle.text.endswith("write tile[i, j ^ ((i << 3) & 56)], which is Swizzle(3, 3, 3)")
    assert not profile.branches


def test_branches_and_loops_give_their_share_of_active_lanes():
    @cuda.jit
    def kernel(out):
        t = cuda.threadIdx.x
        if t % 4 == 0:
            out[t] = 1
        if t < 32:
            out[t] = 2
        for _ in range(1 + t % 2):
            out[t] += 1
        while t < 8:
            t += 8

    shares = [(b.active, b.active_otherwise, b.divergent) for b in profile_of(kernel[1, 64], np.zeros(64)).branches]
    assert shares == [(0.25, 0.75, 2), (1, 1, 0), (0.75, None, 0), (0.25, 2 / 3, 1)]


def test_float64_is_reported_only_where_it_is_an_accident():
    @cuda.jit
    def kernel(a):
        total = np.float64(0)
        total += a[0]
        a[1] = a[0] * 0.1
        a[2] = a[0] * float32(0.1)
        a[3] = total

    assert [place.text for place in profile_of(kernel[1, 1], np.ones(4, np.float32)).float64] == ["a[1] = a[0] * 0.1"]
    assert not profile_of(kernel[1, 1], np.ones(4)).float64


def test_a_sample_counts_fewer_blocks_runs_them_all_and_says_so():
    profile = transposed(32, sample=5)
    assert only(profile, "tile").requests == 5 * 32
    assert profile.sampled
    assert "16 blocks (sampled: counts are of 5 of them)" in str(profile)
    with pytest.raises(ValueError, match="positive number of blocks"):
        transposed(32, sample=0)


def test_a_stray_access_is_a_warning_and_a_misaligned_one_still_an_error():
    @cuda.jit
    def kernel(a, start):
        a[cuda.threadIdx.x] = ops.load_vector(a, start)[0]

    a = np.zeros(16, np.float32)
    assert "warning: an access out of bounds was dropped" in str(profile_of(kernel[1, 32], a, 0))
    with pytest.raises(lw.DeviceError, match="misaligned address"):
        profile_of(kernel[1, 16], a, 1)
