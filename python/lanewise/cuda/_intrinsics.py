"""The names of numba.cuda that mean something only inside a kernel."""
# mypy: disable-error-code="empty-body"

from typing import Any, TypeVar, cast

from lanewise._intrinsic import Coordinates, Intrinsic, in_kernels
from lanewise.cuda._spaces import Index, atomic, const, local, shared

Number = TypeVar("Number")

threadIdx = Coordinates("cuda.threadIdx", "The thread's position in its block.")
"""The thread's position in its block."""
blockIdx = Coordinates("cuda.blockIdx", "The block's position in the grid.")
"""The block's position in the grid."""
blockDim = Coordinates("cuda.blockDim", "The number of threads in a block.")
"""The number of threads in a block."""
gridDim = Coordinates("cuda.gridDim", "The number of blocks in the grid.")
"""The number of blocks in the grid."""
laneid = cast(int, Intrinsic("cuda.laneid", "The thread's position in its warp, from 0 to 31."))
"""The thread's position in its warp, from 0 to 31."""
warpsize = cast(int, Intrinsic("cuda.warpsize", "The number of threads in a warp: 32."))
"""The number of threads in a warp: 32."""


@in_kernels
def grid(ndim: int) -> Any:
    """The thread's position in the whole grid: an integer, or a tuple if `ndim` is 2 or 3."""


@in_kernels
def gridsize(ndim: int) -> Any:
    """The number of threads in the grid: an integer, or a tuple if `ndim` is 2 or 3."""


@in_kernels
def syncthreads() -> None:
    """Wait for all threads of the block that have not returned."""


@in_kernels
def syncthreads_count(predicate: object) -> int:
    """A barrier that counts the threads whose predicate is true."""


@in_kernels
def syncthreads_and(predicate: object) -> int:
    """A barrier that gives 1 if every thread's predicate is true."""


@in_kernels
def syncthreads_or(predicate: object) -> int:
    """A barrier that gives 1 if any thread's predicate is true."""


@in_kernels
def threadfence_block() -> None:
    """Order this thread's accesses as its block sees them."""


@in_kernels
def threadfence() -> None:
    """Order this thread's accesses as the device sees them."""


@in_kernels
def threadfence_system() -> None:
    """Order this thread's accesses as the host sees them too."""


@in_kernels
def nanosleep(ns: int) -> None:
    """Give way to other threads for about that many nanoseconds."""


@in_kernels
def syncwarp(mask: int = 0xFFFFFFFF) -> None:
    """Wait for the lanes in the mask."""


@in_kernels
def shfl_sync(mask: int, value: Number, src_lane: int) -> Number:
    """The value of lane `src_lane`."""


@in_kernels
def shfl_up_sync(mask: int, value: Number, delta: int) -> Number:
    """The value of lane `laneid - delta`, or its own if there is none."""


@in_kernels
def shfl_down_sync(mask: int, value: Number, delta: int) -> Number:
    """The value of lane `laneid + delta`, or its own if there is none."""


@in_kernels
def shfl_xor_sync(mask: int, value: Number, lane_mask: int) -> Number:
    """The value of lane `laneid ^ lane_mask`."""


@in_kernels
def all_sync(mask: int, predicate: object) -> bool:
    """Whether the predicate is true in all lanes of the mask."""


@in_kernels
def any_sync(mask: int, predicate: object) -> bool:
    """Whether the predicate is true in any lane of the mask."""


@in_kernels
def eq_sync(mask: int, predicate: object) -> bool:
    """Whether the predicate is the same in all lanes of the mask."""


@in_kernels
def ballot_sync(mask: int, predicate: object) -> int:
    """The mask of the lanes in which the predicate is true."""


@in_kernels
def match_any_sync(mask: int, value: object) -> int:
    """The mask of the lanes that have this lane's value."""


@in_kernels
def match_all_sync(mask: int, value: object) -> tuple[int, bool]:
    """`(mask, True)` if all lanes have the same value, else `(0, False)`."""


@in_kernels
def activemask() -> int:
    """The mask of the lanes that are running this call together."""


@in_kernels
def lanemask_lt() -> int:
    """The mask of the lanes below this one."""


@in_kernels
def popc(x: Number) -> Number:
    """The number of bits that are set."""


@in_kernels
def clz(x: Number) -> Number:
    """The number of zero bits above the highest one."""


@in_kernels
def ffs(x: Any) -> int:
    """The position of the lowest bit that is set, from 1; 0 if there is none."""


@in_kernels
def brev(x: Number) -> Number:
    """The bits of a uint32 or uint64 in reverse order."""


@in_kernels
def selp(predicate: object, a: Number, b: Number) -> Number:
    """`a` if the predicate is true, else `b`. Both are evaluated."""


@in_kernels
def fma(x: Number, y: Number, z: Number) -> Number:
    """`x * y + z`, rounded once."""


@in_kernels
def cbrt(x: Number) -> Number:
    """The cube root."""


@in_kernels
def ldca(array: Any, i: Index) -> Any:
    """`array[i]`, kept in all caches."""


@in_kernels
def ldcg(array: Any, i: Index) -> Any:
    """`array[i]`, kept only in the cache that the whole GPU shares."""


@in_kernels
def ldcs(array: Any, i: Index) -> Any:
    """`array[i]`, which will not be needed again soon."""


@in_kernels
def ldlu(array: Any, i: Index) -> Any:
    """`array[i]`, for the last time."""


@in_kernels
def ldcv(array: Any, i: Index) -> Any:
    """`array[i]`, fetched anew."""


@in_kernels
def stwb(array: Any, i: Index, value: Any) -> None:
    """A store that caches write back later."""


@in_kernels
def stcg(array: Any, i: Index, value: Any) -> None:
    """A store that only the GPU's shared cache keeps."""


@in_kernels
def stcs(array: Any, i: Index, value: Any) -> None:
    """A store of what will not be needed soon."""


@in_kernels
def stwt(array: Any, i: Index, value: Any) -> None:
    """A store that goes through to memory."""


# fmt: off
__all__ = [
    "activemask", "all_sync", "any_sync", "atomic", "ballot_sync", "blockDim", "blockIdx", "brev", "cbrt", "clz",
    "const", "eq_sync", "ffs", "fma", "grid", "gridDim", "gridsize", "laneid", "lanemask_lt", "ldca", "ldcg", "ldcs",
    "ldcv", "ldlu", "local", "match_all_sync", "match_any_sync", "nanosleep", "popc", "selp", "shared",
    "shfl_down_sync", "shfl_sync", "shfl_up_sync", "shfl_xor_sync", "stcg", "stcs", "stwb", "stwt", "syncthreads",
    "syncthreads_and", "syncthreads_count", "syncthreads_or", "syncwarp", "threadIdx", "threadfence",
    "threadfence_block", "threadfence_system", "warpsize",
]
# fmt: on
