import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda

pytestmark = pytest.mark.gpu


def test_the_cpu_stands_in_for_the_gpu_and_arrays_that_are_there_already_are_refused():
    @cuda.jit
    def fill(a):
        a[cuda.grid(1)] = 1

    on_gpu = cuda.to_device(np.zeros(4))
    with lw.check() as report:
        fill[1, 5](cuda.to_device(np.zeros(4)))
        with pytest.raises(lw.LaunchError, match="the checker runs kernels on the CPU"):
            fill[1, 4](on_gpu)
    assert [finding.kind for finding in report.findings] == ["out-of-bounds"]
    assert lw.Device().backend == "cuda"
