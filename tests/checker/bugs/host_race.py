import numpy as np

import lanewise as lw
from checker.bugs import count, zeros
from lanewise import cuda


def staging_buffer_refilled_during_its_copy(fixed):
    staging, device, stream = cuda.pinned_array(8, np.int32), cuda.device_array((2, 8), np.int32), cuda.stream()
    for row in range(2):
        staging[:] = row
        device[row].copy_to_device(staging, stream)  # !
        if fixed:
            stream.synchronize()
    stream.synchronize()


def input_of_submit_changed_before_the_wait(fixed):
    @cuda.jit
    def k(a, out):
        out[cuda.grid(1)] = a[cuda.grid(1)]  # !

    a, queue = count(32), lw.Queue()
    event = queue.submit(k[1, 32], a, zeros(32))
    if fixed:
        event.wait()
    a[3] = -1
    queue.wait()


def managed_element_that_the_kernel_writes(fixed):
    @cuda.jit
    def k(a):
        a[cuda.grid(1)] = 1  # !

    a = cuda.managed_array(64, np.int32)
    a[:] = 0
    k[1, 32](a)
    a[32 if fixed else 31] = 5
    k[1, 33](a)
    cuda.synchronize()


def mapped_array_changed_by_the_host_and_not_by_a_copy(fixed):
    @cuda.jit
    def k(a, out):
        out[0] = a[0]  # !

    a, stream = cuda.mapped_array(1, np.int32), cuda.stream()
    a[0] = 1
    k[1, 1, stream](a, cuda.device_array(1, np.int32))
    if fixed:
        cuda.to_device(count(1)).copy_to_host(a, stream)
    else:
        a[0] = 2
    stream.synchronize()
