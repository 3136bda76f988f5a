"""Copies between the host and the device."""

from __future__ import annotations

from typing import Any

import torch

from lanewise import _core
from lanewise._stand_ins import twin
from lanewise._stand_ins.torch import placement
from lanewise._stand_ins.torch.operations import Function, Keywords, default_device, tell_tool
from lanewise._stand_ins.torch.placement import CUDA, bits_of, is_on_device, names_the_device, place
from lanewise._stand_ins.torch.streams import current
from lanewise.cuda import is_cuda_array

_CPU = torch.device("cpu")


def device_of(tensor: Any) -> Any:
    return CUDA if is_on_device(tensor) else tensor.device


def moved(
    tensor: Any, device: Any, dtype: Any = None, non_blocking: bool = False, copy: bool = False, **layout: Any
) -> Any:
    was_there = is_on_device(tensor)
    goes_there = was_there if device is None else names_the_device(device)
    is_observed = (was_there or goes_there) and _core.twin_make_way(current.stream)
    real = _CPU if goes_there else device
    result = tensor.to(device=real, dtype=dtype, copy=copy or was_there != goes_there, **layout)
    if result is tensor or not (was_there or goes_there) or result.is_meta:
        return result
    if goes_there:
        place(result)
    if was_there != goes_there and result.grad_fn is not None:
        result.grad_fn.register_hook(_copy_gradients)
    _after_copy(result, tensor, is_observed, non_blocking)
    return result


def _copy_gradients(gradients: tuple[Any, ...], _: object) -> tuple[Any, ...]:
    """PyTorch would hand the same tensor across, which cannot be in both places."""
    with torch._C.DisableTorchFunction():
        return tuple(None if each is None else each.clone() for each in gradients)


def _after_copy(target: Any, source: Any, is_observed: bool, non_blocking: bool) -> None:
    """PyTorch has made the copy, for its gradient's sake. For tools the runtime makes it again."""
    to_device, from_device = is_on_device(target), is_on_device(source)
    if is_observed:
        is_plain = target.dtype == source.dtype and all(
            placement.has_memory(each) and not (each.is_conj() or each.is_neg()) for each in (target, source)
        )
        if is_plain and to_device != from_device:
            ours = bits_of(target if to_device else source)
            # The program may change or drop its host tensor at once, so a spare one stands for it.
            spare = (source.expand_as(target) if to_device else target).detach().contiguous().clone()
            host = spare.reshape(-1).view(torch.uint8).numpy().view(ours.dtype).reshape(spare.shape)
            _core.twin_copy(current.stream, *((ours, host) if to_device else (host, ours)))
        else:
            tell_tool("torch's copy", [source] * from_device, [target] * to_device)
    if to_device != from_device and not non_blocking:
        current.stream.wait()


def parse_to(arguments: tuple[Any, ...], keywords: Keywords) -> tuple[Any, Any, bool, Any]:
    """The device, the dtype, `non_blocking` and the memory format that `to` was given."""
    keywords = dict(keywords)
    first = arguments[0] if arguments else keywords.get("other", keywords.get("tensor"))
    if type(first) is int:
        arguments = torch.device("cuda", first), *arguments[1:]
    if type(keywords.get("device")) is int:
        keywords["device"] = torch.device("cuda", keywords["device"])
    if isinstance(first, torch.Tensor):
        keywords.pop("other", None), keywords.pop("tensor", None)
        arguments = device_of(first), first.dtype, *arguments[1:]
    parsed: tuple[Any, Any, bool, Any] = torch._C._nn._parse_to(*arguments, **keywords)
    return parsed


def to(arguments: tuple[Any, ...], keywords: Keywords) -> Any:
    tensor, *rest = arguments
    keywords = dict(keywords)
    has_copy = len(rest) > 2 and isinstance(rest[-1], bool) and isinstance(rest[-2], bool)
    copy = rest.pop() if has_copy else keywords.pop("copy", False)
    device, dtype, non_blocking, memory_format = parse_to(tuple(rest), keywords)
    return moved(tensor, device, dtype, non_blocking, copy, **{"memory_format": memory_format} if memory_format else {})


def cuda(tensor: Any, device: Any = None, non_blocking: bool = False, **layout: Any) -> Any:
    if device is not None and not names_the_device(device):
        raise RuntimeError("Invalid device, must be cuda device")
    return moved(tensor, CUDA, None, non_blocking, **layout)


def cpu(tensor: Any, **layout: Any) -> Any:
    return moved(tensor, _CPU, **layout)


def type_as(tensor: Any, other: Any) -> Any:
    return moved(tensor, device_of(other), other.dtype)


def type_(tensor: Any, dtype: Any = None, non_blocking: bool = False, **layout: Any) -> Any:
    if dtype is None:
        return tensor.type().replace("torch.", "torch.cuda.") if is_on_device(tensor) else tensor.type()
    if isinstance(dtype, torch.dtype):
        return moved(tensor, None, dtype, non_blocking, **layout)
    name = dtype if isinstance(dtype, str) else f"{dtype.__module__}.{dtype.__name__}"
    kind = torch.empty(0, device="cpu").type(name.replace(".cuda.", ".")).dtype
    return moved(tensor, CUDA if ".cuda." in name else _CPU, kind, non_blocking, **layout)


def copy_(target: Any, other: Any, non_blocking: bool = False) -> Any:
    other = other if isinstance(other, torch.Tensor) else torch.as_tensor(other, device="cpu")
    if not (is_on_device(target) or is_on_device(other)):
        return target.copy_(other, non_blocking)
    is_observed = _core.twin_make_way(current.stream)
    target.copy_(other)
    if is_on_device(target) != is_on_device(other) and other.requires_grad and target.grad_fn is not None:
        target.grad_fn.register_hook(_copy_gradients)
    _after_copy(target, other, is_observed, non_blocking)
    return target


def from_data(function: Function, arguments: tuple[Any, ...], keywords: Keywords) -> Any:
    """`torch.tensor`, `as_tensor` and `asarray`."""
    keywords = {**dict(zip(("dtype", "device"), arguments[1:])), **keywords}
    data = arguments[0] if arguments else keywords.pop("obj" if "obj" in keywords else "data")
    device = keywords.pop("device", None)
    device = default_device() if device is None else device
    if not isinstance(data, torch.Tensor | list | tuple) and is_cuda_array(data):
        data = placement.borrowed(data)
    is_tensor = isinstance(data, torch.Tensor)
    if not is_tensor and any(
        map(is_on_device, placement.tensors_in(data[:1] if isinstance(data, list | tuple) else ()))
    ):
        current.stream.wait()
    from_device = is_tensor and is_on_device(data)
    if not from_device and (device is None or not names_the_device(device)):
        return function(data, **keywords, device=device)
    wants_gradient = keywords.pop("requires_grad", False)
    must_copy = keywords.pop("copy", None) or function is torch.tensor
    source = data if is_tensor else function(data, **keywords, device="cpu")
    result = moved(
        source.detach() if function is torch.tensor else source, device, keywords.get("dtype"), copy=must_copy
    )
    return result.requires_grad_() if wants_gradient else result


def from_dlpack(original: Function, source: Any, **options: Any) -> Any:
    with torch._C.DisableTorchFunction():
        if not hasattr(source, "__dlpack__"):
            tensor = original(source)
            is_ours = tensor.is_cpu and _core.twin_memory_at(tensor.data_ptr()) is not None
            return placement.borrowed(twin.device_array_in(tensor.__dlpack__())) if is_ours else tensor
        if not is_cuda_array(source):
            return original(source, **options)
        return moved(placement.borrowed(source), options.get("device"), copy=bool(options.get("copy")))


def to_dlpack(original: Function, tensor: Any) -> Any:
    with torch._C.DisableTorchFunction():
        return twin.export_dlpack(placement.exported(tensor.detach())) if is_on_device(tensor) else original(tensor)
