"""Hardware copies and the tensor cores' product, for use in kernels.

On CUDA the NVIDIA ones are the real instructions. Elsewhere they are emulated, as Intel's are everywhere.
"""

from lanewise._intrinsic import Intrinsic

__all__ = ["block_load_2d", "block_store_2d", "ldmatrix", "load_vector", "mma", "stmatrix", "store_vector"]

ldmatrix = Intrinsic(
    "ops.ldmatrix",
    """ldmatrix(array, index, count=4, transpose=False) -> 2 * count values

    The whole warp loads `count` 8x8 matrices of 16-bit elements from a shared array. The `index` of lane `8 * j + r`
    is where row `r` of matrix `j` starts.""",
)
stmatrix = Intrinsic(
    "ops.stmatrix",
    """stmatrix(array, index, values, transpose=False)

    The reverse of `ldmatrix`, for 2, 4 or 8 values a lane.""",
)
mma = Intrinsic(
    "ops.mma",
    """mma(a, b, c) -> 4 float32 values

    The whole warp computes `a @ b + c` (m16n8k16) from fragments of 8 float16, 4 float16 and 4 float32 values.""",
)
load_vector = Intrinsic(
    "ops.load_vector",
    """load_vector(array, index, count=16 // itemsize) -> count values

    Loads 2, 4, 8 or 16 aligned bytes at once.""",
)
store_vector = Intrinsic(
    "ops.store_vector",
    """store_vector(array, index, values)

    Stores 2, 4, 8 or 16 aligned bytes at once.""",
)
block_load_2d = Intrinsic(
    "ops.block_load_2d",
    """block_load_2d(array, origin, shape, transpose=False, pack=False, blocks=None) -> values

    Each 16 lanes load the block of `shape` at `origin`, both (row, column). Elements outside the array are 0.""",
)
block_store_2d = Intrinsic(
    "ops.block_store_2d",
    """block_store_2d(array, origin, shape, values)

    The reverse of a plain `block_load_2d`. Elements outside the array are dropped.""",
)
