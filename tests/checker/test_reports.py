import inspect
import threading

import numpy as np
import pytest

import lanewise as lw
from checker.bugs import count, zeros
from lanewise import cuda, int32
from lanewise.cuda.random import create_xoroshiro128p_states, xoroshiro128p_uniform_float32

pytestmark = pytest.mark.cpu


def line_of(function, text):
    lines, first = inspect.getsourcelines(getattr(function, "py_func", function))
    return next(number for number, line in enumerate(lines, first) if text in line)


@cuda.jit
def shift(a, out):
    tile = cuda.shared.array((2, 32), int32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    tile[y, x] = a[y, x]
    out[y, x] = tile[y, x - 1]


@cuda.jit
def fill(a):
    a[cuda.grid(1)] = 1


@cuda.jit
def increment(a):
    a[cuda.grid(1)] += 1


def test_a_race_names_the_element_both_threads_and_both_lines():
    with lw.check() as report:
        shift[1, (32, 2)](zeros(2, 32), zeros(2, 32))
    [race] = report.findings
    write, read = line_of(shift, "= a["), line_of(shift, "= tile[")
    assert (race.kind, race.file, race.line, race.other_line) == ("race", __file__, write, read)
    assert (race.array, race.index, race.count) == ("tile", (0, 31), 64)
    assert (race.block, race.thread, race.other_thread) == ((0, 0, 0), (31, 0, 0), (0, 0, 0))
    launch = line_of(test_a_race_names_the_element_both_threads_and_both_lines, "shift[1")
    assert str(race) == (
        "error[race]: two threads use tile[0, 31] with no barrier between them\n"
        f"  --> {__file__}:{write} in shift, block (0, 0, 0)\n"
        f"{write} |     tile[y, x] = a[y, x]\n"
        "   |     ^^^^^^^^^^ written by thread (31, 0, 0)\n"
        f"{read} |     out[y, x] = tile[y, x - 1]\n"
        "   |                 -------------- read by thread (0, 0, 0)\n"
        f"note: launched at {__file__}:{launch}\n"
        "note: this happened 64 times\n"
        f"help: add cuda.syncthreads() after line {write}"
    )


def test_one_finding_counts_all_launches_and_types_and_the_stores_are_dropped():
    memory = zeros(64)
    with lw.check() as report:
        fill[2, 32](memory[:40])
        fill[1, 32](zeros(30, dtype=np.float64))
    [finding] = report.findings
    assert (finding.index, finding.block, finding.thread, finding.other_line) == ((40,), (1, 0, 0), (8, 0, 0), None)
    assert (finding.count, report.launches, memory.sum()) == (26, 2, 40)


def test_a_finding_lists_the_calls_that_led_to_it():
    @cuda.jit(device=True)
    def get(a, i):
        return a[i]

    @cuda.jit(device=True)
    def pair(a, i):
        left = get(a, i)
        return left + get(a, i + 1)

    @cuda.jit
    def k(a, out):
        out[0] = pair(a, 3)

    with lw.check() as report:
        k[1, 1](count(4), zeros(1))
    [finding] = report.findings
    assert finding.line == line_of(get, "return")
    assert [(c.function, c.line) for c in finding.callers] == [
        ("pair", line_of(pair, "+ 1")),
        ("k", line_of(k, "out[0]")),
    ]


def test_storing_the_same_value_is_only_a_note():
    @cuda.jit
    def k(a, found):
        if a[cuda.grid(1)] % 7 == 0:
            found[0] = 1

    with lw.check() as report:
        k[4, 32](count(128), zeros(1))
    assert report.findings == []
    assert [(note.kind, note.array) for note in report.notes] == [("race", "found")]


def test_a_comment_silences_only_the_kinds_that_it_names():
    @cuda.jit
    def k(a, b):
        t = cuda.threadIdx.x
        a[0] = t  # lanewise: ignore[deadlock, race]
        a[1] = b[9]  # lanewise: ignore
        a[2] = t + b[9]  # lanewise: ignore[race]

    with lw.check() as report:
        k[1, 2](zeros(3), zeros(1))
    assert [(f.kind, f.line) for f in report.findings] == [("out-of-bounds", line_of(k, "a[2]"))]


def test_on_request_the_first_line_that_makes_a_nan_is_found():
    @cuda.jit
    def k(a):
        passed_on = a[0] * 2
        made = a[1] / a[1]
        a[2] = passed_on + made + 1 / a[1]

    for nonfinite, lines in ((False, []), (True, [line_of(k, "made =")])):
        with lw.check(nonfinite=nonfinite) as report:
            k[1, 1](np.array([np.nan, 0, 0]))
        assert [finding.line for finding in report.findings] == lines


def test_a_loop_that_runs_off_its_array_is_cut_short():
    @cuda.jit
    def k(a, out):
        i = 0
        while a[i] != 99:
            i += 1
        out[0] = i

    with lw.check() as report:
        k[1, 1](count(4), zeros(1))
    assert [finding.index for finding in report.findings] == [(4,)]
    assert "cut short" in report.notes[0].message


def test_an_array_is_fresh_until_something_could_have_written_it():
    untouched, written, exported = (cuda.device_array(4) for _ in range(3))
    fill[1, 4](written)
    np.from_dlpack(exported)[:] = 0
    for array, kinds in ((untouched, ["uninitialized"]), (written, []), (exported, [])):
        with lw.check() as report:
            increment[1, 4](array)
        assert [finding.kind for finding in report.findings] == kinds


def test_the_innermost_check_gets_the_findings_and_the_outer_one_is_not_misled():
    with lw.check() as outer:
        a, stream = cuda.device_array(4), cuda.stream()
        fill[1, 1, stream](a)
        with lw.check() as inner:
            fill[1, 5, stream](a)
            stream.synchronize()
        increment[1, 4, cuda.stream()](a)
    assert (len(inner.findings), outer.findings, outer.launches) == (1, [], 2)


def test_a_captured_graph_is_checked_each_time_that_it_is_replayed():
    queue = lw.Queue()
    ones, a, b = cuda.to_device(np.ones(4)), cuda.device_array(4), cuda.device_array(4)
    with queue.capture() as graph:
        queue.copy(a, ones)
        queue.submit(increment[1, 5], a)
        queue.submit(fill[1, 4], b)
    with lw.check() as report:
        for _ in range(2):
            graph.replay().wait()
        increment[1, 4](b)
    assert [(finding.kind, finding.index) for finding in report.findings] == [("out-of-bounds", (4,))]
    assert a.copy_to_host().tolist() == b.copy_to_host().tolist() == [2] * 4


def test_launches_of_other_threads_are_checked_too():
    with lw.check() as report:
        threads = [threading.Thread(target=lambda: fill[64, 32](zeros(2047))) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert [finding.count for finding in report.findings] == [4]


def test_after_the_block_kernels_are_unchecked_again():
    with lw.check() as report:
        pass
    with pytest.raises(lw.DeviceError, match="out of the bounds"):
        fill[1, 2](zeros(1))
    assert report.launches == 0


def test_a_launch_whose_shadow_would_not_fit_is_refused_before_it_starts(monkeypatch):
    monkeypatch.setenv("LANEWISE_CHECK_MEMORY", "1")
    a = zeros(2**18)
    with lw.check():
        with pytest.raises(lw.LaunchError, match="may need 4 MiB of shadow memory, but LANEWISE_CHECK_MEMORY allows 1"):
            increment[2**10, 256](a)
        assert not a.any()
        increment[1, 32](a)
    assert a.sum() == 32


def test_freed_memory_does_not_race_with_the_array_that_gets_it_next():
    with lw.check() as report:
        for _ in range(40):
            fill[1, 32, lw.Queue()](cuda.device_array(32))
            lw.Queue().submit(fill[1, 32], zeros(32))
    assert report.findings == []


def test_an_element_is_named_as_it_is_written():
    @cuda.jit
    def k(table):
        table[2][1] = cuda.threadIdx.x
        table[:, 3][1] = cuda.threadIdx.x
        row = table[0]
        row[2] = cuda.threadIdx.x
        table[3][4] = 0

    with lw.check() as report:
        k[1, 2](zeros(4, 4))
    assert [(finding.message, finding.index) for finding in report.findings] == [
        ("two threads use table[2][1] with no barrier between them", (2, 1)),
        ("two threads use table[:, 3][1] with no barrier between them", (1,)),
        ("two threads use row[2] with no barrier between them", (2,)),
        ("table[3][4] is out of bounds: axis 1 has size 4", (3, 4)),
    ]


def test_a_short_dynamic_array_is_blamed_on_the_shared_bytes():
    @cuda.jit
    def k(a):
        s = cuda.shared.array(0, int32)
        s[cuda.threadIdx.x] = a[cuda.threadIdx.x]

    with lw.check() as report:
        k[1, 32, 0, 32](zeros(31))
    assert {finding.array: "shared bytes" in finding.help for finding in report.findings} == {"a": False, "s": True}


def test_a_finding_in_the_librarys_device_functions_points_at_the_call():
    @cuda.jit
    def k(states, out):
        out[cuda.grid(1)] = xoroshiro128p_uniform_float32(states, cuda.grid(1))

    with lw.check() as report:
        k[1, 8](create_xoroshiro128p_states(4, seed=1), zeros(8, dtype=np.float32))
    assert {(f.kind, f.file, f.line) for f in report.findings} == {("out-of-bounds", __file__, line_of(k, "uniform"))}
    assert "random.py" not in str(report)


@cuda.jit
def compact_together(a, kept, size):
    if a[cuda.grid(1)] % 4 == 0:
        kept[cuda.atomic.add(size, 0, 1)] = a[cuda.grid(1)]


@cuda.jit
def compact_alone(a, kept, size):
    n = 0
    for value in a:
        if value % 4 == 0:
            kept[n] = value
            n += 1
    size[0] = n


@pytest.mark.parametrize(("k", "threads"), [(compact_together, 32), (compact_alone, 1)], ids=["together", "alone"])
def test_the_gaps_that_a_compaction_leaves_are_only_a_note(k, threads):
    with lw.check() as report:
        kept = cuda.device_array(32, np.int32)
        k[1, threads](count(32), kept, zeros(1))
        kept.copy_to_host()
    assert not report.findings
    assert [(note.kind, note.array, note.index) for note in report.notes] == [("uninitialized", "kept", (8,))]


def test_one_race_is_found_among_many_streams_with_slices_of_many_lengths():
    with lw.check() as report:
        a = cuda.device_array(100 * 128)
        for part in range(1, 100):
            fill[1, part, cuda.stream()](a[128 * part : 129 * part])
        assert not report.findings
        fill[1, 2, cuda.stream()](a[129 * 70 - 1 :])
    assert [(finding.kind, finding.index, finding.count) for finding in report.findings] == [("stream-race", (0,), 1)]


def test_a_captured_value_that_has_changed_is_a_note():
    table, gain, same = zeros(1), 2, 3

    @cuda.jit(device=True)
    def scaled(x):
        return gain * x

    @cuda.jit
    def k(out):
        out[0] = scaled(table[0]) + same

    with lw.check() as report:
        k[1, 1](zeros(1))
        k[1, 1](zeros(1))
        assert not report.notes
        table[0], gain = 5, 4
        k[1, 1](zeros(1))
    assert not report.findings
    assert [(note.kind, note.array) for note in report.notes] == [("stale-capture", "table"), ("stale-capture", "gain")]
