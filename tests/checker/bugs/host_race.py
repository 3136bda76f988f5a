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


def managed_result_read_before_the_wait(fixed):
    @cuda.jit
    def k(a):
        a[cuda.grid(1)] = 7  # !

    a = cuda.managed_array(32, np.int32)
    k[1, 32](a)
    k[1, 1](cuda.device_array(1, np.int32))
    if fixed:
        cuda.synchronize()
    assert a[5] == 7  # !
    cuda.synchronize()


def download_used_before_it_has_ended(fixed):
    result, stream = cuda.pinned_array(8, np.int32), cuda.stream()
    cuda.to_device(count(8)).copy_to_host(result, stream)  # !
    (stream if fixed else cuda.stream()).synchronize()
    assert result.sum() == 28  # !


def chunk_read_while_its_stream_is_still_busy(fixed):
    @cuda.jit
    def k(a):
        a[cuda.grid(1)] = 1  # !

    a, streams = cuda.mapped_array((2, 5120), np.int32), [cuda.stream(), cuda.stream()]
    for row in range(2):
        k[20, 256, streams[row]](a[row])
    streams[0].synchronize()
    assert a[0 if fixed else 1].all()  # !


def output_of_submit_read_before_its_event(fixed):
    @cuda.jit
    def k(out):
        out[cuda.grid(1)] = 3  # !

    out = zeros(4096)
    event = lw.Queue().submit(k[16, 256], out)
    if fixed:
        event.wait()
    assert out.max() == 3  # !
    event.wait()
