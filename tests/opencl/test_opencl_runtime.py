import time

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda

pytestmark = pytest.mark.opencl


@cuda.jit
def add_one(a):
    i = cuda.grid(1)
    if i < a.size:
        a[i] += 1


PROGRAM = """
    import numpy as np
    from lanewise import cuda

    @cuda.jit
    def fill(a):
        a[0] = 7

    a = np.zeros(1)
    fill[1, 1](a)
    print(a[0], len(cuda.gpus), cuda.is_available(), "libOpenCL" in open("/proc/self/maps").read())
"""


def test_the_default_device_loads_no_opencl(python):
    result = python("main.py", files={"main.py": PROGRAM}, LANEWISE_DEVICE="")
    assert result.stdout.split()[::3] == ["7.0", "False"], result.stderr


def test_devices_lists_opencl_or_says_why_not(python, tmp_path):
    assert lw.Device().name in python("-m", "lanewise", "devices").stdout
    result = python("-m", "lanewise", "devices", OCL_ICD_VENDORS=str(tmp_path), LANEWISE_DEVICE="cpu")
    assert "No opencl device: no OpenCL driver offers a device" in result.stdout


def test_a_second_process_loads_the_kernel_from_the_disk_cache(python):
    program = PROGRAM + "    from lanewise import _core\n    print(_core.cache_statistics()['hits'])"
    first, second = (python("main.py", files={"main.py": program}, LANEWISE_CACHE_DIR="cache") for _ in range(2))
    assert [run.stdout.splitlines()[1] for run in (first, second)] == ["0", "1"]
    assert second.stdout.startswith("7.0")


def test_views_are_copied_filled_and_launched_on_in_place():
    host = np.arange(60.0).reshape(6, 10)
    device = cuda.to_device(host)
    device[::2, ::-3] = host[::2, ::-3] = 0.5
    device[1] = host[1] = -2
    device[3, 1:5] = device[5, 2::2]
    host[3, 1:5] = host[5, 2::2]
    add_one[1, 32](device[4][3:])
    add_one[1, 32](device[4][:0])
    host[4, 3:] += 1
    np.testing.assert_array_equal(device.copy_to_host(), host)


def test_queues_follow_events_and_time_them_on_the_hosts_clock():
    first, second = lw.Queue(), lw.Queue()
    a = first.to_device(np.zeros(32))
    before = time.monotonic_ns()
    one = first.submit(add_one[1, 32], a)
    two = second.submit(add_one[1, 32], a, depends=[one])
    host = np.zeros(32)
    lw.Queue("cpu").copy(host, a, depends=[two]).wait()
    assert (host == 2).all()
    assert before <= one.submit_ns <= one.start_ns <= one.end_ns <= two.end_ns <= time.monotonic_ns()


def test_a_capture_runs_only_when_it_is_replayed():
    queue = lw.Queue()
    a = queue.to_device(np.zeros(32))
    with queue.capture() as graph:
        queue.submit(add_one[1, 32], a)
    for _ in range(3):
        graph.replay()
    queue.wait()
    assert (a.copy_to_host() == 3).all()


@pytest.mark.parametrize("make", [cuda.mapped_array, cuda.managed_array])
def test_host_and_kernels_take_turns_on_mapped_memory(make):
    a = make(32, np.float64)
    for start in (0, 10):
        a[:] = start
        for _ in range(3):
            add_one[1, 32](a)
        cuda.synchronize()
        assert (a == start + 3).all()


def test_prints_reach_pythons_output_in_the_cpus_words(capsys):
    @cuda.jit
    def k(a, lines):
        for line in range(lines):
            print("100%", line - 2, a[0], a[1], line > 0, np.uint64(-1))

    a = np.array([-np.nan, 1e20])
    for lines in (2, 500):
        with lw.Device("cpu"):
            k[1, 1](a, lines)
        expected = capsys.readouterr().out
        k[1, 1](a, lines)
        assert capsys.readouterr().out == expected
        assert expected.count("\n") == lines

    with pytest.raises(lw.DeviceError, match="some lines are missing"):
        k[1, 1](a, 600_000)


def test_an_exception_in_a_device_function_ends_only_its_thread_and_reaches_the_host():
    @cuda.jit(device=True)
    def checked(value):
        if value == 37:
            raise KeyError("unlucky")
        return value

    @cuda.jit(debug=True)
    def k(out):
        t = checked(cuda.grid(1))
        out[t] = cuda.syncthreads_count(1)

    out = np.zeros(64, np.int32)
    with pytest.raises(KeyError, match="unlucky"):
        k[2, 32](out)
    assert out.tolist() == [32] * 32 + [31] * 5 + [0] + [31] * 26
    k[1, 32](out)


def test_a_trace_holds_the_calls_of_the_driver():
    names = []
    with lw.trace.subscribe(lambda record: names.append(record.name)):
        add_one[1, 32](np.zeros(32))
    assert {"add_one", "clEnqueueNDRangeKernel"} <= set(names)


def test_an_array_that_is_too_large_is_refused_when_it_is_made():
    with pytest.raises(lw.DeviceError, match="out of memory on opencl"):
        cuda.device_array(lw.Device().memory_bytes + 2**20, np.uint8)


def test_a_forked_child_is_told_that_it_cannot_use_opencl(python):
    program = PROGRAM + (
        "    import os\n    if os.fork() == 0:\n        fill[1, 1](a)\n    os.wait()\n    fill[1, 1](a)\n"
    )
    result = python("main.py", files={"main.py": program})
    assert result.returncode == 0
    assert "OpenCL cannot be used in a process forked" in result.stderr
