"""The mode that sees every call of PyTorch's, and its rules for those that are not plain operations."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from lanewise import _core
from lanewise._stand_ins import twin
from lanewise._stand_ins.torch import moves, placement
from lanewise._stand_ins.torch.operations import Function, Keywords, Operation, pinned, refuse_mixing
from lanewise._stand_ins.torch.placement import holder_of, is_on_device, place, tensors_in
from lanewise._stand_ins.torch.streams import current

Arguments = tuple[Any, ...]
Rule = Callable[[Arguments, Keywords], Any]

# These touch no element and make no memory.
_UNCHANGED = frozenset(
    """__get__ __set__ __delete__ __len__ __hash__ __dir__ dim ndimension size stride numel nelement element_size
    storage_offset is_contiguous is_floating_point is_complex is_signed is_conj is_neg is_inference is_same_size
    is_set_to is_shared requires_grad_ retain_grad untyped_storage storage _typed_storage result_type
    _has_compatible_shallow_copy_type _set_grad_enabled _is_view register_post_accumulate_grad_hook""".split()
)


class _Printing(threading.local):
    is_on_device = False


printing = _Printing()


def _printed(function: Function, tensor: Any, *arguments: Any, **keywords: Any) -> Any:
    current.stream.wait()
    printing.is_on_device = True
    try:
        return function(tensor, *arguments, **keywords)
    finally:
        printing.is_on_device = False


def _refuse_numpy(*_arguments: Any, **_keywords: Any) -> None:
    raise TypeError("can't convert cuda:0 device type tensor to numpy. Use Tensor.cpu() to copy it to the host first.")


def _gradient(function: Function, tensor: Any) -> Any:
    gradient = function(tensor)
    return gradient if gradient is None else place(gradient)


def _hooked(function: Function, tensor: Any, hook: Function) -> Any:
    def placed(gradient: Any) -> Any:
        with torch._C.DisableTorchFunction():
            place(gradient)
        result = hook(gradient)
        _core.twin_make_way(current.stream)
        return result

    return function(tensor, placed)


def _address(function: Function, tensor: Any) -> Any:
    if placement.has_memory(tensor):
        placement.bits_of(tensor)
    return function(tensor)


def _interface(_function: Function, tensor: Any) -> dict[str, Any]:
    """As PyTorch's, it says nothing of streams."""
    interface = placement.exported(tensor).__cuda_array_interface__
    del interface["stream"]
    return interface | {"version": 2}


def _dlpack(_function: Function, tensor: Any, **options: Any) -> Any:
    if tensor.requires_grad:
        raise BufferError("Can't export tensors that require gradient, use tensor.detach()")
    return twin.export_dlpack(placement.exported(tensor), **options)


def _refuse_pinning(*_arguments: Any, **_keywords: Any) -> None:
    raise RuntimeError("cannot pin a tensor that is on the device: only dense CPU tensors can be pinned")


def _after_the_stream(function: Function, *arguments: Any, **keywords: Any) -> Any:
    current.stream.wait()
    return function(*arguments, **keywords)


# For a device tensor, by the name of its method or attribute. Each is given the function and then its arguments.
_OF_A_DEVICE_TENSOR: dict[str, Function] = {
    "get device": lambda _, _tensor: placement.CUDA,
    "get is_cuda": lambda _, _tensor: True,
    "get is_cpu": lambda _, _tensor: False,
    "get grad": _gradient,
    "get _grad": _gradient,
    "get __cuda_array_interface__": _interface,
    "get_device": lambda _, _tensor: 0,
    "register_hook": _hooked,
    "data_ptr": _address,
    "pin_memory": _refuse_pinning,
    "numpy": lambda function, tensor, force=False: (
        function(moves.cpu(tensor), force=True) if force else _refuse_numpy()
    ),
    "__array__": _refuse_numpy,
    "__repr__": _printed,
    "__format__": _printed,
    "__reduce_ex__": _after_the_stream,
    "__dlpack__": _dlpack,
    "__dlpack_device__": lambda _, _tensor: (2, 0),
}


def _is_pinned(tensor: Any, device: Any = None) -> bool:
    return hasattr(holder_of(tensor), "_lanewise_is_pinned")


def _pin_memory(tensor: Any, device: Any = None) -> Any:
    return tensor if _is_pinned(tensor) else pinned(tensor.clone())


def _set_gradient(tensor: Any, gradient: Any) -> None:
    if isinstance(gradient, torch.Tensor) and is_on_device(gradient) != is_on_device(tensor):
        refuse_mixing("an assignment to grad")
    tensor.grad = gradient


def _gradients(outputs: Any, inputs: Any, *arguments: Any, **keywords: Any) -> Any:
    _core.twin_make_way(current.stream)
    gradients = torch.autograd.grad(outputs, inputs, *arguments, **keywords)
    for given, gradient in zip(tensors_in(inputs), gradients):
        if gradient is not None and is_on_device(given):
            place(gradient)
    return gradients


def _backward(*arguments: Any, **keywords: Any) -> Any:
    _core.twin_make_way(current.stream)
    return torch.autograd.backward(*arguments, **keywords)


def _device(*arguments: Any, **keywords: Any) -> Any:
    return (
        torch.device("cuda", *arguments)
        if arguments and type(arguments[0]) is int
        else torch.device(*arguments, **keywords)
    )


# For tensors anywhere. Each takes the place of the function.
_REPLACEMENTS: dict[str, Function] = {
    "cuda": moves.cuda,
    "cpu": moves.cpu,
    "type": moves.type_,
    "type_as": moves.type_as,
    "copy_": moves.copy_,
    "to": lambda *arguments, **keywords: moves.to(arguments, keywords),
    "_parse_to": lambda *arguments, **keywords: moves.parse_to(arguments, keywords),
    "is_pinned": _is_pinned,
    "pin_memory": _pin_memory,
    "set grad": _set_gradient,
    "device": _device,
}


def _name_of(function: Any) -> str:
    name: str = getattr(function, "__name__", "")
    if name not in ("__get__", "__set__"):
        return name
    attribute = function.__self__
    return f"{name.strip('_')} {getattr(attribute, 'fget', attribute).__name__}"


def _for_each(operation: Operation, function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    """PyTorch groups tensors by their real device, so the lists of a `_foreach_` function may hold both kinds."""
    places = [is_on_device(each) for each in tensors_in(arguments[0])]
    if all(places) or not any(places):
        return operation(arguments, keywords)
    _core.twin_make_way(current.stream)
    results = function(*arguments, **keywords)
    return results and [place(each) if there else each for each, there in zip(results, places)]


def _rule_for(function: Function) -> Rule:
    name = _name_of(function)
    usual = {torch.autograd.grad: _gradients, torch.autograd.backward: _backward}.get(function) or _REPLACEMENTS.get(
        name
    )
    if special := _OF_A_DEVICE_TENSOR.get(name):
        otherwise = usual or function
        return lambda arguments, keywords: (
            special(function, *arguments, **keywords)
            if is_on_device(arguments[0])
            else otherwise(*arguments, **keywords)
        )
    if usual or getattr(function, "__name__", "") in _UNCHANGED:
        target = usual or function
        return lambda arguments, keywords: target(*arguments, **keywords)
    if function in (torch.tensor, torch.as_tensor, torch.asarray):
        return functools.partial(moves.from_data, function)
    operation = Operation(function, name)
    return functools.partial(_for_each, operation, function) if name.startswith("_foreach_") else operation.__call__


_rules: dict[Function, Rule] = {}


class Mode(TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(
        self, func: Function, types: Any, args: Arguments = (), kwargs: Keywords | None = None
    ) -> Any:
        rule = _rules.get(func)
        if rule is None:
            rule = _rules[func] = _rule_for(func)
        return rule(args, kwargs or {})
