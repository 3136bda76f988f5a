import ctypes
import gc
import weakref

import numpy as np
import pytest
from runtime_kernels import add_one, copy_1d

import lanewise as lw
from lanewise import cuda


class Tensor:
    """Another library's array on the CPU, which offers only DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class OldTensor(Tensor):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


class CudaTensor:
    def __init__(self, array, **changes):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__ | changes


@pytest.mark.parametrize("wrap", [Tensor, OldTensor])
def test_a_cpu_tensor_runs_on_the_cpu_in_place_and_is_complete_on_return(wrap):
    host = np.zeros(4_000_000, np.float32)
    add_one.forall(host.size)(wrap(host[::2]))
    assert (host[-2], host[-1], host.sum()) == (1, 0, 2_000_000)
    assert cuda.as_cuda_array(wrap(host)).device == lw.Device("cpu")


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="needs DLPack 1.0")
def test_a_read_only_tensor_is_not_written():
    with pytest.raises(lw.LaunchError, match="read-only"):
        add_one[1, 1](Tensor(np.broadcast_to(0.0, 3)))


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="needs DLPack 1.0")
def test_a_tensor_that_is_handed_over_as_a_copy_is_read_but_not_written():
    class CopiedTensor(Tensor):
        def __dlpack__(self, **options):
            return self.array.__dlpack__(**options | {"copy": True})

    tensor, out = CopiedTensor(np.ones(3)), np.zeros(3)
    copy_1d[1, 3](out, tensor)
    assert out.tolist() == [1] * 3
    with pytest.raises(lw.LaunchError, match="only a copy"):
        add_one[1, 3](tensor)
    with pytest.raises(ValueError, match="read-only"):
        lw.Queue().copy(tensor, out)


@pytest.mark.opencl
@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="needs DLPack 1.0")
def test_an_opencl_array_goes_to_the_host_as_a_copy():
    array = cuda.to_device(np.arange(6))[::2]
    assert array.__dlpack_device__() == (4, array.device.index)
    assert np.from_dlpack(array, device="cpu").tolist() == [0, 2, 4]
    for options in ({}, {"device": "cpu", "copy": False}):
        with pytest.raises(BufferError, match="copy"):
            np.from_dlpack(array, **options)


CAPSULE_NAME = b"dlpack_exchange_api"


def python_function(name, result, *parameters):
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


class FastTensor(Tensor):
    """Like PyTorch's, it has DLPack's table of C functions, which do not ask whether it needs gradients."""

    requires_grad = False

    @staticmethod
    @ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.POINTER(ctypes.c_void_p))
    def from_object(tensor, out):
        capsule = tensor.array.__dlpack__(max_version=(1, 0))
        get_pointer = python_function("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        out[0] = get_pointer(capsule, b"dltensor_versioned")
        return python_function("PyCapsule_SetName", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
            capsule, b"used_dltensor_versioned"
        )

    table = (ctypes.c_void_p * 7)(1, None, None, ctypes.cast(from_object.__func__, ctypes.c_void_p))
    __dlpack_c_exchange_api__ = python_function("PyCapsule_New", ctypes.py_object, *[ctypes.c_void_p] * 3)(
        table, CAPSULE_NAME, None
    )

    def __dlpack__(self, **options):
        raise BufferError("detach it first")


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="needs DLPack 1.0")
def test_a_tensor_that_needs_gradients_gets_its_own_librarys_refusal():
    tensor = FastTensor(np.zeros(3))
    add_one[1, 3](tensor)
    tensor.requires_grad = True
    with pytest.raises(BufferError, match="detach"):
        add_one[1, 3](tensor)
    assert tensor.array.tolist() == [1, 1, 1]


def test_a_cuda_interface_that_lacks_a_key_is_refused_with_its_name():
    with pytest.raises(lw.Error, match="must have the key 'data'"):
        cuda.from_cuda_array_interface({"shape": (1,), "typestr": "<f4", "version": 3})


def test_an_imported_tensor_lives_as_long_as_its_view():
    host = np.arange(3.0)
    alive, view = weakref.ref(host), cuda.as_cuda_array(Tensor(host))
    del host
    gc.collect()
    assert view[2] == 2
    del view
    assert alive() is None


@pytest.mark.cpu
@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.uint32, np.float16, np.float64, np.complex64])
def test_a_cpu_array_goes_out_through_dlpack_without_a_copy(dtype):
    device = cuda.to_device(np.ones((3, 4), dtype))
    shared = np.from_dlpack(device[:, ::2])
    assert (shared.dtype, shared.shape, shared.ctypes.data) == (dtype, (3, 2), device.address)
    del device
    assert shared.all()


@pytest.mark.cpu
def test_an_export_waits_for_the_kernels_that_write_the_array():
    device = cuda.to_device(np.zeros(4_000_000, np.float32))
    lw.Queue().submit(add_one.forall(device.size), device)
    assert np.from_dlpack(device)[-1] == 1


HAS_GPU = any(device.backend == "cuda" for device in lw.devices())
without_a_gpu = pytest.mark.skipif(HAS_GPU, reason="needs a machine with no CUDA device")


@pytest.mark.cpu
def test_a_cpu_array_offers_the_cuda_interface_only_where_no_gpu_could_be_given_its_address():
    assert hasattr(cuda.device_array(1), "__cuda_array_interface__") != HAS_GPU


@without_a_gpu
@pytest.mark.cpu
def test_a_cpu_array_comes_back_through_the_cuda_interface_after_its_stream():
    stream = lw.Queue()
    device = stream.to_device(np.zeros((2, 2_000_000), np.float32))
    stream.submit(add_one.forall(2_000_000), device[1])
    add_one[1, 3](CudaTensor(device[1, ::-2]))
    assert device.copy_to_host()[1, -4:].tolist() == [1, 2, 1, 2]


@without_a_gpu
@pytest.mark.cpu
@pytest.mark.parametrize("changes", [{"data": (np.ones(4).ctypes.data, False)}, {"shape": (1 << 20,)}])
def test_a_cuda_interface_must_lie_in_device_memory(changes):
    with pytest.raises(lw.DeviceError, match="not in the memory of any device"):
        cuda.as_cuda_array(CudaTensor(cuda.device_array(4), **changes))


def test_records_cannot_go_through_dlpack():
    with pytest.raises(BufferError, match="records"):
        cuda.device_array(1, [("x", np.int32)]).__dlpack__()


@pytest.mark.gpu
@pytest.mark.parametrize("wrap", [CudaTensor, Tensor, OldTensor])
def test_a_gpu_array_goes_out_and_in_without_a_copy_and_in_order(wrap):
    queue = lw.Queue()
    device = queue.to_device(np.zeros(4_000_000, np.float32))
    for _ in range(20):
        queue.submit(add_one.forall(device.size), device)
    add_one.forall(device.size)(wrap(device))
    cuda.synchronize()
    assert (device.copy_to_host() == 21).all()


@pytest.mark.gpu
def test_the_cuda_interface_describes_the_array():
    device = cuda.device_array((4, 6), np.float32)
    assert device[:, ::2].__cuda_array_interface__ == {
        **{"version": 3, "shape": (4, 3), "strides": (24, 8), "typestr": "<f4"},
        **{"data": (device.address, False), "stream": None},
    }
    with pytest.raises(lw.LaunchError, match="read-only"):
        add_one[1, 1](CudaTensor(device[0], data=(device.address, True)))
