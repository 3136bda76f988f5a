import weakref

import numpy as np
import pytest
from runtime_kernels import add_one
from runtime_programs import run

import lanewise as lw
from lanewise import cuda

pytestmark = pytest.mark.cpu


def test_arrays_that_the_machine_could_never_fill_are_refused_before_they_are_touched():
    arrays = []
    with pytest.raises(lw.DeviceError, match=r"(?s)out of memory on cpu.*help: "):
        arrays.extend(cuda.device_array(lw.Device().memory_bytes // 8, np.uint8) for _ in range(1000))
    assert lw.Device().memory_info()[0] <= lw.Device().memory_bytes // 8
    arrays.clear()
    assert cuda.to_device(np.ones(2**20)).copy_to_host().all()


def test_under_a_limit_on_memory_each_step_says_so_and_works_again_afterwards(python):
    body = """
        import resource

        big = cuda.device_array(2**26, np.uint8)
        count[64, 64](np.zeros(2**20))
        steps = [
            lambda: cuda.device_array(2**25, np.uint8),
            lambda: cuda.pinned_array(2**25, np.uint8),
            big.copy_to_host,
            lambda: adder(7, cache=False)[1, 1](np.zeros(1)),
        ]
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**24, resource.RLIM_INFINITY))
        for step in steps:
            try:
                step()
            except lw.DeviceError as error:
                print("memory" in str(error) and "help: " in str(error))
        resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
        for step in steps:
            step()
    """
    assert run(python, body).stdout.split() == ["True"] * 4


def test_a_kernel_that_is_dropped_gives_back_its_code_and_what_it_captured(python):
    body = """
        import gc, weakref

        def code_bytes():
            rows = [line.split() for line in open("/proc/self/maps")]
            spans = [row[0].split("-") for row in rows if row[1] == "r-xp" and len(row) == 5]
            return sum(int(end, 16) - int(begin, 16) for begin, end in spans)

        def reader(table):
            @cuda.jit
            def read(a):
                a[0] = table[0]
            return read

        before = code_bytes()
        tables = [cuda.to_device(np.ones(1)) for _ in range(10)]
        kernels = [reader(table) for table in tables]
        for kernel in kernels:
            kernel[1, 1](np.zeros(1))
        print(code_bytes() > before)
        alive = [weakref.ref(each) for each in tables + kernels]
        del tables, kernels, kernel
        gc.collect()
        print(code_bytes() == before, not any(each() is not None for each in alive))
    """
    assert run(python, body).stdout.split() == ["True"] * 3


def test_a_queue_that_nobody_waits_for_lets_go_of_its_host_arrays():
    queue, alive = lw.Queue(), []
    for _ in range(1000):
        a = np.zeros(4)
        alive.append(weakref.ref(a))
        queue.submit(add_one[1, 4], a)
    assert sum(each() is not None for each in alive) < 50
