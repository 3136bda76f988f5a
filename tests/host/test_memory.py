import numpy as np
import pytest

from lanewise import cuda


@cuda.jit
def double(a):
    i = cuda.grid(1)
    if i < a.size:
        a[i] *= 2


def test_a_device_array_has_the_shape_type_and_order_asked_for():
    array = cuda.device_array((3, 5), np.int16, order="F")
    assert (array.shape, array.dtype, array.strides) == ((3, 5), np.int16, (2, 6))
    assert cuda.device_array(4).dtype == np.float64
    assert isinstance(array, cuda.devicearray.DeviceNDArray)


@pytest.mark.parametrize("like", [cuda.device_array_like, cuda.pinned_array_like, cuda.mapped_array_like])
@pytest.mark.parametrize(
    "view",
    [lambda a: a, lambda a: a.T, lambda a: a[::2, :, 1:], lambda a: a.transpose(1, 2, 0), lambda a: a[::-1]],
    ids=["C", "F", "sliced", "permuted", "reversed"],
)
def test_an_array_like_another_is_dense_with_its_axes_in_the_same_order(like, view):
    model = view(np.zeros((4, 5, 6), np.float32))
    made, expected = like(model), np.empty_like(model)
    assert (made.shape, made.dtype, made.strides) == (expected.shape, expected.dtype, expected.strides)


@pytest.mark.parametrize("allocate", [cuda.pinned_array, cuda.mapped_array, cuda.managed_array])
def test_the_host_and_kernels_both_use_special_memory(allocate):
    array = allocate(100, np.int32)
    array[:] = np.arange(100)
    double[1, 128](array)
    cuda.synchronize()
    assert array.tolist() == list(range(0, 200, 2))


@pytest.mark.parametrize("allocate", [cuda.mapped_array, cuda.managed_array])
def test_mapped_and_managed_arrays_copy_like_device_arrays(allocate):
    array = allocate(3, np.int64)
    array.copy_to_device(np.int64([1, 2, 3]))
    copy = array.copy_to_host()
    array[0] = 9
    assert copy.tolist() == [1, 2, 3]
    assert cuda.is_cuda_array(array)


def test_what_numpy_makes_from_a_mapped_array_is_an_ordinary_array():
    array = cuda.mapped_array(4, np.int64)
    array[:] = 1
    array += 1
    assert cuda.is_cuda_array(array[1:])
    assert (type(array + 1), type(array.sum())) == (np.ndarray, np.int64)
    assert not cuda.is_cuda_array(array.copy())
    assert cuda.reduce(lambda a, b: a + b)(array[[0, 2]]) == 4


def test_a_mapped_view_writes_to_the_array_that_it_maps():
    host = np.arange(5000.0)
    with cuda.mapped(host) as view:
        double[20, 256](view)
        cuda.synchronize()
    np.testing.assert_array_equal(host, 2 * np.arange(5000.0))


def test_an_array_can_be_pinned_again_after_its_block():
    host = np.arange(5000.0)
    for _ in range(2):
        with cuda.pinned(host):
            np.testing.assert_array_equal(cuda.to_device(host).copy_to_host(), host)


def test_only_device_arrays_are_cuda_arrays():
    assert cuda.is_cuda_array(cuda.device_array(1))
    assert not cuda.is_cuda_array(np.zeros(1))


def test_as_cuda_array_shares_memory():
    array = cuda.to_device(np.ones(4))
    double[1, 4](cuda.as_cuda_array(array))
    assert array.copy_to_host().tolist() == [2] * 4


@pytest.mark.parametrize(("hint", "after"), [(cuda.In, 1), (cuda.InOut, 2), (cuda.Out, 2)])
def test_only_an_in_argument_is_not_copied_back(hint, after):
    host = np.ones(4)
    double[1, 4](hint(host))
    cuda.synchronize()
    assert host.tolist() == [after] * 4
