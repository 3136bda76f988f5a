import re
import threading
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from trace_support import PROGRAM, assign, bump, collected, line, wait_for, zeros

import lanewise as lw
from lanewise import cuda

MANUAL = (Path(__file__).parents[2] / "docs/trace-records.md").read_text()


def test_the_manuals_table_is_the_list_of_trace_points():
    rows = re.findall(r"^\| `(\w+)` \| (\d+) \| `(\w+)` \|.*\|(.*)\|$", MANUAL, re.MULTILINE)
    table = [(stream, int(version), kind, tuple(re.findall(r"`(\w+)`", keys))) for stream, version, kind, keys in rows]
    assert table == lw.trace.points()
    explained = set(re.findall(r"`(\w+)`", MANUAL.partition("| Key | Meaning |")[2]))
    assert {key for point in lw.trace.points() for key in point.keys} <= explained


def test_every_trace_point_fires_with_the_keys_that_it_lists():
    def check(a):
        assert a[0] == 12345

    with collected() as records, lw.trace.region("all"):
        queue = lw.Queue()
        a = zeros(queue)
        a[:] = 1
        queue.submit(bump[1, 32], a, depends=[queue.barrier()])
        with queue.capture() as graph:
            queue.submit(bump[1, 32], a)
        graph.replay().wait()
        for _ in range(2):
            with pytest.raises(AssertionError):
                cuda.jit(check, debug=True, opt=False)[1, 1](np.zeros(1))
        del queue, a, graph

    seen = defaultdict(set)
    for record in records:
        seen[record.stream, record.type] |= record.metadata.keys()
    points = lw.trace.points()
    if (
        lw.Device().backend == "cpu"
    ):  # It has no driver, but what another device's arrays do as they are freed is heard.
        points = [point for point in points if point.stream != "driver"]
        seen.pop(("driver", "call"), None)
    points = [point for point in points if point.type != "schedule_trial"]  # It takes a long run: see test_tuning.py.
    assert seen == {(point.stream, point.type): set(point.keys) for point in points}


def test_a_line_is_one_node_with_a_task_for_each_launch():
    queue = lw.Queue()
    a = zeros(queue)
    for _ in range(2):  # The second subscriber hears of the old node and queue too.
        with collected("runtime") as records:
            for _ in range(3):
                here, _ = line(), queue.submit(bump[2, (4, 4)], a)
            queue.wait()
        assert [record.type for record in records[:3]] == ["graph_create", "queue_create", "node_create"]
        [node] = records.of("node_create")
        assert (node.name, node.file, node.line, node.parent) == ("bump", __file__, here, records[0].uid)
        assert (node.metadata["grid"], node.metadata["block"]) == ("(2, 1, 1)", "(4, 4, 1)")
        assert node.metadata["device"] == queue.device.filter
        tasks = [(record.uid, record.instance) for record in records.of("task_begin")]
        assert len(set(tasks)) == 3
        assert {uid for uid, _ in tasks} == {node.uid}
        for kind in ("task_end", "signal"):
            assert [(record.uid, record.instance) for record in records.of(kind)] == tasks


def test_a_uid_is_the_same_in_every_run_and_differs_between_lines(python):
    show = 'lw.trace.subscribe(lambda record: print(record.uid), types=["node_create"])\n'
    program = PROGRAM + show + "bump[8, 32](a)\nbump[8, 32](a)\n"
    first, second = (python("main.py", files={"main.py": program}).stdout.split() for _ in range(2))
    assert first == second
    assert len(set(first)) == 2


def test_a_signal_comes_when_the_work_has_ended_with_the_devices_times():
    queue, flag = lw.Queue(), cuda.mapped_array(1, np.int32)
    flag[0] = 1
    queue.submit(wait_for[1, 1], flag).wait()
    flag[0] = 0
    with collected("runtime") as records:
        queue.submit(wait_for[1, 1], flag)
        early, released = records.of("signal"), time.monotonic_ns()
        time.sleep(0.005)
        flag[0] = 1
    assert not early
    [begin], [signal] = records.of("task_begin"), records.of("signal")
    times = signal.metadata
    assert begin.time_ns == times["submit_ns"] <= times["start_ns"] <= times["end_ns"]
    assert released < times["end_ns"] < signal.time_ns + 1_000_000


def edges(records):
    lines = {record.uid: record.line for record in records.of("node_create")}
    found = [(e.name, e.metadata["source"], e.metadata["target"]) for e in records.of("edge_create")]
    return {(cause, lines[source], lines[target]) for cause, source, target in found if source in lines}


def test_edges_follow_events_also_through_a_barrier():
    one, two = lw.Queue(), lw.Queue()
    a, b, c = zeros(one), zeros(two), zeros(two)
    with collected("runtime") as records:
        first = line() + 1
        event = one.submit(bump[1, 32], a)
        two.submit(bump[1, 32], b, depends=[event])
        two.barrier([event])
        two.submit(bump[1, 32], c)
    assert edges(records) == {("event", first, first + 1), ("event", first, first + 3)}


def test_edges_follow_memory_that_one_side_writes():
    queue = lw.Queue()
    a, b, c = zeros(queue), zeros(queue), zeros(queue)
    with collected("runtime") as records:
        first = line() + 1
        queue.submit(assign[1, 32], b, a)
        queue.submit(assign[1, 32], c, a)
        queue.submit(assign[1, 32], a, b)
    assert edges(records) == {("memory", first, first + 2), ("memory", first + 1, first + 2)}


def test_a_copy_has_its_size_and_direction():
    with collected("runtime") as records:
        cuda.to_device(np.zeros(100)).copy_to_host()
    copies = [(record.metadata["direction"], record.metadata["bytes"]) for record in records.of("node_create")]
    assert copies == [("host_to_device", 800), ("device_to_host", 800)]


def test_a_release_is_paired_with_its_allocation_even_while_an_exception_unwinds():
    with collected("memory") as records, pytest.raises(ZeroDivisionError):
        [line(), cuda.device_array(100, np.int32), 1 / 0]
    allocation, release = records
    assert (allocation.type, release.type, allocation.metadata["bytes"]) == ("allocate", "release", 400)
    assert (allocation.instance, allocation.metadata) == (release.instance, release.metadata)


def test_compiling_has_nested_stages_and_the_second_time_a_cache_hit():
    def fresh(a):
        a[0] = 8675309

    with collected("compile") as records:
        for _ in range(2):
            cuda.jit(fresh)[1, 1](np.zeros(1))
    steps = [record.metadata.get("stage", record.type) for record in records if record.type != "stage_end"]
    assert steps == ["lower", "build", "cache_miss", "compile", "passes", "load", "lower", "build", "cache_hit", "load"]
    assert {(record.name, record.file) for record in records} == {("fresh", __file__)}


def test_a_region_is_the_parent_of_what_happens_in_it():
    @lw.trace.region("inner")
    def wait():
        cuda.synchronize()

    with collected("user", "runtime") as records, lw.trace.region("outer"):
        wait()
    (outer, inner), [waiting] = records.of("region_begin"), records.of("wait_begin")
    assert (waiting.parent, inner.parent, outer.file) == (inner.uid, outer.uid, __file__)
    assert [record.name for record in records.of("region_end")] == ["inner", "outer"]


def test_a_subscriber_gets_no_end_whose_beginning_it_missed():
    with collected("user"), lw.trace.region("early"):
        records = []
        late = lw.trace.subscribe(records.append, "user")
    late.close()
    assert records == []


def test_no_record_is_lost_when_threads_launch_and_subscribe_at_once():
    def work():
        queue = lw.Queue()
        a = zeros(queue)
        for _ in range(10):
            with collected():
                for _ in range(20):
                    bump[1, 32, queue](a)

    with collected("runtime") as records:
        threads = [threading.Thread(target=work) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert [len(records.of(kind, "bump")) for kind in ("task_begin", "task_end", "signal")] == [800] * 3
    assert {record.thread for record in records.of("task_begin")} == {thread.native_id for thread in threads}


def test_a_callback_that_raises_gives_one_message_and_harms_nobody(capsys):
    def broken(record):
        raise RuntimeError("my own bug")

    a = np.zeros(32)
    with lw.trace.subscribe(broken), collected("runtime") as records:
        bump[1, 32](a)
        bump[1, 32](a)
    assert (a == 2).all()
    assert len(records.of("signal", "bump")) == 2
    message = capsys.readouterr().err
    assert (message.count("broken failed"), message.count("RuntimeError: my own bug")) == (1, 1)


def test_a_callback_may_launch_kernels_and_close_itself():
    a = np.zeros(32)

    def launch_once(record):
        bump[1, 32](a)
        subscription.close()

    subscription = lw.trace.subscribe(launch_once, types=["task_end"])
    for _ in range(2):
        bump[1, 32](np.zeros(32))
    assert (a == 1).all()


def test_an_unknown_stream_or_type_is_refused_with_the_known_ones():
    with pytest.raises(ValueError, match=r"no trace stream 'runtim'.*runtime, memory"):
        lw.trace.subscribe(print, ["runtim"])
    with pytest.raises(ValueError, match=r"no trace type 'signal'.*allocate, release"):
        lw.trace.subscribe(print, ["memory"], ["signal"])


@pytest.mark.gpu
def test_a_driver_call_has_its_arguments_and_result():
    a = zeros(lw.Queue())
    with collected() as records:
        bump[7, 32](a)
    [launch], [task] = records.of("call", "cuLaunchKernel"), records.of("task_begin")
    assert ", 7, 1, 1, 32, 1, 1, 0, " in launch.metadata["arguments"]
    assert (launch.metadata["result"], launch.parent, launch.line) == (0, task.uid, task.line)
