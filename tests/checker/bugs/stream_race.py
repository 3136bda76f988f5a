import numpy as np

import lanewise as lw
from checker.bugs import count, zeros
from lanewise import cuda


def kernel_before_its_producer_has_ended(fixed):
    @cuda.jit
    def produce(a):
        a[cuda.grid(1)] = 1  # !

    @cuda.jit
    def consume(a, out):
        out[cuda.grid(1)] = a[cuda.grid(1)]  # !

    a, first, second = cuda.device_array(64), cuda.stream(), cuda.stream()
    produce[2, 32, first](a)
    if fixed:
        event = cuda.event()
        event.record(first)
        event.wait(second)
    consume[2, 32, second](a, cuda.device_array(64))


def event_recorded_too_early(fixed):
    @cuda.jit
    def increment(a):
        a[cuda.grid(1)] += 1  # !

    a, first, second = cuda.to_device(zeros(32)), lw.Queue(), lw.Queue()
    early = first.submit(increment[1, 32], a)
    late = first.submit(increment[1, 32], a)
    second.submit(increment[1, 32], a, depends=[late if fixed else early])


def host_waits_for_the_wrong_queue(fixed):
    @cuda.jit
    def increment(a):
        a[cuda.grid(1)] += 1  # !

    a, queues = zeros(32), [lw.Queue() for _ in range(3)]
    queues[1].barrier([queues[0].submit(increment[1, 32], a)])
    queues[1 if fixed else 2].wait()
    queues[2].submit(increment[1, 32], a)


def independent_queue_and_the_default_one(fixed):
    @cuda.jit
    def increment(a):
        a[cuda.grid(1)] += 1  # !

    a = cuda.to_device(zeros(32))
    increment[1, 32, cuda.stream() if fixed else lw.Queue()](a)
    increment[1, 32](a)


def chunks_that_share_one_element(fixed):
    @cuda.jit
    def fill(a, first, step):
        a[first + step * cuda.grid(1)] = first  # !

    a = cuda.device_array(64, np.int16)
    fill[1, 32, cuda.stream()](a, 0, 2)
    fill[1, 32 if fixed else 2, cuda.stream()](a, 1, 2 if fixed else 1)


def result_copied_on_another_stream(fixed):
    @cuda.jit
    def produce(a):
        a[cuda.grid(1)] = 1  # !

    a, stream = cuda.device_array(32), cuda.stream()
    produce[1, 32, stream](a)
    a.copy_to_host(stream=stream if fixed else cuda.stream())  # !


def input_refilled_while_it_is_read(fixed):
    @cuda.jit
    def consume(a, out):
        out[cuda.grid(1)] = a[cuda.grid(1)]  # !

    a, pinned = cuda.to_device(count(32)), cuda.pinned_array(32, np.int32)
    consume[1, 32, cuda.stream()](a, cuda.device_array(32))
    if fixed:
        cuda.synchronize()
    a.copy_to_device(pinned, stream=cuda.stream())  # !


def two_copies(fixed):
    first, second = lw.Queue(), lw.Queue()
    a, b, c = (cuda.to_device(count(8)) for _ in range(3))
    done = first.copy(b, a)  # !
    second.copy(c, b, depends=[done] if fixed else [])  # !


def plain_read_of_what_atomics_update(fixed):
    @cuda.jit
    def tally(total):
        cuda.atomic.add(total, 0, 1)  # !

    @cuda.jit
    def look(total, out):
        out[0] = cuda.atomic.add(total, 0, 0) if fixed else total[0]  # !

    total = cuda.to_device(zeros(1))
    tally[1, 32, cuda.stream()](total)
    look[1, 1, cuda.stream()](total, cuda.device_array(1))
