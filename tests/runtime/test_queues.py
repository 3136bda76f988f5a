import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from runtime_kernels import add_one, copy_1d, held, warmed

import lanewise as lw
from lanewise import cuda


def stays_pending(event):
    time.sleep(0.02)
    return not event.done


def test_submit_returns_before_the_work_has_run():
    queue, a = lw.Queue(), np.zeros(4)
    launcher = warmed(add_one, a)
    with held(queue):
        event = queue.submit(launcher, a)
        assert stays_pending(event)
        assert not queue.done
        assert not a.any()
    event.wait()
    assert event.done
    assert queue.done
    assert a.all()


def test_numpy_arguments_are_read_in_the_queues_order():
    queue, a, b = lw.Queue(), np.zeros(4), np.zeros(4)
    add, copy = warmed(add_one, a), warmed(copy_1d, a, b)
    with held(queue):
        for _ in range(3):
            queue.submit(add, a)
        queue.submit(copy, b, a)
    queue.wait()
    assert b.tolist() == [3] * 4


def test_a_dependency_crosses_queues():
    first, second = lw.Queue(), lw.Queue()
    a, b = first.to_device(np.zeros(4)), second.empty(4, np.float64)
    add, copy = warmed(add_one, a), warmed(copy_1d, a, b)
    with held(first):
        copied = second.submit(copy, b, a, depends=[first.submit(add, a)])
        assert stays_pending(copied)
    copied.wait()
    assert b.copy_to_host().tolist() == [1] * 4


@pytest.mark.gpu
def test_a_dependency_and_a_copy_cross_devices():
    cpu, gpu = lw.Queue("cpu"), lw.Queue("cuda")
    here, there = cpu.to_device(np.zeros(1_000_000)), gpu.empty(1_000_000, np.float64)
    event = cpu.barrier()
    for _ in range(3):
        event = cpu.submit(add_one.forall(here.size), here, depends=[event])
        event = gpu.copy(there[::-1], here, depends=[event])
        event = gpu.submit(add_one.forall(there.size), there)
        event = cpu.copy(here, there, depends=[event])
    event.wait()
    assert (here.copy_to_host() == 6).all()


def test_the_default_queue_and_streams_wait_for_each_other():
    default, stream = cuda.default_stream(), cuda.stream()
    for busy, other in ((default, stream), (stream, default)):
        with held(busy):
            after = other.barrier()
            assert stays_pending(after)
        after.wait()


@pytest.mark.parametrize("make", [lambda: (cuda.stream(), cuda.stream()), lambda: (cuda.default_stream(), lw.Queue())])
def test_other_queues_do_not_wait_for_each_other(make):
    busy, other = make()
    a = other.to_device(np.zeros(1_000_000))
    launcher = add_one.forall(a.size)
    other.submit(launcher, a).wait()
    with held(busy) as blocker:
        other.submit(launcher, a).wait()
        assert not blocker.done
    assert a[-1] == 2


@pytest.mark.parametrize("make", [cuda.per_thread_default_stream, lambda: cuda.external_stream(2)])
def test_the_per_thread_stream_is_that_of_whichever_thread_uses_it(make):
    def work():
        launch(a)
        stream.synchronize()
        return stream.done

    stream, a = make(), cuda.to_device(np.zeros(1))
    launch = add_one[1, 1, stream]
    work()
    with held(stream), ThreadPoolExecutor() as pool:
        assert pool.submit(work).result()
        assert (stream.handle, stream.done) == (2, False)
    assert a[0] == 2


def test_a_launch_with_a_numpy_argument_is_complete_on_any_queue():
    a = np.zeros(2_000_000)
    add_one.forall(a.size, stream=lw.Queue())(a)
    assert a.all()


def test_a_copy_has_read_ordinary_memory_when_it_returns():
    queue, host = lw.Queue(), np.ones(2_000_000)
    device = queue.empty(host.shape, host.dtype)
    queue.copy(device, host)
    host[:] = 0
    queue.copy(host, device).wait()
    assert host.all()


def test_arguments_live_until_the_work_ends_and_no_longer():
    queue, a = lw.Queue(), np.zeros(4)
    alive, launcher = weakref.ref(a), warmed(add_one, a)
    with held(queue):
        queue.submit(launcher, a)
        del a
        assert alive() is not None
    queue.wait()
    assert alive() is None


def test_work_goes_on_when_its_queue_and_kernel_are_dropped():
    a = cuda.to_device(np.zeros(2_000_000))
    lw.Queue().submit(cuda.jit(add_one.py_func).forall(a.size), a)
    lw.Queue()
    cuda.synchronize()
    assert a[-1] == 1


def test_an_events_times_are_ordered_on_the_monotonic_clock():
    queue = lw.Queue()
    with held(queue):
        pass
    queue.wait()
    before = time.monotonic_ns()
    with held(queue) as event:
        time.sleep(0.02)
    event.wait()
    slack = 1_000_000  # A GPU's clock is matched to the host's, not shared with it.
    assert before <= event.submit_ns <= event.start_ns < event.end_ns <= time.monotonic_ns() + slack
    assert event.end_ns - event.submit_ns >= 20_000_000 - slack


def test_a_timer_does_not_wait_and_keeps_its_laps_apart():
    queue, timer = lw.Queue(), lw.Timer()
    with pytest.raises(lw.Error, match="not finished timing"):
        timer.host
    with held(queue) as blocker:
        with timer(queue):
            time.sleep(0.02)
        assert not blocker.done
    with timer(queue):
        queue.wait()
    first, second = timer.laps
    assert first.host >= 0.02
    assert tuple(second) == (timer.host, timer.device)


def test_submit_refuses_what_is_not_a_launcher_or_an_event():
    queue = lw.Queue()
    with pytest.raises(lw.LaunchError, match=r"kernel\[blocks, threads\]"):
        queue.submit(add_one, np.zeros(1))
    with pytest.raises(TypeError, match="must hold events"):
        queue.submit(add_one[1, 1], np.zeros(1), depends=[queue])


def test_many_threads_compile_and_launch_at_once():
    kernel, results = cuda.jit(add_one.py_func), {}

    def work(number):
        stream = [0, cuda.stream(), lw.Queue()][number % 3]
        a = cuda.to_device(np.zeros(10 ** (number % 6)), stream)
        for _ in range(100):
            kernel.forall(a.size, stream=stream)(a)
        results[number] = set(a.copy_to_host(stream=stream))

    threads = [threading.Thread(target=work, args=(number,)) for number in range(9)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {number: {100} for number in range(9)}


@pytest.mark.parametrize("text", ["cpu", "CPU", "cpu:0", "cpu:cpu:0", ":cpu:", "opencl:gpu:7, cpu"])
def test_a_filter_finds_the_cpu(text):
    assert lw.Device(text).filter == "cpu"


@pytest.mark.parametrize(
    ("text", "message"),
    [("tpu", "not valid at 'tpu'"), ("0:cpu", "not valid"), ("cpu:-1", "not valid"), ("cpu:1", "there are: .*cpu")],
)
def test_a_filter_that_finds_nothing_says_why(text, message):
    with pytest.raises(lw.DeviceError, match=message):
        lw.Device(text)


def test_a_with_block_sets_the_default_device():
    outer = lw.Device()
    with lw.Device("cpu") as inner:
        assert lw.Device() == inner == cuda.device_array(1).device
    assert lw.Device() == outer
