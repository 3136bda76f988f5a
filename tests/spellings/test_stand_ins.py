"""The stand-ins for dpnp and dpctl."""

import pickle

import numpy as np
import pytest

import lanewise as lw
from lanewise import _dpctl as dpctl, _dpnp as dpnp, sycl
from lanewise._dpctl import tensor as dpt


@sycl.kernel
def double(item, a):
    a[item.get_id(0), item.get_id(1)] *= 2


@pytest.mark.parametrize("library", [dpnp, dpt])
@pytest.mark.parametrize(
    "create",
    [
        lambda xp: xp.zeros((2, 3), dtype=xp.int32),
        lambda xp: xp.ones(4),
        lambda xp: xp.full((2, 2), 7, order="F"),
        lambda xp: xp.arange(1, 10, 2, dtype=xp.float32),
        lambda xp: xp.linspace(0, 1, num=5),
        lambda xp: xp.eye(3),
        lambda xp: xp.asarray([[1, 2], [3, 4]], dtype="f4"),
        lambda xp: xp.reshape(xp.arange(6), (3, 2)),
        lambda xp: xp.zeros_like(xp.ones((2, 3), order="F")),
        lambda xp: xp.ones_like(xp.arange(3), dtype=xp.complex64),
        lambda xp: xp.full_like(xp.arange(3), 2.5),
        lambda xp: xp.zeros(0, dtype=xp.bool if xp is not np else bool),
    ],
)
def test_arrays_are_made_as_in_numpy(library, create):
    made, expected = create(library), create(np)
    assert isinstance(made, dpt.usm_ndarray)
    assert (made.dtype, made.shape, made.flags.f_contiguous) == (
        expected.dtype,
        expected.shape,
        expected.flags.f_contiguous,
    )
    np.testing.assert_array_equal(library.asnumpy(made), expected)


def test_a_kernel_writes_through_views_and_the_host_reads_the_result():
    a = dpnp.arange(12.0, usm_type="shared").reshape(3, 4)
    sycl.call_kernel(double, sycl.Range(2, 3), a.T[::2])
    a[0, 1] = -1
    a[a > 16] = 0
    a += dpnp.ones(4)
    expected = np.array([[1, 0, 5, 4], [9, 6, 13, 8], [17, 10, 1, 12]])
    assert dpnp.array_equal(a, expected)
    assert (int(a[2, 0]), float(a.sum()), a.usm_type, a.strides, str(a[0])) == (
        17,
        86,
        "shared",
        (4, 1),
        "[1. 0. 5. 4.]",
    )
    assert dpnp.allclose(pickle.loads(pickle.dumps(a * 2)), 2 * expected)
    assert dpnp.asarray(a) is a is not dpnp.array(a)


def test_random_arrays_follow_their_seed():
    dpnp.random.seed(3)
    first = dpnp.random.uniform(2, 3, 5)
    dpnp.random.seed(3)
    assert ((first == dpnp.random.uniform(2, 3, 5)) & (first >= 2)).all()


def test_bytes_are_copied_in_and_out_of_device_memory():
    queue, host = dpctl.SyclQueue(property="enable_profiling"), np.arange(6, dtype=np.float32)
    first = dpt.usm_ndarray((2, 3), "f4", buffer="device", buffer_ctor_kwargs={"queue": queue})
    second = dpt.empty_like(first)
    first.usm_data.copy_from_host(host.view("u1"))
    copied = queue.memcpy_async(second.usm_data, first.usm_data, first.nbytes, [])
    timer = dpctl.SyclTimer()
    with timer(queue):
        events = sycl.call_kernel_async(double, sycl.Range(2, 3), (copied,), second)
    dpctl.SyclEvent.wait_for(events)
    second.usm_data.copy_to_host(host.view("u1"))
    assert host.tolist() == [0, 2, 4, 6, 8, 10]
    assert min(timer.dt.host_dt, timer.dt.device_dt) > 0
    assert second.sycl_queue == queue


@pytest.mark.parametrize("filter", ["level_zero:gpu", "level_zero:gpu:0", "opencl:gpu", "gpu", "hip:gpu,level_zero"])
def test_a_gpu_that_the_machine_lacks_is_an_error_unless_the_user_chose_a_device(filter, monkeypatch):
    gpus = [device for device in lw.devices() if device.type == "gpu"]
    monkeypatch.delenv("LANEWISE_DEVICE", raising=False)
    assert dpctl.has_gpu_devices() == bool(gpus)
    if not gpus:
        with pytest.raises(dpctl.SyclDeviceCreationError, match=f"(?s){filter}.*LANEWISE_DEVICE=cpu"):
            dpctl.SyclQueue(filter)
        with lw.check():
            assert dpctl.select_gpu_device() == lw.Device("cpu")
    monkeypatch.setenv("LANEWISE_DEVICE", "cpu")
    with sycl.device_context(filter) as queue:
        assert queue.sycl_device == lw.Device() == dpnp.zeros(1).device
        assert lw.Device() in gpus or not gpus
    assert dpt.ones(1, device=filter).device == dpctl.SyclDevice(filter) == queue.device


@pytest.mark.opencl
def test_a_device_that_exists_is_taken_and_a_wrong_filter_is_an_error():
    with dpctl.device_context("opencl:cpu:0"):
        assert (lw.Device().backend, dpctl.select_default_device().is_cpu) == ("opencl", True)
        assert dpnp.zeros(1, device="cpu").device.filter_string == "cpu"
    for filter in ("vulkan:gpu", "opencl:gpu:99", "level_zero:gpu:99"):
        with pytest.raises(dpctl.SyclDeviceCreationError, match=filter):
            dpctl.SyclDevice(filter)


@pytest.mark.parametrize(
    ("owner", "name"),
    [(dpnp, "linalg"), (dpnp.random, "gamma"), (dpt, "matmul"), (dpctl, "program"), (dpctl.memory, "as_usm_memory")],
)
def test_whatever_else_is_asked_for_is_named_as_unsupported(owner, name):
    with pytest.raises(lw.Error, match=rf"\.{name} is unsupported"):
        getattr(owner, name)
    assert not hasattr(owner, name)
