import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from runtime_kernels import add_one
from runtime_programs import run

import lanewise as lw
from lanewise import cuda

THREADS = 8


def in_threads(work):
    """The results of `work(number)` on threads that start together."""
    start = threading.Barrier(THREADS)

    def begin(number):
        start.wait()
        return work(number)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(begin, range(THREADS)))


def test_threads_that_meet_at_a_new_kernel_all_get_code_for_their_types():
    kernel, types = cuda.jit(add_one.py_func, cache=False), [np.int8, np.float32]

    def work(number):
        a = np.full(100, number, types[number % 2])
        kernel[4, 32](a)
        return set(a.tolist())

    assert in_threads(work) == [{number + 1} for number in range(THREADS)]
    assert [typed.variants for typed in kernel.overloads.values()] == [1, 1]


def test_threads_compile_different_kernels_at_once():
    def work(number):
        @cuda.jit(cache=False)
        def fill(a):
            a[0] = number

        a = np.zeros(1)
        fill[1, 1](a)
        return a[0]

    assert in_threads(work) == list(range(THREADS))


@pytest.mark.parametrize("queue_for", [lambda shared: 0, lambda shared: shared, lambda shared: cuda.stream()])
def test_no_launch_is_lost_among_threads(queue_for):
    shared = lw.Queue()

    def work(number):
        queue, size = queue_for(shared), 10 ** (number % 5 + 1)
        host, device = np.zeros(size), cuda.to_device(np.zeros(size), queue)
        for _ in range(50):
            add_one.forall(size, stream=queue)(host)
            add_one.forall(size, stream=queue)(device)
            device = device.copy()
        return {*host, *device.copy_to_host()}

    assert in_threads(work) == [{50}] * THREADS


def test_each_thread_gets_the_exceptions_of_its_own_launches_and_no_others():
    @cuda.jit(debug=True)
    def picky(a, number):
        if number % 2 == 1:
            raise ValueError("odd")

    def work(number):
        a, raised = cuda.device_array(1), 0
        for _ in range(30):
            try:
                picky[4, 32](a, number)
            except ValueError:
                raised += 1
        return raised

    assert in_threads(work) == [0, 30] * (THREADS // 2)


@pytest.mark.cpu
def test_a_wait_ends_with_its_own_work_though_another_thread_has_queued_more(python):
    body = """
        first, second = cuda.mapped_array(1, np.int32), cuda.mapped_array(1, np.int32)
        first[0] = second[0] = 0

        def queue_more():
            time.sleep(1)
            endless[1, 1](second)
            first[0] = 1

        endless[1, 1](first)
        threading.Thread(target=queue_more).start()
        cuda.default_stream().synchronize()
        second[0] = 1
    """
    run(python, body)


@pytest.mark.cpu
def test_a_thread_with_a_small_stack_can_launch(python):
    body = """
        @cuda.jit
        def first(a):
            a[0] += 1

        a = np.zeros(1)
        first[1, 1](a)
        threading.stack_size(128 << 10)
        thread = threading.Thread(target=first[1, 1], args=(a,))
        thread.start()
        thread.join()
        print(a[0])
    """
    assert run(python, body).stdout == "2.0\n"
