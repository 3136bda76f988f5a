"""The names of numba.cuda that mean something only inside a kernel."""

from lanewise._intrinsic import Coordinates, Intrinsic, intrinsics

threadIdx = Coordinates("cuda.threadIdx", "The thread's position in its block.")
blockIdx = Coordinates("cuda.blockIdx", "The block's position in the grid.")
blockDim = Coordinates("cuda.blockDim", "The number of threads in a block.")
gridDim = Coordinates("cuda.gridDim", "The number of blocks in the grid.")
laneid = Intrinsic("cuda.laneid", "The thread's position in its warp, from 0 to 31.")
warpsize = Intrinsic("cuda.warpsize", "The number of threads in a warp: 32.")
grid = Intrinsic("cuda.grid", "grid(ndim): the thread's position in the whole grid; a tuple if ndim is 2 or 3.")
gridsize = Intrinsic("cuda.gridsize", "gridsize(ndim): the number of threads in the grid; a tuple if ndim is 2 or 3.")

syncthreads = Intrinsic("cuda.syncthreads", "Waits for all threads of the block that have not returned.")
syncthreads_count = Intrinsic("cuda.syncthreads_count", "A barrier that counts the threads whose predicate is true.")
syncthreads_and = Intrinsic("cuda.syncthreads_and", "A barrier that gives 1 if every thread's predicate is true.")
syncthreads_or = Intrinsic("cuda.syncthreads_or", "A barrier that gives 1 if any thread's predicate is true.")
threadfence_block = Intrinsic("cuda.threadfence_block", "Orders this thread's accesses as its block sees them.")
threadfence = Intrinsic("cuda.threadfence", "Orders this thread's accesses as the device sees them.")
threadfence_system = Intrinsic("cuda.threadfence_system", "Orders this thread's accesses as the host sees them too.")
nanosleep = Intrinsic("cuda.nanosleep", "nanosleep(ns): gives way to other threads for about that long.")

syncwarp = Intrinsic("cuda.syncwarp", "syncwarp(mask=all): waits for the lanes in the mask.")
shfl_sync = Intrinsic("cuda.shfl_sync", "shfl_sync(mask, value, src_lane): that lane's value.")
shfl_up_sync = Intrinsic("cuda.shfl_up_sync", "shfl_up_sync(mask, value, delta): the value of lane laneid - delta.")
shfl_down_sync = Intrinsic("cuda.shfl_down_sync", "shfl_down_sync(mask, value, delta): that of lane laneid + delta.")
shfl_xor_sync = Intrinsic("cuda.shfl_xor_sync", "shfl_xor_sync(mask, value, lane_mask): that of laneid ^ lane_mask.")
all_sync = Intrinsic("cuda.all_sync", "all_sync(mask, predicate): whether it is true in all those lanes.")
any_sync = Intrinsic("cuda.any_sync", "any_sync(mask, predicate): whether it is true in any of those lanes.")
eq_sync = Intrinsic("cuda.eq_sync", "eq_sync(mask, predicate): whether it is the same in all those lanes.")
ballot_sync = Intrinsic("cuda.ballot_sync", "ballot_sync(mask, predicate): the mask of the lanes where it is true.")
match_any_sync = Intrinsic("cuda.match_any_sync", "match_any_sync(mask, value): the lanes with this lane's value.")
match_all_sync = Intrinsic("cuda.match_all_sync", "match_all_sync(mask, value): (mask, True) if all agree.")
activemask = Intrinsic("cuda.activemask", "The mask of the lanes that are running this call together.")
lanemask_lt = Intrinsic("cuda.lanemask_lt", "The mask of the lanes below this one.")

popc = Intrinsic("cuda.popc", "popc(x): the number of bits that are set.")
clz = Intrinsic("cuda.clz", "clz(x): the number of zero bits above the highest one.")
ffs = Intrinsic("cuda.ffs", "ffs(x): the position of the lowest bit that is set, from 1; 0 if there is none.")
brev = Intrinsic("cuda.brev", "brev(x): the bits of a uint32 or uint64 in reverse order.")
selp = Intrinsic("cuda.selp", "selp(predicate, a, b): a if the predicate is true, else b. Both are evaluated.")
fma = Intrinsic("cuda.fma", "fma(x, y, z): x * y + z, rounded once.")
cbrt = Intrinsic("cuda.cbrt", "cbrt(x): the cube root.")

ldca = Intrinsic("cuda.ldca", "ldca(array, i): array[i], kept in all caches.")
ldcg = Intrinsic("cuda.ldcg", "ldcg(array, i): array[i], kept only in the cache that the whole GPU shares.")
ldcs = Intrinsic("cuda.ldcs", "ldcs(array, i): array[i], which will not be needed again soon.")
ldlu = Intrinsic("cuda.ldlu", "ldlu(array, i): array[i], for the last time.")
ldcv = Intrinsic("cuda.ldcv", "ldcv(array, i): array[i], fetched anew.")
stwb = Intrinsic("cuda.stwb", "stwb(array, i, value): a store that caches write back later.")
stcg = Intrinsic("cuda.stcg", "stcg(array, i, value): a store that only the GPU's shared cache keeps.")
stcs = Intrinsic("cuda.stcs", "stcs(array, i, value): a store of what will not be needed soon.")
stwt = Intrinsic("cuda.stwt", "stwt(array, i, value): a store that goes through to memory.")


class shared:
    """Memory that the threads of a block have in common."""

    array = Intrinsic("cuda.shared.array", "array(shape, dtype): of a constant shape; 0 takes the launch's bytes.")


class local:
    """Memory that is private to a thread."""

    array = Intrinsic("cuda.local.array", "array(shape, dtype): of a constant shape.")


class const:
    """Memory that kernels only read."""

    array_like = Intrinsic("cuda.const.array_like", "array_like(ndarray): a copy, made when the kernel compiles.")


class atomic:
    """Indivisible updates of `ary[idx]`, written `add(ary, idx, val)`. Each returns the old value."""

    add = Intrinsic("cuda.atomic.add")
    sub = Intrinsic("cuda.atomic.sub")
    min = Intrinsic("cuda.atomic.min")
    max = Intrinsic("cuda.atomic.max")
    nanmin = Intrinsic("cuda.atomic.nanmin", "Like min, but replaces a NaN.")
    nanmax = Intrinsic("cuda.atomic.nanmax", "Like max, but replaces a NaN.")
    and_ = Intrinsic("cuda.atomic.and_")
    or_ = Intrinsic("cuda.atomic.or_")
    xor = Intrinsic("cuda.atomic.xor")
    inc = Intrinsic("cuda.atomic.inc", "Counts up, and from val goes back to 0.")
    dec = Intrinsic("cuda.atomic.dec", "Counts down, and from 0 goes back to val.")
    exch = Intrinsic("cuda.atomic.exch", "Stores val.")
    cas = Intrinsic("cuda.atomic.cas", "cas(ary, idx, old, val): stores val if the element equals old.")
    compare_and_swap = Intrinsic("cuda.atomic.compare_and_swap", "compare_and_swap(ary, old, val): cas on ary[0].")


class Vector(Intrinsic):
    """Makes a vector of one to four numbers."""

    aliases: tuple[str, ...] = ()


def _vector_types() -> dict[str, Vector]:
    """`float32x4` and its like, also under CUDA C's names such as `float4`."""
    c_names = {"char": "int8", "short": "int16", "int": "int32", "long": "int64", "longlong": "int64"}
    c_names |= {f"u{name}": f"u{element}" for name, element in c_names.items()}
    c_names |= {"float": "float32", "double": "float64"}
    types: dict[str, Vector] = {}
    for c_name, element in c_names.items():
        for count, row in intrinsics(f"cuda.{element}x").items():
            vector = types[c_name + count] = types.setdefault(row.__name__, Vector(row.name))
            vector.aliases += (c_name + count,)
    return types


globals().update(_vector_types())

__all__ = [
    "atomic",
    "const",
    "local",
    "shared",
    *(name for name, each in globals().items() if isinstance(each, Intrinsic)),
]
