"""Blocks that run at once keep their shared memory to themselves."""

import numpy as np
import pytest

from lanewise import cuda

pytestmark = pytest.mark.opencl

BLOCKS = 4000


def test_in_a_helper_that_is_called_from_several_places():
    @cuda.jit
    def kernel(out):
        block, t = cuda.blockIdx.x, cuda.threadIdx.x
        first = cuda.ballot_sync(0xFFFFFFFF, block >> t % 8 & 1)
        second = cuda.ballot_sync(0xFFFFFFFF, block >> t % 4 & 1)
        third = cuda.ballot_sync(0xFFFFFFFF, block >> t % 2 & 1)
        out[block, t] = (first & 255) + (second & 15) + (third & 3)

    out, blocks = np.zeros((BLOCKS, 70), np.int64), np.arange(BLOCKS)
    kernel[BLOCKS, 70](out)
    np.testing.assert_array_equal(out[:, :64].T, [blocks % 256 + blocks % 16 + blocks % 4] * 64)
