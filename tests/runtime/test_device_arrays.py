import gc

import numpy as np
import pytest
from runtime_kernels import add_one, held, warmed

import lanewise as lw
from lanewise import cuda

HOST = np.arange(120, dtype=np.int32).reshape(4, 5, 6)
KEYS = [
    *(1, -1, np.int8(2), slice(None), slice(3, 0, -2), slice(9, 99), ..., None, ()),
    *((1, 2), (1, 2, -3), (..., 2), (slice(None), None, 1), (slice(None, None, -1),) * 3, (0, ..., slice(1, 5, 3))),
]


@pytest.mark.parametrize("key", KEYS, ids=repr)
def test_indexing_is_numpys(key):
    part = cuda.to_device(HOST)[key]
    assert isinstance(part, lw.Array) == isinstance(HOST[key], np.ndarray)
    np.testing.assert_array_equal(np.asarray(part), HOST[key], strict=True)


@pytest.mark.parametrize("key", KEYS, ids=repr)
@pytest.mark.parametrize("kind", ["number", "host", "device", "other type"])
def test_assignment_is_numpys(key, kind):
    device, expected = cuda.to_device(HOST), HOST.copy()
    value = 7.9 if kind == "number" else np.asarray(-HOST[key], np.float32 if kind == "other type" else np.int32)
    device[key] = value if kind in ("number", "host") else cuda.to_device(value)
    expected[key] = value
    np.testing.assert_array_equal(device.copy_to_host(), expected)


def test_assignment_broadcasts():
    device = cuda.device_array((2, 3))
    device[:] = [1, 2, 3]
    assert device.copy_to_host().tolist() == [[1, 2, 3]] * 2
    with pytest.raises(ValueError, match=r"shape \(2,\) into one of shape \(2, 3\)"):
        device[:] = [1, 2]


@pytest.mark.parametrize("size", [10, 1_000_000])
def test_an_overlapping_assignment_reads_before_it_writes(size):
    host = np.arange(size)
    device = cuda.to_device(host)
    device[1:] = device[:-1]
    device[:] = device[::-1]
    np.testing.assert_array_equal(device.copy_to_host(), np.r_[0, host[:-1]][::-1])


@pytest.mark.parametrize("key", [4, -5, (0, 0, 0, 0), (..., ...), [0, 1], np.array([0]), 1.0, True], ids=repr)
def test_a_bad_index_is_an_index_error(key):
    with pytest.raises(IndexError):
        cuda.to_device(HOST)[key]


@pytest.mark.parametrize("view", [lambda a: a, np.asfortranarray, lambda a: a[::2, ::-1], lambda a: a[:0]])
def test_any_layout_goes_to_the_device_and_back(view):
    host = view(np.arange(700 * 900, dtype=np.float32).reshape(700, 900))
    device = cuda.to_device(host)
    assert (device.shape, device.dtype, device.size, device.nbytes) == (host.shape, host.dtype, host.size, host.nbytes)
    assert device.is_f_contiguous() == host.flags.f_contiguous
    np.testing.assert_array_equal(device.copy_to_host(), host)
    into = view(np.zeros((700, 900), np.float32))
    assert device.copy_to_host(into) is into
    np.testing.assert_array_equal(into, host)


def test_records_keep_their_type():
    host = np.zeros(3, np.dtype([("a", np.uint8), ("b", np.float32, (2, 2)), ("c", [("d", np.int64)])], align=True))
    host["b"] = 2
    device = cuda.to_device(host)
    device[1] = (5, 6, (7,))
    host[1] = (5, 6, (7,))
    assert device.dtype == host.dtype
    np.testing.assert_array_equal(device.copy_to_host(), host)


def test_a_copy_needs_the_same_shape_and_type():
    device = cuda.device_array(4, np.float32)
    with pytest.raises(TypeError, match="incompatible dtype"):
        device.copy_to_device(np.zeros(4))
    with pytest.raises(ValueError, match="incompatible shape"):
        device.copy_to_host(np.zeros(5, np.float32))
    with pytest.raises(ValueError, match="read-only"):
        device.copy_to_host(np.broadcast_to(np.float32(0), 4))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(-1,), (2, -1, 3), (1, 4, 1, -1)])
@pytest.mark.parametrize("key", [..., (..., slice(0, None, 2)), (slice(None), slice(1, 3))])
def test_reshape_is_numpys_and_copies_only_when_numpy_does(key, shape, order):
    device, host = cuda.to_device(HOST), HOST.copy()
    reshaped, expected = device[key].reshape(shape, order=order), host[key].reshape(shape, order=order)
    np.testing.assert_array_equal(reshaped.copy_to_host(), expected)
    reshaped[...] = expected[...] = -1
    np.testing.assert_array_equal(device.copy_to_host(), host)


def test_the_other_views_are_numpys():
    device = cuda.to_device(HOST)
    np.testing.assert_array_equal(device.ravel(), HOST.ravel())
    np.testing.assert_array_equal(device.view(np.int64), HOST.view(np.int64))
    np.testing.assert_array_equal(device.transpose((1, 0, 2)), HOST.transpose(1, 0, 2))
    np.testing.assert_array_equal(device.T, HOST.T)
    np.testing.assert_array_equal(device[:1, :, 2:3].squeeze(), HOST[0, :, 2])
    assert [len(part) for part in device.ravel().split(50)] == [50, 50, 20]
    assert [row[0, 0] for row in device] == [0, 30, 60, 90]


def test_a_view_keeps_the_memory_alive():
    view = cuda.to_device(np.arange(1000))[500:]
    gc.collect()
    others = [cuda.to_device(np.zeros(1000, np.int64)) for _ in range(4)]
    assert (view[0], others[0][500]) == (500, 0)


@pytest.mark.parametrize("size", [1, 1000, 3_000_000])
def test_memory_is_aligned_and_reused(size):
    address = cuda.device_array(size, np.uint8).address
    cuda.synchronize()
    assert address % 256 == 0
    assert cuda.device_array(size, np.uint8).address == address


def test_memory_that_one_queue_still_uses_is_not_given_to_another():
    busy, other = lw.Queue(), lw.Queue()
    dropped = busy.to_device(np.zeros(77))
    launcher = warmed(add_one, dropped)
    with held(busy):
        busy.submit(launcher, dropped)
        del dropped
        fresh = other.to_device(np.zeros(77))
    busy.wait()
    assert not fresh.copy_to_host().any()


def test_running_out_of_memory_says_what_to_do():
    with pytest.raises(lw.DeviceError, match=r"(?s)out of memory.*help:"):
        cuda.device_array(2**50, np.uint8)
    assert cuda.to_device(np.ones(1))[0] == 1


@pytest.mark.parametrize(("shape", "message"), [(-1, "negative"), ((2**40, 2**40), "too big")])
def test_an_impossible_shape_is_a_value_error(shape, message):
    with pytest.raises(ValueError, match=message):
        cuda.device_array(shape)


@pytest.mark.parametrize("allocate", [cuda.mapped_array, cuda.managed_array, cuda.pinned_array])
def test_special_host_memory_is_an_array_for_both_sides(allocate):
    a = allocate(5, np.float32)
    a[:] = 2
    add_one[1, 8](a[1:])
    cuda.synchronize()
    assert a.tolist() == [2, 3, 3, 3, 3]


def test_an_array_is_mapped_inside_the_block():
    host = np.zeros(5000)
    with cuda.mapped(host) as view:
        add_one[1, 8](view)
    assert host.sum() == 8
