import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda


@pytest.mark.cpu
def test_the_cpu_passes_for_one_gpu_of_compute_capability_9():
    assert cuda.is_available()
    assert cuda.is_supported_version()
    assert len(cuda.gpus) == len(cuda.list_devices()) == 1
    assert cuda.get_current_device().compute_capability == (9, 0)


def test_a_device_has_the_attributes_that_programs_size_their_launches_by():
    device = cuda.get_current_device()
    assert (device.WARP_SIZE, device.MAX_THREADS_PER_BLOCK, device.MAX_SHARED_MEMORY_PER_BLOCK) == (32, 1024, 49152)
    assert (device.MAX_BLOCK_DIM_X, device.MAX_BLOCK_DIM_Z, device.MAX_GRID_DIM_Y) == (1024, 64, 65535)
    assert device.MULTIPROCESSOR_COUNT >= 1
    assert device.name == device.name.decode("utf-8") == lw.Device().name
    with pytest.raises(AttributeError, match="NO_SUCH_THING"):
        device.NO_SUCH_THING


def test_every_way_to_name_the_current_device_gives_the_same_one():
    with cuda.gpus[0]:
        assert cuda.select_device(0) is cuda.gpus.current is cuda.current_context().device is cuda.gpus[0]


def test_selecting_a_missing_device_lists_those_that_there_are():
    with pytest.raises(lw.DeviceError, match="no device 99: the devices are <CUDA device 0"):
        cuda.select_device(99)


def test_free_memory_is_part_of_the_total():
    memory = cuda.current_context().get_memory_info()
    assert 0 < memory.free <= memory.total


def test_arrays_outlive_close():
    array = cuda.to_device(np.arange(3))
    with cuda.defer_cleanup():
        cuda.current_context().deallocations.clear()
    cuda.close()
    assert array.copy_to_host().tolist() == [0, 1, 2]


def test_detect_prints_the_devices(capsys):
    assert cuda.detect()
    assert lw.Device().name in capsys.readouterr().out


def test_nothing_is_available_when_the_chosen_device_is_missing(python):
    result = python("-c", "from lanewise import cuda; print(cuda.is_available())", LANEWISE_DEVICE="cuda:99")
    assert result.stdout == "False\n"


def test_an_unsupported_name_is_named():
    with pytest.raises(AttributeError, match="cuda.set_memory_manager .* does not support"):
        cuda.set_memory_manager
