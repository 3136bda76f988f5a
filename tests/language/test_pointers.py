import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, types
from lanewise._numba import carray, farray


@cuda.jit("int32(CPointer(int32))", device=True)
def before(p):
    return p[-1]


@cuda.jit("void(CPointer(int32), CPointer(int32), int64)")
def shift(target, source, i):
    target[i] = before(source)
    cuda.atomic.add(target, 0, 100)


def test_a_pointer_reaches_all_of_its_allocation():
    a = cuda.to_device(np.arange(6, dtype=np.int32))
    shift[1, 1](a.address + 4, a.address + 24, 2)
    assert a.copy_to_host().tolist() == [0, 101, 2, 5, 4, 5]


@pytest.mark.cpu
def test_a_pointer_reaches_nothing_else():
    a = cuda.to_device(np.arange(6, dtype=np.int32))
    for source, index in (a.address, 0), (a.address + 4, 10_000), (0, 0):
        with pytest.raises(lw.DeviceError, match="out of the bounds"):
            shift[1, 1](a.address, source, index) or cuda.synchronize()
    with pytest.raises(lw.LaunchError, match=r"`source` of kernel shift: the address 0x\w+ is not in the device's"):
        shift[1, 1](a.address, np.zeros(3).ctypes.data, 0)
    with pytest.raises(lw.LaunchError, match="takes an address, not an array"):
        shift[1, 1](a, a, 0)


def test_a_pointer_becomes_an_array_in_either_order():
    @cuda.jit(types.void(types.CPointer(types.float64)))
    def k(p):
        carray(p, (2, 3))[1, 0] = 1
        farray(p, (2, 3), np.float64)[1, 0] = 2

    a = cuda.to_device(np.zeros(7))
    k[1, 1](a[1:].gpu_data.device_pointer)
    assert a.copy_to_host().tolist() == [0, 0, 2, 0, 1, 0, 0]
