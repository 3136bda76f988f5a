"""Every schedule gives the same bits and the same errors, and the cost model picks the ones that matter."""

import math
import re

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, float32, int32

pytestmark = pytest.mark.cpu

RNG = np.random.default_rng(0)
SCHEDULES = [
    ("avx512", "width=32 tile=4 gathers=vector rows=short"),
    ("avx512", "width=16 tile=8 gathers=scalar along=y stores=streamed"),
    ("avx2", "width=32 tile=2 gathers=vector prefetch=off"),
    ("sse2", "width=4 rows=long cuts=on"),
    ("avx2", "width=16 gathers=scalar refill=on"),
    ("avx2", "width=1"),
]


def random(dtype, *shape):
    return (100 * RNG.random(shape)).astype(dtype)


@pytest.fixture
def run(monkeypatch):
    """Runs a function under each schedule, in tailored and general code by turns, and yields its outputs."""

    def run(function, blocks, threads, inputs, out):
        for k, (isa, schedule) in enumerate(SCHEDULES):
            monkeypatch.setenv("LANEWISE_CPU_ISA", isa)
            monkeypatch.setenv("LANEWISE_SCHEDULE", schedule)
            monkeypatch.setenv("LANEWISE_TAILOR", ("always", "never", "always")[k % 3])
            result = out.copy()
            cuda.jit(function)[blocks, threads](*inputs, result)
            yield result

    return run


@pytest.fixture
def source(monkeypatch):
    monkeypatch.setenv("LANEWISE_TAILOR", "always")

    def source(form, function, *arguments, blocks=64, threads=128, schedule=""):
        monkeypatch.setenv("LANEWISE_SCHEDULE", schedule)
        return cuda.jit(function).source(form, *arguments, blocks=blocks, threads=threads)

    return source


def running_maximum(a, out):
    i = cuda.grid(1)
    if i < len(a) and a[i, 0] < 90:
        most = a[i, 0]
        for k in range(a.shape[1]):
            most = max(most, a[i, k])
            out[i, k] = most


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.float64])
def test_walks_along_rows_are_right_under_every_schedule(run, dtype):
    a = random(dtype, 150, 23)
    a[:64, 0] = 1
    expected = np.where(a[:, :1] < 90, np.maximum.accumulate(a, axis=1), 0)
    for out in run(running_maximum, 3, 64, [a], np.zeros_like(a)):
        np.testing.assert_array_equal(out, expected)


def nearest_centre(points, centres, out):
    i = cuda.grid(1)
    if i < len(out):
        out[i] = 1 << 40
        for c in range(len(centres)):
            distance = 0
            for k in range(1, points.shape[1]):
                distance += abs(int32(points[i, k]) - centres[c, k])
            out[i] = min(out[i], distance)


@pytest.mark.parametrize(("dtype", "centres"), [(np.uint8, 9), (np.int64, 5), (np.int32, 0)])
def test_a_row_that_is_walked_again_is_right_under_every_schedule(run, dtype, centres):
    points, centres = random(dtype, 150, 50), random(np.int32, centres, 50)
    expected = abs(points[:, None, 1:] - centres[:, 1:]).sum(axis=2, dtype=np.int64).min(axis=1, initial=1 << 40)
    for out in run(nearest_centre, 3, 64, [points, centres], np.zeros(150, np.int64)):
        np.testing.assert_array_equal(out, expected)


def test_a_row_that_is_walked_again_is_loaded_by_whole_vectors(source):
    points, out = np.zeros((8192, 50), np.int16), np.zeros(8192, np.int64)
    text = source("llvm", nearest_centre, points, np.zeros((20, 50), np.int32), out, schedule="width=16")
    assert "store <16 x i16>" in text


def ends_of_rows(points, picks, out):
    i = cuda.grid(1)
    if i < len(picks):
        out[i] = points[picks[i], 2] - points[picks[i], 0]


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.float32])
def test_gathered_rows_are_right_up_to_the_arrays_end_under_every_schedule(run, dtype):
    points, picks = random(dtype, 500, 3), RNG.integers(-400, 400, 150)
    picks[100] = 499
    for out in run(ends_of_rows, 3, 64, [points, picks], np.zeros(150, dtype)):
        np.testing.assert_array_equal(out, points[picks, 2] - points[picks, 0])


def look_up(table, picks, out):
    i = cuda.grid(1)
    if i < len(picks):
        out[i] = table[picks[i]]


@pytest.mark.parametrize(("dtype", "size"), [(np.uint8, 256), (np.uint8, 77), (np.int16, 999), (np.float32, 27)])
def test_tables_are_looked_up_rightly_under_every_schedule(run, dtype, size):
    table, picks = random(dtype, size + 1)[1:], RNG.integers(-size, size, 1000, np.int32)
    for out in run(look_up, 8, 128, [table, picks], np.zeros(1000, dtype)):
        np.testing.assert_array_equal(out, table[picks])


def distances(a, b, out):
    j, i = cuda.grid(2)
    if i >= out.shape[0] or j >= out.shape[1]:
        return
    total = float32(0)
    for k in range(a.shape[1]):
        if a[i, k] > 10:
            total += (a[i, k] - b[j, k]) / b[j, k]
        total += b[j, k]
    out[i, j] += total


def tiled_product(a, b, out):
    sa, sb = cuda.shared.array((16, 16), float32), cuda.shared.array((16, 16), float32)
    x, y = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    if tx + 16 * cuda.blockIdx.z >= 16:
        return
    total = float32(0)
    for t in range(0, a.shape[1], 16):
        sa[ty, tx], sb[ty, tx] = a[y, t + tx], b[t + ty, x]
        cuda.syncthreads()
        for k in range(16):
            total += sa[ty, k] * sb[k, tx]
        cuda.syncthreads()
    out[y, x] = total


def test_a_tile_of_rows_gives_the_same_bits_at_ragged_edges(run):
    a, b = random(np.float32, 37, 9), random(np.float32, 41, 9) + 1
    expected = np.ones((37, 41), np.float32)
    total = np.zeros_like(expected)
    for k in range(9):
        total = np.where(a[:, k, None] > 10, total + (a[:, k, None] - b[:, k]) / b[:, k], total) + b[:, k]
    for out in run(distances, (3, 3), (16, 16), [a, b], expected):
        np.testing.assert_array_equal(out, expected + total)


def test_a_tile_of_rows_keeps_its_barriers(run):
    a, b = np.floor(random(np.float32, 2, 48, 48))
    for out in run(tiled_product, (3, 3, 2), (16, 16), [a, b], np.zeros_like(a)):
        np.testing.assert_array_equal(out, a @ b)


@pytest.mark.parametrize("schedule", ["width=1 tile=1", "width=16 tile=4 along=x", "width=8 tile=8 along=y"])
def test_a_stray_access_is_reported_for_its_own_thread_and_line(schedule, monkeypatch):
    monkeypatch.setenv("LANEWISE_SCHEDULE", schedule)
    a, b = random(np.float32, 22, 8), random(np.float32, 32, 8) + 1
    with pytest.raises(lw.DeviceError, match=r"(?s)thread \(0, 6.*block \(0, 1|block \(0, 1.*thread \(0, 6") as error:
        cuda.jit(distances)[(2, 2), (16, 16)](a, b, np.zeros((32, 32), np.float32))
    assert "if a[i, k] > 10" in str(error.value)


def sample(image, places, out):
    i = cuda.grid(1)
    u = places[i]
    clamped, tested, bare = min(max(int(u), 0), 98), int(u), int(math.fmod(u, 99) if abs(u) < 1e9 else 0)
    out[i] = image[clamped + 1] + (image[tested] if 0 <= tested < 100 else 0) + image[bare] - image[bare + 1]


def test_coordinates_are_right_for_any_float(run):
    image = RNG.integers(0, 1000, 100)
    places = np.resize(np.float32([5.5, 99.9, -0.5, -1, -7, 2**31, -(2**31), 2**32, 1e30, -1e30, np.inf, np.nan]), 64)
    whole = np.clip(np.nan_to_num(places, nan=-1e30), -1e12, 1e12).astype(np.int64)
    bare = np.fmod(np.where(abs(places) < 1e9, places, 0), 99).astype(int)
    tested = np.where((whole >= 0) & (whole < 100), image[whole % 100], 0)
    expected = image[np.clip(whole, 0, 98) + 1] + tested + image[bare] - image[bare + 1]
    for out in run(sample, 1, 64, [image, places], np.zeros(64, np.int64)):
        np.testing.assert_array_equal(out, expected)


def sample_volume(volume, places, out):
    i = cuda.grid(1)
    u, v = places[i, 0], places[i, 1]
    x = int(u)
    u -= x
    y = int(v) + 3
    out[i] = volume[int(u * 4), y, x] - volume[0, y, x + 1]


def test_coordinates_inside_and_outside_their_axes_meet_in_one_gang(run):
    volume, places = RNG.integers(0, 1000, (5, 12, 9)), (RNG.random((64, 2)) * 15 - 8).astype(np.float32)
    places[:32] = abs(places[:32]) / 2
    x, y = places.astype(int).T
    expected = volume[((places[:, 0] - x) * 4).astype(int), y + 3, x] - volume[0, y + 3, x + 1]
    for out in run(sample_volume, 1, 64, [volume, places], np.zeros(64, np.int64)):
        np.testing.assert_array_equal(out, expected)


def longest_rise(a, out):
    i = cuda.grid(1)
    lengths = cuda.local.array(40, int32)
    best = 0
    for p in range(40):
        length = 1
        for q in range(p):
            length = max(length, lengths[q] + 1 if a[i, q] < a[i, p] else 0)
        lengths[p], best = length, max(best, length)
    out[i] = best


def test_the_cells_of_dynamic_programming_are_32_bits_wide(source):
    a, out = np.tile(np.arange(40, dtype=np.float32) % 17, (128, 1)), np.zeros(128, np.int32)
    assert set(re.findall(r"llvm\.smax\.v\d+(i\d+)", source("llvm", longest_rise, a, out, blocks=1))) == {"i32"}
    assert "long long length" not in source("cuda", longest_rise, a, out, blocks=1)
    cuda.jit(longest_rise)[1, 128](a, out)
    assert set(out) == {17}


def test_a_schedule_is_read_as_it_is_printed(source):
    arguments = random(np.float32, 3, 64, 64)
    pinned = (
        "width=8 along=y tile=2 rows=long stores=streamed gathers=scalar prefetch=off refill=off cuts=off windows=off"
    )
    assert source("schedule", distances, *arguments, blocks=(4, 4), threads=(16, 16), schedule=pinned) == pinned
    with pytest.raises(lw.DeviceError, match=r"LANEWISE_SCHEDULE has 'tile=3'; expected .* tile=1\|2\|4\|8"):
        source("schedule", distances, *arguments, schedule="tile=3")


def test_rows_are_walked_by_pieces_and_not_by_gathers(source):
    a = random(np.float32, 8192, 100)
    text = source("llvm", running_maximum, a, a.copy(), schedule="width=16 gathers=vector")
    assert "load <4 x i32>" in text
    assert "store <4 x i32>" in text
    assert "scatter" not in text


@pytest.mark.parametrize("size", [300, 256, 200])
def test_a_table_of_any_size_is_looked_up_by_bytes(run, size):
    table, picks = random(np.uint8, size), RNG.integers(0, min(size, 256), 1000, np.uint8)
    for out in run(look_up, 8, 128, [table, picks], np.zeros(1000, np.uint8)):
        np.testing.assert_array_equal(out, table[picks])


@pytest.mark.parametrize("tailoring", ["always", "never"])
def test_a_small_table_is_looked_up_in_registers(source, monkeypatch, tailoring):
    monkeypatch.setenv("LANEWISE_TAILOR", tailoring)
    picks = np.zeros(8192, np.uint8)
    text = source("asm", look_up, np.zeros(256, np.uint8), picks, picks.copy(), schedule="width=32")
    assert "ymm" not in text or re.search("vperm[it]2b|vpshufb", text)
    assert not re.search("gather|pinsrb", text) or "ymm" not in text or tailoring == "never"


def test_the_model_tiles_a_product(source):
    def product(a, b, out):
        x, y = cuda.grid(2)
        total = float32(0)
        for k in range(a.shape[1]):
            total += a[y, k] * b[x, k]
        out[y, x] = total

    assert "tile=4" in source("schedule", product, *random(np.float32, 3, 256, 256), blocks=(16, 16), threads=(16, 16))


def test_the_model_keeps_rows_long_where_each_reads_memory_of_its_own(source):
    def displace(image, shifts, out):
        x, y = cuda.grid(2)
        out[y, x] = image[y, int(shifts[y, x])]

    def shear(image, shifts, out):
        x, y = cuda.grid(2)
        out[y, x] = image[int(shifts[0, x]), (x * y) % 7]

    launch = {"blocks": (16, 16), "threads": (16, 16), "schedule": "along=x"}
    assert "rows=long" in source("schedule", displace, *random(np.float32, 3, 256, 256), **launch)
    assert "rows=short" in source("schedule", shear, *random(np.float32, 3, 256, 256), **launch)


def test_the_model_narrows_a_gang_whose_results_crowd_the_registers(source, monkeypatch):
    monkeypatch.setenv("LANEWISE_CPU_ISA", "avx2")

    def share_out(a, out):
        i = cuda.grid(1)
        parts, total = cuda.local.array(24, np.float32), np.float32(0)
        for k in range(24):
            parts[k] = a[k, i]
            total += parts[k]
        for k in range(24):
            out[k, i] = parts[k] / total

    assert "width=32" not in source("schedule", share_out, *random(np.float32, 2, 24, 8192))


def test_the_model_runs_rows_of_uneven_length_one_at_a_time(source):
    def row_sums(starts, columns, values, x, out):
        i = cuda.grid(1)
        for k in range(starts[i], starts[i + 1]):
            out[i] += values[k] * x[columns[k]]

    indices, numbers = np.zeros(9000, np.int32), np.zeros(9000, np.float32)
    assert "width=1 " in source("schedule", row_sums, indices, indices, numbers, numbers, numbers.copy())


def test_the_model_hides_a_chain_of_loads_behind_other_lanes(source):
    def checksum(rows, table, out):
        i = cuda.grid(1)
        state = 0
        for k in range(rows.shape[1]):
            state = table[(state ^ rows[i, k]) & 255] ^ (state >> 8)
        out[i] = state

    numbers = np.zeros(8192, np.int32)
    assert "width=1 " not in source(
        "schedule", checksum, np.zeros((8192, 100), np.uint8), numbers[:256], numbers.copy()
    )


def test_the_lines_of_a_tile_are_prefetched_and_never_streamed(source):
    a = np.zeros((4096, 4096), np.float32)
    text = source("llvm", tiled_product, a, a, np.zeros_like(a), blocks=(256, 256), threads=(16, 16))
    assert "llvm.prefetch" in text
    assert "nontemporal" not in text


@pytest.mark.parametrize("middle", [2**21 - 4096, 2**21, 2**24, 2**31 - 4096])
def test_a_shared_divisor_is_exact_on_both_sides_of_what_a_float32_holds(middle):
    @cuda.jit
    def divide(a, divisors, out):
        i = cuda.grid(1)
        for k in range(divisors.size):
            out[k, i] = max(a[i], np.int32(0)) // max(divisors[k], np.int32(1))

    a, divisors = (
        np.arange(middle - 4096, middle + 4096, dtype=np.int32),
        np.array([1, 3, 7, 1021, 2**20 + 1], np.int32),
    )
    out = np.zeros((divisors.size, a.size), np.int32)
    divide[64, 128](a, divisors, out)
    np.testing.assert_array_equal(out, a // divisors[:, None])
    assert re.search(
        r"fdiv <\d+ x float> (<float 1\.0|splat \(float 1\.0)",
        divide.source("llvm", a, divisors, out, blocks=64, threads=128),
    )


def insertion_sort(a, out):
    i = cuda.grid(1)
    row = cuda.local.array(40, float32)
    for p in range(a.shape[1]):
        q = p
        while q > 0 and row[q - 1] > a[i, p]:
            row[q] = row[q - 1]
            q -= 1
        row[q] = a[i, p]
    for p in range(a.shape[1]):
        out[i, p] = row[p]


def test_lanes_that_step_an_index_together_move_whole_vectors(run, source):
    a = random(np.float32, 128, 37)
    for out in run(insertion_sort, 2, 64, [a], np.zeros_like(a)):
        np.testing.assert_array_equal(out, np.sort(a))
    text = source("llvm", insertion_sort, a, a.copy(), blocks=1, schedule="width=8")
    assert re.search(r"load <8 x float>.*\n(.*\n){0,12}.*fcmp ogt <8 x float>", text)


def mix_words(words, out):
    i = cuda.grid(1)
    a, b = 0x67452301, 0xEFCDAB89
    for k in range(words.shape[1]):
        turned = (a << 5 | a >> 27) & 0xFFFFFFFF
        a, b = (turned + min(b, words[i, k]) + (a > b) + b % 1000003) & 0xFFFFFFFF, a
    out[i] = a * 3 + b


def test_masked_words_are_32_bits_wide(run, source):
    words = RNG.integers(0, 2**32, (128, 50), np.uint32)
    a, b = np.full(128, 0x67452301), np.full(128, 0xEFCDAB89)
    for word in words.T:
        a, b = ((a << 5 | a >> 27) + np.minimum(b, word) + (a > b) + b % 1000003) % 2**32, a
    for out in run(mix_words, 2, 64, [words], np.zeros(128, np.int64)):
        np.testing.assert_array_equal(out, a * 3 + b)
    assert not re.search(r"phi <\d+ x i64>", source("llvm", mix_words, words, a, blocks=1, schedule="width=8"))


def later_pairs(points, skips, out):
    x, y = cuda.grid(2)
    if x < out.shape[1] and x % 9 != 4:
        for j in range(x + skips[y], len(points)):
            if points[j, 0] > 80:
                continue
            out[y, x] += points[j, 0] * points[j, 5] - x


def test_lanes_that_start_a_loop_apart_count_together(run, source):
    points, skips, out = random(np.int32, 70, 6), np.array([0, 3, -20, 60] * 2), np.zeros((8, 90), np.int64)
    terms = [(p[0] * p[5], 1) if p[0] <= 80 else (0, 0) for p in points]
    expected = [
        [sum(terms[j][0] - terms[j][1] * x for j in range(x + skip, 70)) * (x % 9 != 4) for x in range(90)]
        for skip in skips
    ]
    for result in run(later_pairs, (3, 1), (32, 8), [points, skips], out):
        assert result.tolist() == expected
    text = source("llvm", later_pairs, points, skips, out, blocks=3, threads=(32, 8), schedule="width=8 along=x")
    assert "llvm.vector.reduce.smin" in text


def neighbours(a, out):
    tile = cuda.shared.array(64, a.dtype)
    t = cuda.threadIdx.x
    tile[t] = a[t, 0]
    cuda.syncthreads()
    wanted = a[t, 1] > 30
    if wanted:
        out[t - 1] = tile[t - 1] + tile[t + 1] + a[t + 1, 2] + a[62 - t, 0]


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.int64])
@pytest.mark.parametrize("first_is_idle", [True, False])
def test_idle_lanes_may_point_past_either_end_of_an_array(run, dtype, first_is_idle):
    a, t = random(dtype, 64, 3), np.arange(63)
    a[0, 1], a[63, 1] = 0 if first_is_idle else 99, 0
    expected = np.zeros(63, dtype)
    expected[t - 1] = np.where(a[t, 1] > 30, a[t - 1, 0] + a[t + 1, 0] + a[t + 1, 2] + a[62 - t, 0], 0)
    for out in run(neighbours, 1, 64, [a], np.zeros(63, dtype)):
        np.testing.assert_array_equal(out, expected)


def test_gangs_lie_along_the_rows_that_a_mirrored_index_walks(source):
    def blur(volume, out):
        z, y, x = cuda.grid(3)
        total = float32(0)
        for k in range(-20, 21):
            total += volume[z, y, -x - k - 1 if x + k < 0 else min(x + k, 63)]
        out[z, y, x] = total

    assert "along=z" in source("schedule", blur, *random(np.float32, 2, 64, 64, 64), blocks=(8,) * 3, threads=(8,) * 3)


def test_unsigned_arithmetic_is_worth_lanes(source, monkeypatch):
    def stir(words, out):
        i, x = cuda.grid(1), cuda.local.array(16, np.uint32)
        for k in range(16):
            x[k] = words[i, k]
        for _ in range(10):
            for k in range(16):
                x[k] += x[k - 1] ^ x[k - 5]
                x[k] = (x[k] << 7) | (x[k] >> 25)
        for k in range(16):
            out[i, k] = x[k]

    monkeypatch.setenv("LANEWISE_CPU_ISA", "avx2")
    assert "width=1 " not in source("schedule", stir, *np.zeros((2, 8192, 16), np.uint32))
