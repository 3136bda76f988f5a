"""Which tensors are on the device, and how the runtime sees their memory. These expect the mode to be off."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch
from torch.utils.weak import WeakIdKeyDictionary

from lanewise import _core, types
from lanewise._stand_ins import twin
from lanewise._stand_ins.torch.streams import current

CUDA = torch.device("cuda", 0)
_UNIT = 512  # in which PyTorch's allocator counts
_Storage, _storage_of = torch.UntypedStorage, torch._C.TensorBase.untyped_storage


class Usage:
    used = peak = 0


usage = Usage()


class _Mark:
    __slots__ = "bytes", "loan"

    def __init__(self, size: int, loan: _core.Array | None) -> None:
        self.bytes, self.loan = -(-size // _UNIT) * _UNIT, loan
        usage.used = used = usage.used + self.bytes
        if used > usage.peak:
            usage.peak = used
            torch.cuda._initialized = True  # Checkpointing then saves the state of the device's generator.

    def __del__(self, _usage: Usage = usage) -> None:
        _usage.used -= self.bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return _Mark, (0, None)


def holder_of(tensor: Any) -> Any:
    """What carries the mark: the storage, or a tensor that has none, such as a sparse one."""
    try:
        return _storage_of(tensor)
    except (NotImplementedError, RuntimeError):
        functorch = torch._C._functorch
        return holder_of(functorch.get_unwrapped(tensor)) if functorch.is_functorch_wrapped_tensor(tensor) else tensor


def is_marked(holder: Any) -> bool:
    return "_lanewise_mark" in holder.__dict__


def is_on_device(tensor: Any) -> bool:
    return "_lanewise_mark" in holder_of(tensor).__dict__


def mark(holder: Any, loan: _core.Array | None = None) -> None:
    attributes = holder.__dict__
    if "_lanewise_mark" not in attributes:
        is_counted = loan is None and (type(holder) is _Storage or not isinstance(holder, torch.Tensor))
        attributes["_lanewise_mark"] = _Mark(holder.nbytes() if is_counted else 0, loan)


def place(tensor: Any) -> Any:
    mark(holder_of(tensor))
    return tensor


def tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, tuple | list):
        for each in value:
            yield from tensors_in(each)


def names_the_device(device: Any) -> bool:
    """Whether what a program gave as `device=` is ours."""
    device = torch.device("cuda", device) if isinstance(device, int) else torch.device(device)
    if device.type == "cuda" and device.index:
        raise RuntimeError(f"CUDA error: invalid device ordinal {device.index}; there is one device")
    return bool(device.type == "cuda")


# Tools know memory by an object, and so does the search for an address. It holds the storage, so that cannot hold it.
_memories = WeakIdKeyDictionary()


def array_of(tensor: Any, dtype: Any, keeps: bool, is_unwritten: bool = False) -> _core.Array:
    """The runtime's view of a device tensor. With `keeps`, its memory stays known while the tensor lives."""
    storage, stream, size = _storage_of(tensor), current.stream, tensor.element_size()
    memory = storage._lanewise_mark.loan
    if memory is None:
        memory = _core.twin_memory(storage.data_ptr(), storage.nbytes(), storage, stream if is_unwritten else None)
        if keeps:
            _memories[tensor if tensor._base is None else tensor._base] = memory
    strides = [stride * size for stride in tensor.stride()]
    return _core.twin_view(memory, tensor.data_ptr(), tuple(tensor.shape), strides, dtype, stream)


def bits_of(tensor: Any, is_unwritten: bool = False) -> _core.Array:
    """For tools, to which only the size of an element matters."""
    size = tensor.element_size()
    return array_of(tensor, "c16" if size == 16 else f"u{size}", True, is_unwritten)


def has_memory(tensor: Any) -> bool:
    return (
        tensor.layout == torch.strided
        and holder_of(tensor) is not tensor
        and not torch._C._functorch.is_functorch_wrapped_tensor(tensor)
    )


def exported(tensor: Any, keeps: bool = True) -> _core.Array:
    """For a kernel or another library."""
    if tensor.requires_grad:
        raise RuntimeError("a tensor that requires grad cannot be given to a kernel or another library; use detach()")
    if tensor.is_conj() or tensor.is_neg() or not has_memory(tensor):
        raise RuntimeError("only a dense tensor can be given to a kernel, with any lazy conjugate or negation resolved")
    name = str(tensor.dtype).removeprefix("torch.")
    return array_of(tensor, getattr(types, name, name), keeps)


def borrowed(value: object) -> Any:
    """A tensor in the memory of another library's device array."""
    array = _core.as_array(value, sync=False)
    # NumPy, through which the memory goes, has no narrow floats.
    kind = getattr(types, array._element_name, None)
    if isinstance(kind, types.NarrowFloat):
        bits = twin.borrow(array.view(f"i{kind.bitwidth // 8}"), current.stream)
        tensor = torch.from_numpy(bits).view(getattr(torch, kind.name))
    else:
        tensor = torch.from_numpy(twin.borrow(array, current.stream))
    mark(_storage_of(tensor), _core.twin_memory_at(tensor.data_ptr()))
    return tensor


def _for_a_kernel(tensor: Any) -> _core.Array | None:
    with torch._C.DisableTorchFunction():
        return exported(tensor, _core.twin_is_observed()) if is_on_device(tensor) else None


_core.twin_register(torch.Tensor, _for_a_kernel)
