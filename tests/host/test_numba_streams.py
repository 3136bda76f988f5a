import asyncio
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda

ROUNDS = 300_000


@cuda.jit
def slow_count(out):
    for _ in range(ROUNDS):
        cuda.atomic.add(out, 0, 1)


@cuda.jit
def copy(source, target):
    target[0] = source[0]


@pytest.fixture
def counter():
    array = cuda.mapped_array(1, np.int64)
    array[0] = 0
    return array


@pytest.mark.parametrize("make", [cuda.stream, cuda.default_stream, cuda.per_thread_default_stream])
def test_auto_synchronize_waits_at_the_end_of_its_block(make, counter):
    with make().auto_synchronize() as stream:
        slow_count[1, 1, stream](counter)
    assert counter[0] == ROUNDS


def test_each_thread_has_one_default_stream_of_its_own():
    with ThreadPoolExecutor() as pool:
        other = pool.submit(cuda.per_thread_default_stream).result()
    assert cuda.per_thread_default_stream() is cuda.per_thread_default_stream() is not other


def test_a_stream_that_waits_for_an_event_sees_the_work_before_it(counter):
    first, second, counted = cuda.stream(), cuda.stream(), cuda.event()
    seen = cuda.device_array(1, np.int64)
    slow_count[1, 1, first](counter)
    counted.record(first)
    counted.wait(second)
    copy[1, 1, second](counter, seen)
    second.synchronize()
    assert counted.query()
    assert seen[0] == ROUNDS


def test_time_passes_between_events_around_a_kernel(counter):
    start, end = cuda.event(), cuda.event()
    start.record()
    slow_count[1, 1](counter)
    end.record()
    end.synchronize()
    assert cuda.event_elapsed_time(start, end) == start.elapsed_time(end) > 0


def test_an_event_that_was_never_recorded_is_complete_and_has_no_time():
    event = cuda.event()
    event.synchronize()
    event.wait()
    assert event.query()
    with pytest.raises(lw.DeviceError, match="must be recorded"):
        event.elapsed_time(event)


def test_an_event_without_timing_has_no_time():
    event = cuda.event(timing=False)
    event.record()
    with pytest.raises(lw.DeviceError, match="timing=False"):
        event.elapsed_time(event)


def test_an_event_refuses_what_is_not_a_stream():
    with pytest.raises(TypeError, match="expected a stream"):
        cuda.event().record("main")


def test_a_callback_runs_after_earlier_work_and_before_later_work(counter):
    stream, calls = cuda.stream(), []
    slow_count[1, 1, stream](counter)
    stream.add_callback(lambda *arguments: calls.append((*arguments, counter[0])), "data")
    slow_count[1, 1, stream](counter)
    stream.synchronize()
    assert calls == [(stream, 0, "data", ROUNDS)]


def test_a_stream_can_be_awaited(counter):
    async def count(stream):
        slow_count[1, 1, stream](counter)
        return await stream.async_done()

    stream = cuda.stream()
    assert asyncio.run(count(stream)) is stream
    assert counter[0] == ROUNDS


def test_an_external_stream_is_the_stream_whose_handle_it_has(counter):
    owner = cuda.stream()
    assert int(owner) != int(cuda.default_stream())
    slow_count[1, 1, cuda.external_stream(int(owner))](counter)
    owner.synchronize()
    assert counter[0] == ROUNDS
