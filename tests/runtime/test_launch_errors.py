import numpy as np
import pytest
from runtime_kernels import add_one, copy_1d, store

import lanewise as lw
from lanewise import cuda, float32


@pytest.mark.parametrize(
    ("configuration", "message"),
    [
        (4, "a launch configuration is"),
        ((1, 1, 0, 0, 0), "a launch configuration is"),
        ((0, 32), "positive number of blocks along x, got 0"),
        ((1, 0), "positive number of threads along x, got 0"),
        (((1, -2), 32), "positive number of blocks along y, got -2"),
        ((2.5, 32), "number of blocks must be an integer, but is 2.5"),
        ((1, (4, np.float64(2))), "number of threads must be an integer"),
        (("1", 32), "number of blocks must be an integer"),
        ((1, 1025), "at most 1024 threads along x"),
        ((1, (32, 33)), r"at most 1024 threads, but \(32, 33, 1\) has 1056"),
        ((1, (1, 1, 65)), "at most 64 threads along z"),
        (((1, 65536), 1), "at most 65535 blocks along y"),
        (((1, 1, 65536), 1), "at most 65535 blocks along z"),
        ((2**31, 1), "at most 2147483647 blocks along x"),
        ((2**70, 1), "at most 2147483647 blocks along x"),
        (((), 1), "1 to 3 dimensions"),
        ((1, (1, 1, 1, 1)), "1 to 3 dimensions"),
        ((1, 1, "stream"), "expected a stream"),
        ((1, 1, 0, -1), "cannot be negative"),
        ((1, 1, 0, 48 * 1024 + 1), "max_shared_bytes=49153"),
        ((1, 1, 0, 2**62), "never more than"),
    ],
)
def test_a_bad_configuration_is_refused_before_any_data_changes(configuration, message):
    a = np.zeros(4)
    with pytest.raises(lw.LaunchError, match=message):
        add_one[configuration](a)
    assert not a.any()


@pytest.mark.parametrize("blocks", [2, np.int32(2), (2,), [2, 1], (np.uint8(2), 1, 1), np.array([2, 1])])
def test_a_size_is_any_integer_or_sequence_of_them(blocks):
    a = np.zeros(8)
    add_one[blocks, 3](a)
    assert a.tolist() == [1] * 6 + [0] * 2


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ([1.0, 2.0], "(?s)argument `a` of kernel add_one.*got list.*numpy.asarray"),
        ("text", "got str"),
        ({}, "got dict"),
        (2**64, "does not fit in 64 bits"),
        (np.zeros(2, ">f4"), "big-endian"),
        (np.zeros(2, object), "Python objects"),
        (np.zeros(2, ">U3"), "big-endian"),
        (np.zeros(2, [("x", ">i4")]), "big-endian"),
        (np.ma.zeros(2), "masked arrays"),
    ],
)
def test_an_argument_that_no_kernel_takes_is_refused_with_the_reason(argument, message):
    with pytest.raises(lw.LaunchError, match=message):
        add_one[1, 1](argument)


@pytest.mark.parametrize("count", [0, 1, 3])
def test_the_wrong_number_of_arguments_is_refused(count):
    with pytest.raises(lw.LaunchError, match=rf"copy_1d\(target, source\) takes 2 arguments, but got {count}"):
        copy_1d[1, 1](*[np.zeros(1)] * count)


def test_keyword_arguments_are_refused():
    with pytest.raises(lw.LaunchError, match="by position"):
        store[1, 1](np.zeros(1), value=1)


def test_a_call_without_a_configuration_says_how_to_give_one():
    with pytest.raises(lw.LaunchError, match=r"add_one\[blocks, threads\]"):
        add_one(np.zeros(1))


def test_a_device_function_can_be_neither_launched_nor_called_by_the_host():
    helper = lw.device(lambda x: x)
    for call in (helper, helper[1, 1]):
        with pytest.raises(lw.LaunchError, match="is a device function"):
            call(1)


def test_a_read_only_array_may_be_read_but_not_written():
    frozen, free = np.arange(4.0), np.zeros(4)
    frozen.flags.writeable = False
    copy_1d[1, 4](free, frozen)
    assert free.tolist() == [0, 1, 2, 3]
    with pytest.raises(lw.LaunchError, match=r"(?s)writes to `target`.*read-only.*target\[i\] = source\[i\]"):
        copy_1d[1, 4](frozen, free)


def test_more_than_48_kib_of_shared_memory_needs_an_option():
    def large(out):
        tile = cuda.shared.array(16384, float32)
        tile[16383] = 5
        out[0] = tile[16383]

    out = np.zeros(1)
    with pytest.raises(lw.LaunchError, match="65536 bytes of static"):
        cuda.jit(large)[1, 1](out)

    @cuda.jit(max_shared_bytes=65536)
    def dynamic(out):
        tile = cuda.shared.array(0, float32)
        tile[16383] = 5
        out[0] = tile[16383]

    dynamic[1, 1, 0, 65536](out)
    assert out[0] == 5


def test_a_block_beyond_the_launch_bounds_is_refused():
    bounded = cuda.jit(launch_bounds=64)(add_one.py_func)
    a = np.zeros(100)
    bounded.forall(100)(a)
    with pytest.raises(lw.LaunchError, match="allow 64 threads"):
        bounded[1, 65](a)
    assert (a == 1).all()


@pytest.mark.skipif(lw.Device().backend == "opencl", reason="OpenCL has no grid barrier")
def test_a_grid_too_large_for_a_grid_barrier_is_refused():
    @cuda.jit
    def together(a):
        cuda.cg.this_grid().sync()

    with pytest.raises(lw.LaunchError, match="all its blocks must run at once"):
        together[100_000, 256](np.zeros(1))


@pytest.mark.gpu
def test_devices_cannot_be_mixed():
    on_cpu, on_gpu = lw.Queue("cpu").to_device(np.zeros(4)), cuda.to_device(np.zeros(4))
    with pytest.raises(lw.LaunchError, match="`source` is on cuda:0, but `target` is on cpu"):
        copy_1d[1, 4](on_cpu, on_gpu)
    with pytest.raises(lw.LaunchError, match="the queue is on cuda:0"):
        add_one[1, 4, cuda.stream()](on_cpu)
