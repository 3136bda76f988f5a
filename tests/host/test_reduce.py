import numpy as np
import pytest

from lanewise import cuda
from lanewise.cuda._reduce import CHUNK, THREADS


@cuda.reduce
def add(a, b):
    return a + b


@pytest.mark.parametrize("size", [0, 1, 2, THREADS - 1, THREADS + 1, CHUNK, CHUNK + 1, 37 * CHUNK + 5])
def test_each_element_and_the_initial_value_count_once(size):
    values = np.arange(size, dtype=np.int64)
    assert add(values, init=1000) == add(cuda.to_device(values), init=1000) == values.sum() + 1000


def test_no_identity_is_assumed():
    values = -1 - np.arange(999, dtype=np.float32)
    result = cuda.reduce(lambda a, b: max(a, b))(values, init=-np.inf)
    assert (result, result.dtype) == (-1, np.float32)


def test_size_limits_a_strided_array():
    assert add(np.arange(100, dtype=np.int32)[::-2], size=3) == 99 + 97 + 95


@pytest.mark.parametrize("size", [0, 10, 3 * CHUNK])
def test_the_result_can_stay_on_the_device(size):
    stream, result = cuda.stream(), cuda.to_device(np.int64([-1, -1]))
    assert add(cuda.to_device(np.ones(size, np.int64)), res=result, init=2, stream=stream) is None
    stream.synchronize()
    assert result.copy_to_host().tolist() == [size + 2, -1]


def test_a_matrix_is_refused():
    with pytest.raises(TypeError, match="one dimension, not 2"):
        add(np.ones((2, 2)))
