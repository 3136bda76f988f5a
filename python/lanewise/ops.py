"""Hardware copies and the tensor cores' product, for use in kernels.

On CUDA the NVIDIA ones are the real instructions. Elsewhere they are emulated, as Intel's are everywhere.
"""
# mypy: disable-error-code="empty-body"

from typing import Any

from lanewise._intrinsic import in_kernels

__all__ = ["block_load_2d", "block_store_2d", "ldmatrix", "load_vector", "mma", "stmatrix", "store_vector"]

_Index = int | tuple[int, ...]
_Pair = tuple[int, int]


@in_kernels
def ldmatrix(array: Any, index: _Index, count: int = 4, transpose: bool = False) -> tuple[Any, ...]:
    """The whole warp loads `count` 8x8 matrices of 16-bit elements from a shared array.

    The `index` of lane `8 * j + r` is where row `r` of matrix `j` starts. Each lane gets `2 * count` values.
    """


@in_kernels
def stmatrix(array: Any, index: _Index, values: Any, transpose: bool = False) -> None:
    """The reverse of `ldmatrix`, for 2, 4 or 8 values a lane."""


@in_kernels
def mma(a: Any, b: Any, c: Any) -> tuple[Any, Any, Any, Any]:
    """The whole warp computes `a @ b + c` (m16n8k16) from fragments of 8 float16, 4 float16 and 4 float32 values."""


@in_kernels
def load_vector(array: Any, index: _Index, count: int = ...) -> tuple[Any, ...]:
    """Loads `count` elements at once, which are 2, 4, 8 or 16 aligned bytes. By default they are 16."""


@in_kernels
def store_vector(array: Any, index: _Index, values: Any) -> None:
    """Stores 2, 4, 8 or 16 aligned bytes at once."""


@in_kernels
def block_load_2d(
    array: Any, origin: _Pair, shape: _Pair, transpose: bool = False, pack: bool = False, blocks: int | None = None
) -> tuple[Any, ...]:
    """Each 16 lanes load the block of `shape` at `origin`, both (row, column). Elements outside the array are 0."""


@in_kernels
def block_store_2d(array: Any, origin: _Pair, shape: _Pair, values: Any) -> None:
    """The reverse of a plain `block_load_2d`. Elements outside the array are dropped."""
