"""The names of numba-dppy and numba-dpex that mean something only inside a kernel."""

from enum import IntEnum

from lanewise._intrinsic import Intrinsic


class _Intrinsic(Intrinsic):
    _launch = "kernel[global_size, local_size](...) or call_kernel"

    def __init__(self, name: str, doc: str) -> None:
        super().__init__(f"sycl.{name}", doc)


get_global_id = _Intrinsic("get_global_id", "get_global_id(dim): the work-item's position in the whole range.")
get_local_id = _Intrinsic("get_local_id", "get_local_id(dim): the work-item's position in its group.")
get_group_id = _Intrinsic("get_group_id", "get_group_id(dim): the group's position among the groups.")
get_global_size = _Intrinsic("get_global_size", "get_global_size(dim): the number of work-items in the range.")
get_local_size = _Intrinsic("get_local_size", "get_local_size(dim): the number of work-items in a group.")
get_num_groups = _Intrinsic("get_num_groups", "get_num_groups(dim): the number of groups.")
get_work_dim = _Intrinsic("get_work_dim", "get_work_dim(): the number of the range's dimensions.")

CLK_LOCAL_MEM_FENCE = LOCAL_MEM_FENCE = 1
CLK_GLOBAL_MEM_FENCE = GLOBAL_MEM_FENCE = 2

barrier = _Intrinsic("barrier", "barrier(flags): waits for all work-items of the group that have not returned.")
mem_fence = _Intrinsic("mem_fence", "mem_fence(flags): orders this work-item's accesses to that memory.")
sub_group_barrier = _Intrinsic(
    "sub_group_barrier", "sub_group_barrier(): waits for the 32 work-items of the sub-group."
)
group_barrier = _Intrinsic("group_barrier", "group_barrier(group, fence_scope=WORK_GROUP): waits for the group.")
atomic_fence = _Intrinsic("atomic_fence", "atomic_fence(memory_order, memory_scope): orders this item's accesses.")

PrivateArray = _Intrinsic("PrivateArray", "PrivateArray(shape, dtype, fill_zeros=False): one work-item's own array.")
AtomicRef = _Intrinsic(
    "AtomicRef",
    """AtomicRef(ref, index, memory_order=RELAXED, memory_scope=DEVICE, address_space=None): the element `ref[index]`.

    `fetch_add`, `_sub`, `_min`, `_max`, `_and`, `_or`, `_xor` and `exchange` update it and return the old value. It
    also has `load()`, `store(val)` and `compare_exchange(expected_ref, desired, expected_idx=0)`.
    """,
)


class local:
    """Memory that the work-items of a group have in common."""

    array = _Intrinsic("local.array", "array(shape, dtype): an uninitialised array of a constant shape.")


class private:
    """Memory that belongs to one work-item."""

    array = _Intrinsic("private.array", "array(shape, dtype): an uninitialised array of a constant shape.")


class atomic:
    """Indivisible updates of `ary[idx]`. Each returns the old value."""

    add = _Intrinsic("atomic.add", "add(ary, idx, val): adds `val` to `ary[idx]`.")
    sub = _Intrinsic("atomic.sub", "sub(ary, idx, val): subtracts `val` from `ary[idx]`.")


class _GivenByALaunch:
    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError(f"{type(self).__name__} exists only inside a kernel, which gets it from call_kernel")


class Item(_GivenByALaunch):
    """A work-item of a `Range`: `get_id(dim)`, `get_range(dim)`, `get_linear_id()`, `get_linear_range()`."""


class NdItem(_GivenByALaunch):
    """A work-item of an `NdRange`: the methods of an `Item` as `get_global_...` and `get_local_...`; `get_group()`."""


class Group(_GivenByALaunch):
    """A work-group: the methods of an `Item` as `get_group_...` and `get_local_...`; `leader`."""


class MemoryOrder(IntEnum):
    RELAXED = 0
    ACQUIRE = 1
    CONSUME_UNSUPPORTED = 2
    RELEASE = 3
    ACQ_REL = 4
    SEQ_CST = 5


class MemoryScope(IntEnum):
    WORK_ITEM = 0
    SUB_GROUP = 1
    WORK_GROUP = 2
    DEVICE = 3
    SYSTEM = 4


class AddressSpace(IntEnum):
    PRIVATE = 0
    GLOBAL = 1
    CONSTANT = 2
    LOCAL = 3
    GENERIC = 4


__all__ = [name for name in dir() if not name.startswith("_") and name not in ("IntEnum", "Intrinsic")]
