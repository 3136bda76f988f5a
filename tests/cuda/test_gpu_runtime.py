"""What only a real GPU can show of launches, memory, streams and faults."""

import time

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, float32, int32

pytestmark = pytest.mark.gpu


@cuda.jit
def add_later(a, amount, milliseconds):
    for _ in range(milliseconds * 10):
        cuda.nanosleep(100_000)
    a[cuda.grid(1)] += amount


def test_the_device_describes_itself():
    device = lw.Device()
    assert device.uuid.startswith("GPU-")
    assert device.attributes["WARP_SIZE"] == 32
    assert device.attributes["MULTIPROCESSOR_COUNT"] == device.multiprocessors
    assert device.max_shared_bytes >= 48 * 1024


def test_a_launch_returns_before_it_is_done():
    queue = lw.Queue()
    a = queue.to_device(np.zeros(32))
    event = queue.submit(add_later[1, 32], a, 1, 300)
    assert not event.done
    event.wait()
    assert event.submit_ns <= event.start_ns < event.end_ns <= time.monotonic_ns()
    assert (a.copy_to_host() == 1).all()


def test_an_event_orders_two_independent_queues():
    first, second = lw.Queue(), lw.Queue()
    a, b = first.to_device(np.zeros(32)), second.empty(32)
    second.copy(b, a, depends=[first.submit(add_later[1, 32], a, 1, 50)]).wait()
    assert (b.copy_to_host() == 1).all()


def test_the_default_queue_waits_for_a_stream():
    a = cuda.to_device(np.zeros(32))
    add_later[1, 32, cuda.stream()](a, 1, 50)
    assert (a.copy_to_host() == 1).all()


def test_a_copy_to_pinned_memory_does_not_block():
    stream, host = cuda.stream(), cuda.pinned_array(32)
    a = cuda.to_device(np.zeros(32), stream=stream)
    host[:] = -1
    add_later[1, 32, stream](a, 1, 300)
    a.copy_to_host(host, stream=stream)
    assert (host == -1).all()
    stream.synchronize()
    assert (host == 1).all()


@pytest.mark.parametrize("allocate", [cuda.mapped_array, cuda.managed_array])
def test_kernels_use_mapped_and_managed_memory_in_place(allocate):
    a = allocate(32)
    a[:] = 5
    add_later[1, 32](a, 1, 0)
    cuda.synchronize()
    assert (a == 6).all()


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8", "c16", "i4, u1, i2"])
@pytest.mark.parametrize("key", [np.s_[:], np.s_[1:, ::-2], np.s_[::3, :, 1:4], np.s_[2, 3, 4]], ids=str)
def test_strided_fills_and_copies_match_numpy(dtype, key):
    host = np.arange(5 * 6 * 7).reshape(5, 6, 7).astype(dtype)
    filled, copied = cuda.to_device(host), cuda.to_device(np.zeros_like(host))
    copied[key] = filled[key]
    filled[key] = host[0, 0, 3]
    expected = np.zeros_like(host)
    expected[key] = host[key]
    np.testing.assert_array_equal(copied.copy_to_host(), expected)
    host[key] = host[0, 0, 3]
    np.testing.assert_array_equal(filled.copy_to_host(), host)


def test_running_out_of_memory_is_an_error_that_passes():
    with pytest.raises(lw.DeviceError, match="memory"):
        cuda.device_array(2 * lw.Device().memory_bytes, np.uint8)
    assert cuda.to_device(np.ones(3)).copy_to_host().sum() == 3


def test_an_array_may_have_more_than_2_to_the_31_elements():
    @cuda.jit
    def mark(a):
        i = cuda.grid(1)
        if i < a.size:
            a[i] = i >> 28

    size = 2**31 + 1000
    a = cuda.device_array(size, np.uint8)
    mark[size // 256 + 1, 256](a)
    assert (a[0], a[2**31 - 1], a[size - 1]) == (0, 7, 8)


def test_threads_that_returned_do_not_hold_up_the_grid():
    @cuda.jit
    def relay(rows, first):
        i = cuda.grid(1)
        for row in range(1, rows.shape[0]):
            if i < first * row:
                return
            rows[row, i] = rows[row - 1, rows.shape[1] - 1 - i % 7] + 1
            cuda.cg.this_grid().sync()

    for _ in range(2):
        rows = np.zeros((6, 1280), np.int32)
        relay[20, 64](rows, 100)
        np.testing.assert_array_equal(rows, [[row * (i >= 100 * row) for i in range(1280)] for row in range(6)])


def test_a_grid_too_large_for_its_barrier_is_refused():
    @cuda.jit
    def meet(a):
        cuda.cg.this_grid().sync()
        a[0] = 1

    with pytest.raises(lw.LaunchError):
        meet[1_000_000, 256](np.zeros(1))


def test_a_kernel_may_opt_in_to_more_shared_memory():
    @cuda.jit(max_shared_bytes=64 * 1024)
    def last(out):
        s = cuda.shared.array(0, int32)
        s[-1] = s.size
        out[0] = s[-1]

    out = np.zeros(1, np.int32)
    last[1, 1, 0, 64 * 1024](out)
    assert out[0] == 16 * 1024


def test_an_exception_names_its_line_and_thread_and_the_gpu_goes_on():
    @cuda.jit(device=True)
    def checked(x):
        if x < 0:
            raise ValueError("negative")
        return x

    @cuda.jit(debug=True)
    def copy(a, out):
        out[cuda.grid(1)] = checked(a[cuda.grid(1)]) + float32(1)

    a, out = np.zeros(128, np.float32), np.zeros(128, np.float32)
    a[70] = -1
    with pytest.raises(ValueError, match=r"(?s)negative.*block \(1, 0, 0\), thread \(6, 0, 0\).*raise ValueError"):
        copy[2, 64](a, out)
    assert np.flatnonzero(out == 0).tolist() == [70]
    copy[2, 64](abs(a), out)
    assert out[70] == 2


def test_output_arrives_in_order_with_pythons(python):
    program = """
        from lanewise import cuda

        @cuda.jit
        def speak(n):
            print("kernel", n, 0.5, n > 1)

        print("before")
        speak[1, 1](3)
        cuda.synchronize()
        print("after")
    """
    result = python("main.py", files={"main.py": program}, PYTHONUNBUFFERED="")
    assert result.stdout == "before\nkernel 3 0.500000 True\nafter\n"


def test_a_wild_store_says_how_to_find_its_line(python):
    program = """
        import numpy as np
        from lanewise import cuda

        @cuda.jit
        def wild(a, i):
            a[i] = 1

        wild[1, 1](np.zeros(1), 2**30)
    """
    result = python("main.py", files={"main.py": program})
    assert result.returncode == 1
    assert "DeviceError: a kernel used memory outside its arrays" in result.stderr
    assert "LANEWISE_DEVICE=cpu" in result.stderr


def test_after_a_fault_every_use_of_the_gpu_is_an_error_and_the_cpu_goes_on(python):
    program = """
        import numpy as np
        import lanewise as lw

        @lw.kernel
        def store(a, i):
            a[i] = 1

        queue, host = lw.Queue(), np.zeros(1)
        a = queue.to_device(host)
        event = queue.submit(store[1, 1], a, 2**30)
        for use in (event.wait, a.copy_to_host, lambda: store[1, 1](host, 0), lw.Queue, lw.cuda.synchronize):
            try:
                use()
            except lw.DeviceError as error:
                print("kernel store" in str(error))
        del a, event, queue
        with lw.Device("cpu"):
            store[1, 1](host, 0)
        print(host[0] == 1)
    """
    result = python("main.py", files={"main.py": program})
    assert (result.returncode, result.stdout.split()) == (0, ["True"] * 6), result.stderr


def test_a_kernel_that_is_running_at_exit_is_finished(python, tmp_path):
    program = """
        import numpy as np
        import lanewise as lw

        @lw.kernel
        def dawdle(a):
            for _ in range(25_000):
                lw.cuda.nanosleep(100_000)
            a[0] = 1

        lw.Queue().submit(dawdle[1, 1], np.memmap("data", np.uint8, "w+", shape=1))
    """
    result = python("main.py", files={"main.py": program})
    assert (result.returncode, result.stderr, (tmp_path / "data").read_bytes()) == (0, "", b"\1")


def test_a_child_that_is_forked_after_another_library_started_cuda_is_told_to_spawn(python):
    program = """
        import ctypes, os
        import lanewise as lw

        ctypes.CDLL("libcuda.so.1").cuInit(0)
        if os.fork() == 0:
            lw.Device("cuda")
        os.wait()
    """
    assert "spawn" in python("main.py", files={"main.py": program}).stderr


def test_a_forked_child_is_told_to_spawn(python):
    program = """
        import os
        import numpy as np
        import lanewise as lw

        a = lw.cuda.to_device(np.ones(3))
        if os.fork() == 0:
            try:
                a.copy_to_host()
            except lw.DeviceError as error:
                print(error)
        else:
            assert os.wait()[1] == 0
            print(a.copy_to_host().sum())
    """
    result = python("main.py", files={"main.py": program})
    assert "spawn" in result.stdout
    assert result.stdout.endswith("3.0\n")


def test_large_launches_of_many_sizes_compile_three_times():
    @cuda.jit
    def number(a):
        if cuda.grid(1) < a.size:
            a[cuda.grid(1)] = a.size

    for size in range(100_000, 100_010):
        a = np.zeros(size)
        number[size // 256 + 1, 256](a)
        assert (a == size).all()
    assert sum(typed.variants for typed in number.overloads.values()) == 3
