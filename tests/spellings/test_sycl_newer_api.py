"""numba-dpex's kernel API: `call_kernel`, items, accessors and atomic references."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, sycl
from lanewise.sycl import AtomicRef, LocalAccessor, MemoryOrder, MemoryScope, NdRange, Range, call_kernel


@sycl.kernel
def add_one(item, a):
    a[item.get_id(0)] += 1


@sycl.kernel
def sum_groups(item: sycl.NdItem, a, scratch, sums):
    k, group = item.get_local_id(0), item.get_group()
    scratch[k] = a[item.get_global_id(0)]
    stride = item.get_local_range(0) // 2
    while stride > 0:
        sycl.group_barrier(group)
        if k < stride:
            scratch[k] += scratch[k + stride]
        stride //= 2
    if group.leader:
        sums[group.get_group_id(0)] = scratch[0]


@pytest.mark.parametrize("shape", [(13,), (5, 7), (3, 5, 7)])
def test_an_items_linear_id_counts_with_the_last_dimension_fastest(shape):
    @sycl.kernel
    def number(item, out):
        last = item.dimensions - 1
        out[item.get_linear_id()] = item.get_id(0), item.get_id(last), item.get_range(last), item.get_linear_range()

    ids = np.indices(shape).reshape(len(shape), -1)
    out = np.zeros((ids.shape[1], 4), np.int64)
    call_kernel(number, Range(*shape), out)
    np.testing.assert_array_equal(out.T, np.broadcast_arrays(ids[0], ids[-1], shape[-1], ids.shape[1]))


def test_an_nd_item_and_its_group_know_their_places_also_in_a_device_function():
    @sycl.device_func
    def of_group(group):
        return group.get_group_linear_id(), group.get_group_range(1), group.get_group_linear_range(), group.leader()

    @sycl.kernel
    def describe(item, of_items, of_groups):
        i, j = item.get_global_id(0), item.get_global_id(1)
        of_items[i, j] = (
            item.get_global_linear_id(),
            item.get_local_linear_id(),
            item.get_global_linear_range(),
            item.get_local_linear_range(),
            item.get_global_range(1) * 10 + item.get_local_range(1),
        )
        of_groups[i, j] = of_group(item.get_group())

    of_items, of_groups = np.zeros((4, 6, 5), np.int64), np.zeros((4, 6, 4), np.int64)
    call_kernel(describe, NdRange((4, 6), (2, 3)), of_items, of_groups)
    i, j = np.indices((4, 6))
    local = i % 2 * 3 + j % 3
    np.testing.assert_array_equal(of_items, np.dstack(np.broadcast_arrays(i * 6 + j, local, 24, 6, 63)))
    np.testing.assert_array_equal(of_groups, np.dstack(np.broadcast_arrays(i // 2 * 2 + j // 3, 2, 4, local == 0)))


def test_whether_the_first_parameter_is_an_item_is_told_by_its_use_or_by_the_count():
    @sycl.device_func
    def store(item, a, value):
        a[item.get_id(0)] = value

    @sycl.kernel
    def passes_it_on(first, a):
        store(first, a, 1)

    @sycl.kernel
    def has_none(a, value=2):
        a[sycl.get_global_id(0)] += value

    def plain_function(item, a, value=4):
        a[item.get_id(0)] += value

    a = np.zeros(5)
    for kernel in (passes_it_on, has_none, plain_function):
        call_kernel(kernel, Range(5), a)
    add_one[Range(5)](a)
    assert (a == 8).all()


@pytest.mark.parametrize(("local", "dtype"), [(64, np.float32), (8, np.float32), (8, lw.int32)])
def test_a_local_accessor_is_a_groups_own_memory(local, dtype):
    a, sums = np.arange(128, dtype=np.float32), np.zeros(128 // local, np.float32)
    call_kernel(sum_groups, NdRange((128,), (local,)), a, LocalAccessor(local, dtype), sums)
    np.testing.assert_array_equal(sums, a.reshape(-1, local).sum(axis=1))


def test_two_accessors_of_one_shape_are_two_arrays():
    @sycl.kernel
    def transpose(item, a, first, second):
        i, j = item.get_local_id(0), item.get_local_id(1)
        first[i, j], second[i, j] = a[i, j], 100 * first.shape[1]
        sycl.group_barrier(item.get_group(), MemoryScope.DEVICE)
        a[i, j] = first[j, i] + second[j, i]

    a, tile = np.arange(16).reshape(4, 4), LocalAccessor(Range(4, 4), np.int64)
    call_kernel(transpose, NdRange(Range(4, 4), Range(4, 4)), a, tile, tile)
    np.testing.assert_array_equal(a, np.arange(16).reshape(4, 4).T + 400)


def test_a_private_array_is_zeroed_each_time_that_it_is_made():
    @sycl.kernel
    def count(item, out):
        for _ in range(3):
            own = sycl.PrivateArray((2, 3), out.dtype, fill_zeros=True)
            own[1, item.get_id(0) % 3] += item.get_id(0)
            out[item.get_id(0)] += own.sum()

    out = np.zeros(40, np.float32)
    call_kernel(count, Range(40), out)
    np.testing.assert_array_equal(out, 3 * np.arange(40))


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.uint32, np.float32, np.float64])
def test_an_atomic_ref_updates_loads_stores_and_exchanges(dtype):
    @sycl.kernel
    def update(item, cells, expected, seen):
        i = item.get_id(0)
        AtomicRef(cells, (0, 0)).fetch_add(i)
        AtomicRef(cells, index=(0, 1), memory_order=MemoryOrder.ACQ_REL).fetch_sub(1)
        AtomicRef(cells, (0, 2), MemoryOrder.SEQ_CST, MemoryScope.SYSTEM, sycl.AddressSpace.GLOBAL).fetch_min(i + 3)
        AtomicRef(cells[1], 0).fetch_max(200 + i)
        own = AtomicRef(seen, (i, 0))
        own.store(5)
        seen[i, 1] = own.exchange(own.load() + 2)
        seen[i, 2] = own.compare_exchange(expected, 9, i)
        seen[i, 3] = own.compare_exchange(expected_ref=expected, desired=11, expected_idx=i)

    cells, expected, seen = np.full((2, 3), 100, dtype), np.zeros(10, dtype), np.zeros((10, 4), dtype)
    call_kernel(update, Range(10), cells, expected, seen)
    assert cells.tolist() == [[145, 90, 3], [209, 100, 100]]
    assert (expected == 7).all()
    assert (seen == [11, 5, 0, 1]).all()


def test_an_atomic_ref_works_on_bits_in_local_memory_and_can_be_passed_on():
    method = "fetch_xor"

    @sycl.device_func
    def toggle(reference, bit):
        getattr(reference, method)(bit)

    @sycl.kernel
    def bits(item, cells, out):
        k = item.get_local_id(0)
        if k < 3:
            cells[k] = 0b110000 if k else 0xFF
        sycl.group_barrier(item.get_group())
        AtomicRef(cells, 0, address_space=sycl.AddressSpace.LOCAL).fetch_and(~(1 << k))
        AtomicRef(cells, 1).fetch_or(1 << k)
        toggle(AtomicRef(cells, 2), 1 << k)
        sycl.group_barrier(item.get_group())
        out[k] = cells[k % 3]

    out = np.zeros(5, np.int32)
    call_kernel(bits, NdRange((5,), (5,)), LocalAccessor(3, np.int32), out)
    assert out[:3].tolist() == [0xE0, 0b111111, 0b101111]


@pytest.mark.cpu
def test_release_and_acquire_hand_data_from_one_work_item_to_another():
    @sycl.kernel
    def hand_over(item, data, flag):
        ready = AtomicRef(flag, 0, MemoryOrder.ACQ_REL)
        if item.get_id(0) == 1:
            data[0] = 42
            sycl.atomic_fence(MemoryOrder.RELEASE, MemoryScope.DEVICE)
            AtomicRef(flag, 0).store(1)
        else:
            while not ready.load():
                pass
            data[1] = data[0]

    data = np.zeros(2)
    with lw.check() as report:
        call_kernel(hand_over, Range(2), data, np.zeros(1, np.int32))
    assert (data[1], report.findings) == (42, [])


def test_an_asynchronous_call_follows_its_events_and_gives_two():
    other = lw.Queue()
    a = other.empty(100_000, np.int64)
    copied = other.copy(a, np.arange(100_000))
    host, device = sycl.call_kernel_async(add_one, Range(a.size), (copied,), a)
    _, last = sycl.call_kernel_async(add_one, Range(a.size), [device], a)
    last.wait()
    assert host.done
    assert last.profiling_info_start <= last.profiling_info_end == last.end_ns
    np.testing.assert_array_equal(a.copy_to_host(), np.arange(100_000) + 2)


def test_an_error_in_a_kernel_names_the_work_item():
    @sycl.kernel(debug=True)
    def fails(item):
        if item.get_id(0) == 2 and item.get_id(1) == 40:
            raise ValueError("here")

    with pytest.raises(ValueError, match=r"in fails, work-item \(2, 40\)"):
        call_kernel(fails, Range(3, 50))


class ForeignMemory(bytearray):
    """What the real dpctl has behind an array."""

    __sycl_usm_array_interface__ = property(lambda self: {"data": (id(self), False)})

    def copy_to_host(self):
        return np.array(self, np.uint8)

    def copy_from_host(self, source):
        self[:] = source.tobytes()


@pytest.mark.parametrize("usm_type", ["device", "shared"])
def test_arrays_of_the_real_dpctl_go_through_the_host(usm_type):
    memory = ForeignMemory(np.arange(6).tobytes())
    backwards = SimpleNamespace(
        shape=(3,), strides=(-2,), dtype=np.int64, itemsize=8, usm_type=usm_type, usm_data=memory
    )
    backwards.__sycl_usm_array_interface__ = memory.__sycl_usm_array_interface__ | {"offset": 5}
    backwards.sycl_queue, backwards.flags = lw.Queue(), SimpleNamespace(writable=True)
    call_kernel(add_one, Range(2), backwards)
    sycl.call_kernel_async(add_one, Range(1), (), backwards)
    assert np.frombuffer(memory, np.int64).tolist() == [0, 1, 2, 4, 4, 7]


def test_ranges_are_values():
    whole = NdRange([4, np.int64(6)], Range(2, 3))
    assert (whole.global_range, whole.get_local_range()) == ((4, 6), (2, 3))
    sizes = whole.global_range
    assert (sizes.ndim, sizes.size(), sizes.get(1), sizes.dim0, sizes.dim2) == (2, 24, 6, 4, -1)
    assert pickle.loads(pickle.dumps(whole)).local_range.size() == 6
    with pytest.raises(TypeError, match="must be integers"):
        Range(2.0)
    with pytest.raises(lw.LaunchError, match="does not divide"):
        NdRange((10,), (4,))


def test_a_signature_may_name_the_item_and_hold_an_accessor():
    numbers = sycl.DpnpNdArray(ndim=1, dtype=sycl.float32, layout="C")
    typed = sycl.kernel((sycl.NdItemType(1), numbers, LocalAccessor(8, np.float32), numbers))(sum_groups.py_func)
    sums = np.zeros(2, np.float32)
    call_kernel(typed, NdRange((16,), (8,)), np.ones(16, np.float32), LocalAccessor(8, np.float32), sums)
    assert sums.tolist() == [8, 8]
    assert list(typed.overloads) == [("NdRange(1)", "float32[::1]", "local float32 (8,)", "float32[::1]")]


def test_a_call_that_does_not_fit_says_why():
    @cuda.jit
    def in_cuda(a):
        pass

    a, scratch = np.zeros(8), LocalAccessor(8, np.float64)
    for arguments, message in [
        ((add_one, 8, a), "over a Range or an NdRange, but got 8"),
        ((add_one, Range(8)), r"add_one\(item, a\) takes 1 argument after its item, but got 0"),
        ((add_one, Range(8), [1, 2]), "argument `a` of kernel add_one"),
        ((sum_groups, Range(8), a, scratch, a), "a Range has none"),
        ((in_cuda, Range(8), a), "launched in blocks and threads"),
        ((print, Range(8), a), "expected a kernel"),
    ]:
        with pytest.raises(lw.LaunchError, match=message):
            call_kernel(*arguments)
    with pytest.raises(lw.LaunchError, match="only a SYCL kernel takes a LocalAccessor"):
        in_cuda[1, 1](scratch)
    with pytest.raises(TypeError, match="positive integers"):
        LocalAccessor((4, 0), np.float32)


def second_dimension(item, a):
    a[item.get_id(1)] = 1


def local_id_of_a_range(item, a):
    a[item.get_local_id(0)] = 1


def barrier_of_an_item(item: sycl.Item, a):
    sycl.group_barrier(item)


def bits_of_a_float(item: sycl.Item, a):
    AtomicRef(a, 0).fetch_or(1)


def wrong_space(item: sycl.Item, a):
    AtomicRef(a, 0, address_space=sycl.AddressSpace.LOCAL).load()


def scope_for_an_order(item: sycl.Item, a):
    sycl.atomic_fence(MemoryScope.DEVICE, MemoryScope.DEVICE)


def list_for_an_array(item: sycl.Item, a):
    a[0] = [x for x in a][0]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (second_dimension, "the range has 1 dimension"),
        (local_id_of_a_range, "the Item of a Range has no attribute 'get_local_id'"),
        (barrier_of_an_item, r"get it with nd_item.get_group\(\)"),
        (bits_of_a_float, r"AtomicRef.fetch_or\(\) expects an array of 32 or 64-bit integers"),
        (wrong_space, "expects AddressSpace.GLOBAL"),
        (scope_for_an_order, "expects a member of MemoryOrder"),
        (list_for_an_array, "keep the values in a PrivateArray"),
    ],
)
def test_a_mistake_in_a_kernel_is_reported_at_its_line(function, message):
    with pytest.raises(lw.CompileError, match=message) as caught:
        call_kernel(function, Range(4), np.zeros(4))
    assert caught.value.line == function.__code__.co_firstlineno + 1
