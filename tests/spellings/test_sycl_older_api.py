"""numba-dppy's API: `kernel[global_size, local_size]` and the `get_...` functions."""

import math

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, float32, int32, sycl


@sycl.kernel
def count_visits(visits):
    sycl.atomic.add(visits, sycl.get_global_id(0), 1)


@sycl.func
def flat_id():
    flat = 0
    for dimension in range(sycl.get_work_dim()):
        flat = flat * sycl.get_global_size(dimension) + sycl.get_global_id(dimension)
    return flat


@sycl.kernel
def count_flat_visits(visits):
    sycl.atomic.add(visits, flat_id(), 1)


@sycl.kernel
def describe(out):
    for d in range(3):
        out[flat_id(), :, d] = (
            sycl.get_global_id(d),
            sycl.get_local_id(d),
            sycl.get_group_id(d),
            sycl.get_global_size(d),
            sycl.get_local_size(d),
            sycl.get_num_groups(d),
        )


def described(global_size, local_size):
    """Checks that the queries agree with each other and with the range, and gives the local size."""
    padded = (*global_size, 1, 1)[:3]
    out = np.full((math.prod(padded), 6, 3), -1, np.int32)
    describe[global_size, local_size](out)
    global_id, local_id, group_id, global_sizes, local_sizes, groups = out.transpose(1, 0, 2)
    np.testing.assert_array_equal(global_id, np.indices(padded).reshape(3, -1).T)
    assert (global_sizes == padded).all()
    assert (local_sizes == local_sizes[0]).all()
    assert (groups * local_sizes == global_sizes).all()
    assert (local_id == global_id % local_sizes).all()
    assert (group_id == global_id // local_sizes).all()
    return tuple(local_sizes[0, : len(global_size)])


@pytest.mark.parametrize("size", [0, 1, 31, 257, 10007, 100003])
def test_exactly_the_work_items_asked_for_run(size):
    for launcher in (count_visits[size, sycl.DEFAULT_LOCAL_SIZE], count_visits[size], count_visits[[size], None]):
        visits = np.zeros(size + 300, np.int32)
        launcher(visits)
        np.testing.assert_array_equal(visits, np.arange(visits.size) < size)


@pytest.mark.parametrize(
    "shape", [(7, 13), (211, 3), (3, 0), (5, 7, 11), (601, 1, 67), (2_200_003, 1), (70_001, 2, 33)]
)
def test_every_work_item_of_several_dimensions_runs_once(shape):
    visits = np.zeros(math.prod(shape) + 100, np.int32)
    count_flat_visits[shape, sycl.DEFAULT_LOCAL_SIZE](visits)
    np.testing.assert_array_equal(visits, np.arange(visits.size) < math.prod(shape))


def test_a_tall_range_is_not_held_to_the_limits_of_cudas_grid():
    @sycl.kernel
    def mark(out):
        if sycl.get_global_id(1) == sycl.get_global_size(1) - 1:
            out[sycl.get_global_id(0)] += 1

    out = np.zeros(600_011, np.int8)
    mark[(out.size, 37), []](out)
    assert (out == 1).all()


@pytest.mark.parametrize(
    ("global_size", "local_size"),
    [
        ((96,), (32,)),
        ((6, 20), (3, 5)),
        ((4, 6, 8), (2, 3, 4)),
        ((256, 4, 2), (128, 2, 1)),
        ((70_000, 2), (1, 2)),
        ((2, 66_000, 1), (2, 1, 1)),
    ],
)
def test_the_queries_describe_a_given_local_size(global_size, local_size):
    assert described(global_size, local_size) == local_size


@pytest.mark.parametrize(
    ("global_size", "chosen"),
    [
        ((10,), (10,)),
        ((1021,), (1021,)),
        ((4096,), (256,)),
        ((10007,), (1,)),
        ((35, 100), (1, 100)),
        ((1031, 3), (1, 1)),
    ],
)
def test_the_queries_agree_with_each_other_when_we_choose(global_size, chosen):
    assert described(global_size, sycl.DEFAULT_LOCAL_SIZE) == chosen


def test_a_prime_range_runs_in_full_blocks_with_the_last_dimension_along_x():
    shapes = []

    def note(record):
        if "block" in record.metadata:
            shapes.append(record.metadata["block"])

    with lw.trace.subscribe(note):
        count_visits[100003](np.zeros(100003, np.int32))
        count_flat_visits[(211, 401), None](np.zeros(211 * 401, np.int32))
        count_flat_visits[(8, 64), (2, 16)](np.zeros(512, np.int32))
    assert list(dict.fromkeys(shapes)) == ["(256, 1, 1)", "(32, 8, 1)", "(16, 2, 1)"]


@pytest.mark.parametrize(("size", "local_size"), [(10, []), (1031, []), (2048, []), (192, 64)])
def test_local_memory_and_barriers_work_at_any_local_size(size, local_size):
    @sycl.kernel
    def reverse_groups(a, sizes):
        tile = sycl.local.array(shape=1024, dtype=float32)
        i, k, n = sycl.get_global_id(0), sycl.get_local_id(0), sycl.get_local_size(0)
        tile[k] = a[i]
        sycl.barrier(sycl.CLK_LOCAL_MEM_FENCE)
        a[i] = tile[n - 1 - k]
        sizes[i] = n

    a, sizes = np.arange(size, dtype=np.float32), np.zeros(size, np.int64)
    reverse_groups[size, local_size](a, sizes)
    np.testing.assert_array_equal(a, np.arange(size).reshape(-1, sizes[0])[:, ::-1].ravel())


def test_a_barrier_alone_makes_a_small_range_one_group():
    @sycl.kernel
    def rotate(a):
        i = sycl.get_global_id(0)
        value = a[(i + 1) % a.size]
        sycl.mem_fence(sycl.CLK_GLOBAL_MEM_FENCE)
        sycl.barrier()
        a[i] = value

    a = np.arange(701)
    rotate[701](a)
    np.testing.assert_array_equal(a, np.roll(np.arange(701), -1))


def test_a_sub_group_barrier_orders_32_work_items():
    @sycl.kernel
    def swap(a):
        tile = sycl.local.array(64, int32)
        k = sycl.get_local_id(0)
        tile[k] = k
        sycl.sub_group_barrier()
        a[k] = tile[k ^ 31]

    a = np.zeros(64, np.int32)
    swap[64, 64](a)
    np.testing.assert_array_equal(a, np.arange(64) ^ 31)


def test_private_arrays_belong_to_one_work_item_and_atomics_give_the_old_value():
    @sycl.kernel
    def tickets(counter, out):
        own = sycl.private.array(shape=(2,), dtype=np.int64)
        own[0] = sycl.atomic.add(counter, 0, 1)
        own[1] = sycl.atomic.sub(counter, 1, 2)
        sycl.barrier(sycl.CLK_LOCAL_MEM_FENCE | sycl.CLK_GLOBAL_MEM_FENCE)
        out[sycl.get_global_id(0)] = own[0]

    counter, out = np.zeros(2, np.int64), np.zeros(50, np.int64)
    tickets[50, 10](counter, out)
    assert (counter.tolist(), sorted(out)) == ([50, -100], list(range(50)))


@pytest.mark.cpu
def test_a_recursive_function_can_ask_for_the_range():
    @sycl.func
    def total(n):
        if n == 0:
            return 0
        return total(n - 1) + sycl.get_global_size(0)

    @sycl.kernel
    def run(out):
        out[sycl.get_global_id(0)] = total(3)

    out = np.zeros(7, np.int64)
    run[7](out)
    assert (out == 21).all()


def test_a_launch_waits_even_with_device_arrays():
    visits = cuda.to_device(np.zeros(1 << 20, np.int32))
    count_visits[visits.size](visits)
    assert visits.device.default_queue.done


def test_a_launcher_goes_to_a_queue_and_into_a_graph():
    queue = lw.Queue()
    visits = queue.to_device(np.zeros(40, np.int32))
    queue.submit(count_visits[37], visits).wait()
    with queue.capture() as graph:
        count_visits[37, None, queue](visits)
    graph.replay().wait()
    np.testing.assert_array_equal(visits.copy_to_host(), 2 * (np.arange(40) < 37))


@pytest.mark.parametrize(
    ("configuration", "message"),
    [
        ((10, 3), "the local size 3 does not divide the global size 10"),
        (((8, 9), (2, 2)), r"\(2, 2\) does not divide the global size \(8, 9\) in dimension 1"),
        (((8, 8), 4), "same number of dimensions"),
        ((2048, 2048), "a work-group can have at most 1024 work-items"),
        ((8, 0), "a local size must be positive"),
        (-1, "cannot be negative"),
        (2.5, "the number of work-items must be an integer"),
        (((1, 1, 1, 1), None), "1 to 3 dimensions"),
        ((1, 1, 0, 0), r"\[global_size, local_size\]"),
        (((2**40, 2**40), None), "needs more than 2147483647 groups"),
    ],
)
def test_a_bad_configuration_is_a_launch_error_in_sycls_words(configuration, message):
    with pytest.raises(lw.LaunchError, match=message):
        count_visits[configuration](np.zeros(10, np.int32))


def test_misuse_on_the_host_says_how_to_launch():
    with pytest.raises(lw.LaunchError, match=r"count_visits\[global_size, local_size\]"):
        count_visits(np.zeros(1))
    with pytest.raises(lw.LaunchError, match="takes 1 argument, but got 0"):
        count_visits[1]()
    with pytest.raises(lw.Error, match="sycl.get_global_id can only be used inside a kernel"):
        sycl.get_global_id(0)
    with pytest.raises(lw.LaunchError, match="flat_id is a device function"):
        flat_id()


def test_compile_errors_advise_in_the_kernels_own_words():
    @sycl.kernel
    def allocates(a):
        a[0] = np.zeros(3)[0]

    @sycl.kernel
    def fourth_dimension(a):
        a[sycl.get_global_id(3)] = 1

    @cuda.jit
    def in_cuda(a):
        a[sycl.get_global_id(0)] = 1

    with pytest.raises(lw.CompileError, match="use private.array or local.array"):
        allocates[1](np.zeros(1))
    with pytest.raises(lw.CompileError, match=r"get_global_id\(\) expects 0, 1 or 2"):
        fourth_dimension[1](np.zeros(1))
    with pytest.raises(lw.CompileError, match="declare the kernel with sycl.kernel"):
        in_cuda[1, 1](np.zeros(1))


def test_a_signature_types_the_kernel_at_once_and_converts_numbers():
    @sycl.kernel("void(float32[:, :], float32)", access_types={"write_only": ["a"]})
    def fill(a, value):
        a[sycl.get_global_id(0), sycl.get_global_id(1)] = value / 2

    assert list(fill.overloads) == [("NdRange(2)", "float32[:, :]", "float32")]
    a = np.zeros((3, 5), np.float32)
    fill[a.shape, []](a, 3)
    assert (a == 1.5).all()
    with pytest.raises(lw.LaunchError, match="No matching definition"):
        fill[a.shape, []](a.astype(np.float64), 3)


def test_source_needs_no_range():
    assert "blockIdx.x" in count_visits.source("cuda", np.zeros(4, np.int32))
