import sys
import warnings

import numpy as np
import pytest
from runtime_kernels import store
from runtime_programs import attempt, run

import lanewise as lw
from lanewise import cuda


def next_line():
    return sys._getframe(1).f_lineno + 1


@cuda.jit
def unguarded(a):
    a[cuda.grid(1)] = 1


@pytest.mark.cpu
def test_a_stray_store_is_dropped_and_raised_once_at_the_next_wait():
    whole = cuda.to_device(np.zeros(100_000))
    line = next_line()
    unguarded.forall(100_000, 100)(whole[:250])
    with pytest.raises(lw.DeviceError) as caught:
        cuda.synchronize()
    for part in ("`a` was dropped", "a[cuda.grid(1)] = 1", "block (2, 0, 0), thread (50, 0, 0)", f"{__file__}:{line}"):
        assert part in str(caught.value)
    assert whole.copy_to_host().sum() == 250


@pytest.mark.cpu
@pytest.mark.parametrize("wait", [lambda q, e: q.wait(), lambda q, e: e.wait(), lambda q, e: cuda.synchronize()])
def test_any_wait_that_covers_a_fault_raises_it(wait):
    queue = lw.Queue()
    event = queue.submit(unguarded[1, 8], np.zeros(4))
    with pytest.raises(lw.DeviceError, match="in kernel unguarded"):
        wait(queue, event)
    queue.wait()


@pytest.mark.cpu
def test_a_stray_load_is_raised_at_the_next_wait():
    @cuda.jit
    def reads_on(out, a):
        out[cuda.grid(1)] = a[cuda.grid(1)]

    out = cuda.device_array(4)
    reads_on[1, 4](out, cuda.to_device(np.ones(2)))
    with pytest.raises(
        lw.DeviceError, match=r"(?s)a load out of the bounds of `a`.*thread \(2, 0, 0\).*LANEWISE_STRAY"
    ):
        cuda.synchronize()
    assert out.copy_to_host().tolist() == [1, 1, 0, 0]


@pytest.mark.cpu
def test_tolerated_strays_warn_once_for_each_line(monkeypatch):
    @cuda.jit
    def strays(out, a):
        i = cuda.grid(1)
        out[i] = a[i] + a[i + 1]
        a[i + 1] = 5
        cuda.atomic.add(a, 7, 1)

    monkeypatch.setenv("LANEWISE_STRAY", "warn")
    out = np.full(3, 9.0)
    with warnings.catch_warnings(record=True, action="always") as heard:
        for dtype in (np.float64, np.float64, np.float32):
            strays[1, 3](out, np.ones(1, dtype))
    assert out.tolist() == [1, 0, 0]
    assert {each.category for each in heard} == {lw.StrayAccessWarning}
    assert [str(each.message).split(" out of")[0] for each in heard] == ["warning: a load", *["warning: a store"] * 2]


@pytest.mark.cpu
def test_a_wrong_word_for_strays_is_refused(monkeypatch):
    monkeypatch.setenv("LANEWISE_STRAY", "ignore")
    with pytest.raises(lw.DeviceError, match="LANEWISE_STRAY is 'ignore'; expected warn"):
        cuda.jit(unguarded.py_func)[1, 1](np.zeros(1))


class Custom(Exception):
    pass


def picky(a):
    if cuda.grid(1) == 37:
        raise Custom("too far", 5)
    a[cuda.grid(1)] = 1


def test_a_debug_launch_raises_the_kernels_own_exception():
    with pytest.raises(Custom, match=r"(?s)too far.*block \(1, 0, 0\), thread \(5, 0, 0\).*raise Custom") as caught:
        cuda.jit(debug=True)(picky)[2, 32](cuda.device_array(64))
    assert caught.value.args[1] == 5


def test_without_debug_the_next_wait_raises_it_once():
    a = cuda.to_device(np.zeros(64))
    cuda.jit(picky)[2, 32](a)
    with pytest.raises(Custom, match="too far"):
        cuda.synchronize()
    assert np.flatnonzero(a.copy_to_host() == 0).tolist() == [37]


def test_prints_come_in_order_with_pythons(python):
    body = """
        @cuda.jit
        def speak(n):
            print("kernel", n, 0.5)

        print("before")
        speak[1, 1](3)
        cuda.synchronize()
        print("after")
        speak[1, 1](4)
    """
    assert run(python, body).stdout == "before\nkernel 3 0.500000\nafter\nkernel 4 0.500000\n"


@pytest.mark.parametrize(("name", "value"), [("LANEWISE_THREADS", "many"), ("LANEWISE_DEVICE", "tpu")])
def test_a_bad_setting_is_named(python, name, value):
    result = python("-c", "import lanewise; lanewise.Device()", **{"LANEWISE_DEVICE": "cpu", name: value})
    assert "DeviceError" in result.stderr
    assert name in result.stderr


@pytest.mark.cpu
def test_blocks_run_in_step_across_grid_barriers():
    @cuda.jit
    def rotate(a, turns):
        grid, i = cuda.cg.this_grid(), cuda.grid(1)
        for _ in range(turns):
            value = a[i - 1]
            grid.sync()
            a[i] = value
            grid.sync()

    a = np.arange(50 * 33)
    rotate[50, 33](a, 100)
    np.testing.assert_array_equal(a, np.roll(np.arange(50 * 33), 100))


def test_a_launch_leaks_no_reference():
    out, value = np.zeros(1), 1.5
    before = [sys.getrefcount(item) for item in (store, out, value)]
    for _ in range(100):
        store[1, 1](out, value)
    assert [sys.getrefcount(item) for item in (store, out, value)] == before


@cuda.jit
def out_of_range(a):
    raise IndexError("no such thing")


@cuda.jit
def invalid(a):
    raise ValueError("no such value")


@pytest.mark.parametrize("walk", [list, sum, lambda a: list(reversed(a))])
@pytest.mark.parametrize("is_record", [False, True])
def test_a_kernels_index_error_does_not_pass_for_the_end_of_an_iteration(walk, is_record):
    a = cuda.to_device(np.array([(1, 2)], "i8,i8"))[0] if is_record else cuda.to_device(np.array([1, 2]))
    out_of_range[1, 1](cuda.device_array(1))
    with pytest.raises(IndexError, match="no such thing"):
        walk(a)
    assert walk(a) == walk([1, 2])


def test_an_error_that_numpy_swallows_stays_for_the_next_wait():
    a = cuda.to_device(np.ones(3))
    invalid[1, 1](a)
    assert not np.array_equal(a, np.ones(3))
    with pytest.raises(ValueError, match="no such value"):
        cuda.synchronize()
    assert np.array_equal(a, np.ones(3))


@pytest.mark.cpu
def test_each_mistake_is_raised_once_and_in_turn():
    a = cuda.device_array(1)
    for threads in (2, 3):
        unguarded[1, threads](a)
        out_of_range[1, threads](a)
    with pytest.raises(lw.DeviceError, match="was dropped"):
        cuda.synchronize()
    with pytest.raises(IndexError, match="no such thing"):
        cuda.synchronize()
    cuda.synchronize()


@pytest.mark.cpu
def test_the_error_of_a_launch_that_raised_an_older_one_fails_the_program(python):
    body = """
        @cuda.jit
        def stray(a):
            a[9] = 1

        @cuda.jit
        def fail(a):
            raise IndexError("the second")

        stray[1, 1](cuda.device_array(1))
        with contextlib.suppress(lw.DeviceError):
            fail[1, 1](np.zeros(1))
    """
    result = attempt(python, body)
    assert (result.returncode, "the second" in result.stderr) == (1, True)
