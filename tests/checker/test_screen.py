"""Large launches run on all cores first, and are replayed in order only if something may be wrong."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw
from checker import racy_kernels
from checker.bugs import FULL, count, zeros
from lanewise import cuda, float32, int32

pytestmark = pytest.mark.cpu

N = 1 << 13
LAUNCH = N // 256, 256


@cuda.jit
def add_one(a):
    i = cuda.grid(1)
    if i < len(a):
        a[i] += 1


@cuda.jit
def gather(a, places, out):
    i = cuda.grid(1)
    out[i] = a[places[i]]


@pytest.mark.parametrize("seed", range(6))
def test_the_screen_and_an_ordered_run_agree_on_random_racy_kernels(seed, tmp_path):
    quick, screened = racy_kernels.outcomes(seed, tmp_path, "always")
    plain, none = racy_kernels.outcomes(seed, tmp_path, "never")
    assert quick == plain
    assert 10 < screened < 2 * len(quick) - 10
    assert none == 0


def test_reports_are_the_same_on_one_worker_and_on_many(tmp_path):
    program = f"from checker.racy_kernels import outcomes; print(outcomes(4, {str(tmp_path)!r}, 'always'))"
    one, many = (
        subprocess.run(
            [sys.executable, "-c", program],
            cwd=Path(__file__).parents[1],
            env=os.environ | {"LANEWISE_THREADS": threads},
            capture_output=True,
            text=True,
            check=True,
        ).stdout
        for threads in ("1", "7")
    )
    assert "error[race]" in one
    assert one == many


def test_the_usual_ways_to_cooperate_need_no_ordered_run():
    @cuda.jit
    def k(a, sums, total):
        s, own = cuda.shared.array(256, int32), cuda.local.array(4, int32)
        t, i = cuda.threadIdx.x, cuda.grid(1)
        for j in range(4):
            own[j] = a[i]
        s[t] = own[t % 4]
        half = 128
        while half >= 32:
            cuda.syncthreads()
            if t < half:
                s[t] += s[t + half]
            half //= 2
        if t >= 32:
            return
        cuda.syncwarp()
        if t < 16:
            s[t] += s[t + 16]
        cuda.syncwarp()
        v = s[t % 16]
        for distance in (8, 4, 2, 1):
            v += cuda.shfl_xor_sync(FULL, v, distance)
        if t == 0:
            sums[cuda.blockIdx.x] = v
            cuda.atomic.add(total, 0, v)

    total = zeros(1)
    with lw.check() as report:
        sums = cuda.device_array(LAUNCH[0], np.int32)
        k[LAUNCH](count(N), sums, total)
        assert sums.copy_to_host().sum() == total[0] == count(N).sum()
    assert (report.findings, report.screened) == ([], 1)


def test_a_replayed_launch_changes_memory_once_and_prints_once(capfd):
    @cuda.jit
    def k(a, hits):
        i = cuda.grid(1)
        a[i] += 1
        cuda.atomic.add(hits, i % 3, 1)
        if i % 4000 == 3999:
            print(i)
        if i == N - 1:
            a[N] = 0

    whole, hits = count(2 * N), zeros(3)
    with lw.check() as report:
        k[LAUNCH](whole[::2], hits)
    assert ([finding.kind for finding in report.findings], report.screened, report.launches) == (
        ["out-of-bounds"],
        0,
        1,
    )
    assert np.array_equal(whole, count(2 * N) + np.tile([1, 0], N))
    assert hits.sum() == N
    assert capfd.readouterr().out == "3999\n7999\n"


def test_a_screened_launch_prints_in_the_order_of_its_threads(capfd):
    @cuda.jit
    def k(a):
        if a[cuda.grid(1)] % 100 == 0:
            print(cuda.grid(1))

    with lw.check() as report:
        k[LAUNCH](count(N))
    assert (report.findings, report.screened) == ([], 1)
    assert capfd.readouterr().out.split() == [str(i) for i in range(0, N, 100)]


def test_stores_of_one_constant_are_screened_once_they_have_been_noted():
    @cuda.jit
    def k(a, found, dissenter):
        i = cuda.grid(1)
        if a[i] % 8 == 0:
            found[0] = 1
        if i == dissenter:
            found[0] = 2

    found = zeros(1)
    with lw.check() as report:
        for _ in range(3):
            k[LAUNCH](count(N), found, -1)
        assert (report.findings, report.screened, found[0]) == ([], 2, 1)
        assert [note.count for note in report.notes] == [N // 8 - 1]
        k[LAUNCH](count(N), found, 5001)
    assert {finding.kind for finding in report.findings} == {"race"}


OTHER_THREAD, BLOCK_FENCE, NO_FENCE, LATE_STORE, NO_BARRIER = MISTAKES = range(1, 6)


@cuda.jit
def last_block_adds_up(parts, counter, total, mistake):
    is_last = cuda.shared.array(1, int32)
    t, block, blocks = cuda.threadIdx.x, cuda.blockIdx.x, cuda.gridDim.x
    wrong = mistake if block == 3 else 0
    if t == (1 if wrong == OTHER_THREAD else 0):
        parts[block] = block
    if t == 0:
        if wrong == BLOCK_FENCE:
            cuda.threadfence_block()
        elif wrong != NO_FENCE:
            cuda.threadfence()
        if wrong == LATE_STORE:
            parts[block] = block
        is_last[0] = cuda.atomic.add(counter, 0, 1) == blocks - 1
    if mistake == NO_BARRIER and block == blocks - 1 and t == 40:
        total[1] = parts[0]
    cuda.syncthreads()
    if is_last[0] and t < blocks:
        cuda.atomic.add(total, 0, parts[t])
        if t == 0:
            counter[0] = 0


@pytest.mark.parametrize("mistake", [0, *MISTAKES])
def test_a_last_block_that_adds_up_passes_the_screen_only_if_all_was_handed_on(mistake):
    total = zeros(2)
    with lw.check() as report:
        last_block_adds_up[LAUNCH](zeros(LAUNCH[0]), zeros(1), total, mistake)
    assert total[0] == sum(range(LAUNCH[0]))
    assert [(race.kind, race.array) for race in report.findings] == [("race", "parts")] * (mistake != 0)
    assert report.screened == (mistake == 0)


@pytest.mark.parametrize("releases", [True, False])
def test_a_lock_that_each_block_takes_passes_the_screen_only_with_its_fence(releases):
    @cuda.jit
    def k(lock, total, releases):
        if cuda.threadIdx.x == 0:
            while cuda.atomic.cas(lock, 0, 0, 1) != 0:
                pass
            cuda.threadfence()
            total[0] += 1
            if releases:
                cuda.threadfence()
            cuda.atomic.exch(lock, 0, 0)

    total = zeros(1)
    with lw.check() as report:
        k[LAUNCH](zeros(1), total, releases)
    assert (total[0], report.screened, bool(report.findings)) == (LAUNCH[0], releases, not releases)


def test_loops_of_compare_and_swaps_are_screened():
    @cuda.jit
    def k(slots, total):
        i = cuda.grid(1)
        slot = i // 3 * 5
        while cuda.atomic.cas(slots, slot, 0, i + 1) != 0:
            slot += 1
        seen = total[i // 100]
        while True:
            expected = seen
            seen = cuda.atomic.cas(total, i // 100, expected, expected + 2)
            if seen == expected:
                break

    slots, total = zeros(2 * N), zeros(N // 100 + 1)
    with lw.check() as report:
        k[LAUNCH](slots, total)
    assert (report.findings, report.screened) == ([], 1)
    assert (np.count_nonzero(slots), total.sum()) == (N, 2 * N)


def test_a_block_that_waits_for_a_later_one_gets_an_ordered_run():
    @cuda.jit
    def k(flag):
        if cuda.grid(1) == 0:
            while cuda.atomic.add(flag, 0, 0) == 0:
                pass
        if cuda.grid(1) == N - 1:
            cuda.atomic.exch(flag, 0, 1)

    with lw.check() as report:
        k[LAUNCH](zeros(1))
    assert (report.findings, report.screened) == ([], 0)


def test_many_workers_that_read_a_large_table_at_random_leave_the_same_trail(tmp_path):
    program = tmp_path / "table.py"
    program.write_text("""
import numpy as np
import lanewise as lw
from lanewise import cuda

@cuda.jit
def read(table, out):
    i = cuda.grid(1)
    for k in range(8):
        out[i] += table[(i * 8 + k) * 40507 % len(table)]

@cuda.jit
def write(table):
    table[77777] = 1

with lw.check() as report:
    table, out = (cuda.to_device(np.zeros(size, np.int32)) for size in (2**19, 2**18))
    read[1024, 256, cuda.stream()](table, out)
    write[1, 1, cuda.stream()](table)
(race,) = report.findings
print(report.screened, race.kind, race.other_block[0] * 256 + race.other_thread[0])
""")
    first_reader = 77777 * pow(40507, -1, 2**19) % 2**19 // 8
    for threads in ("1", "4"):
        variables = os.environ | {"LANEWISE_THREADS": threads}
        done = subprocess.run([sys.executable, program], env=variables, capture_output=True, text=True, check=True)
        assert done.stdout == f"1 stream-race {first_reader}\n"


def test_a_race_between_the_first_and_the_last_block_is_found():
    @cuda.jit
    def k(a):
        i = cuda.grid(1)
        a[i % (N - 1)] = i

    with lw.check() as report:
        k[LAUNCH](zeros(N))
    [race] = report.findings
    assert (race.kind, race.index, race.count) == ("race", (0,), 1)
    assert {race.block, race.other_block} == {(0, 0, 0), (LAUNCH[0] - 1, 0, 0)}


def test_float_atomics_and_tickets_give_the_same_results_on_every_run():
    @cuda.jit
    def k(a, total, counter, order):
        i = cuda.grid(1)
        cuda.atomic.add(total, 0, float32(a[i]))
        order[cuda.atomic.add(counter, 0, 1)] = i

    a, total, order = np.random.default_rng(0).random(N, np.float32), zeros(1, dtype=np.float32), zeros(N)
    with lw.check() as report:
        k[LAUNCH](a, total, zeros(1), order)
    assert report.screened == 1
    assert total[0] == np.cumsum(a)[-1]
    assert np.array_equal(order, count(N))


@pytest.mark.parametrize("size", [N, 1 << 22], ids=["short", "so long that its trail overflows"])
def test_a_later_race_names_the_thread_of_a_screened_launch(size):
    rng = np.random.default_rng(0)
    # Each gang of threads reads one or two elements that are new, which takes the most room.
    elements = size // 16
    order = np.zeros(size, np.int32)
    order[5::16] = rng.permutation(elements)
    reader = size - 27
    with lw.check() as report:
        a, places, out = map(cuda.to_device, (count(elements), order, zeros(size)))
        first = cuda.stream()
        for _ in range(3):
            gather[size // 256, 256, first](a, places, out)
        assert report.screened == 3
        add_one[1, 1, cuda.stream()](a[order[reader] :])
        found = report.findings
    assert [(race.kind, race.other_block, race.other_thread) for race in found] == [
        ("stream-race", (reader // 256, 0, 0), (reader % 256, 0, 0))
    ]


def test_streams_that_share_a_whole_array_are_screened_and_still_exact():
    @cuda.jit
    def k(a, start):
        a[start + cuda.grid(1)] += 1

    with lw.check() as report:
        a = cuda.to_device(zeros(20 * N))
        for part in range(20):
            k[*LAUNCH, cuda.stream()](a, part * N)
        assert (report.findings, report.screened) == ([], 20)
        k[1, 1, cuda.stream()](a, 15 * N + 300)
    assert {(race.index, race.other_block, race.other_thread) for race in report.findings} == {
        ((15 * N + 300,), (1, 0, 0), (44, 0, 0))
    }


def test_later_launches_and_copies_know_what_a_screened_launch_left_unwritten():
    @cuda.jit
    def fill_but_one(a):
        if cuda.grid(1) != 5000:
            a[cuda.grid(1)] = 1

    with lw.check() as report:
        a = cuda.device_array(N, np.int32)
        fill_but_one[LAUNCH](a)
        add_one[LAUNCH](a[:5000])
        assert (report.findings, report.screened) == ([], 2)
        a.copy_to_host()
        add_one[LAUNCH](a)
    assert [(finding.kind, finding.index, finding.count) for finding in report.findings] == [
        ("uninitialized", (5000,), 1)
    ] * 2


def test_the_host_may_use_what_unfinished_work_leaves_alone(tmp_path):
    with lw.check() as report:
        a, stream = cuda.managed_array(2 * N, np.int32), cuda.stream()
        a[:] = 0
        add_one[*LAUNCH, stream](a)
        copy = cuda.device_array_like(a[:N])
        copy.copy_to_device(a[:N], stream)
        a[N:].tofile(tmp_path / "rest")
        stream.synchronize()
        a.tofile(tmp_path / "all")
    assert not report.findings
    assert np.fromfile(tmp_path / "all", np.int32).sum() == copy.copy_to_host().sum() == N


def test_cuda_cpp_kernels_are_screened_at_any_width_and_through_loaded_pointers():
    module = lw.compile_cuda("""
        __global__ void widths(float4* a, unsigned char* bytes) {
          extern __shared__ float tile[];
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          tile[threadIdx.x] = a[i].x;
          __syncthreads();
          a[i] = make_float4(1, 2, 3, tile[255 - threadIdx.x]);
          bytes[i] = ((unsigned char*)a)[16 * i + 3];
        }
        __global__ void keep(int** box, int* a) { *box = a; }
        __global__ void boxed(int** box, int* held, int n) { (*box)[(blockIdx.x * 256 + threadIdx.x) % n] += 1; }
    """)
    with lw.check() as report:
        module["widths"][*LAUNCH, 0, 1024](cuda.to_device(zeros(N, 4, dtype=np.float32)), zeros(N, dtype=np.uint8))
        box, a = cuda.to_device(zeros(1, dtype=np.uint64)), cuda.to_device(zeros(N))
        module["keep"][1, 1](box, a)
        module["boxed"][LAUNCH](box, a, N)
        assert (report.findings, report.screened) == ([], 2)
        module["boxed"][LAUNCH](box, a, N - 1)
        assert a.copy_to_host()[1:-1].tolist() == [2] * (N - 2)
    assert {finding.kind for finding in report.findings} == {"race"}
