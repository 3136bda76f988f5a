"""Gradients come from PyTorch's C++, which the mode does not see. They are placed where Python first meets them."""

from typing import Any

import torch

from lanewise import _core
from lanewise._stand_ins.torch.mode import Mode
from lanewise._stand_ins.torch.operations import Function
from lanewise._stand_ins.torch.placement import is_on_device, place
from lanewise._stand_ins.torch.streams import current


def run_engine(original: Function, *arguments: Any, **keywords: Any) -> Any:
    """The mode is off inside `backward()`, as in any call that it handles, but the program's own code runs there."""
    if any(isinstance(each, Mode) for each in torch.overrides._get_current_function_mode_stack()):
        return original(*arguments, **keywords)
    with Mode():
        return original(*arguments, **keywords)


def forward(original: Function, kind: type, *arguments: Any, **keywords: Any) -> Any:
    result = original(kind, *arguments, **keywords)
    with torch._C.DisableTorchFunction():
        outputs = [
            each if isinstance(each, torch.Tensor) else None
            for each in (result if isinstance(result, tuple) else (result,))
        ]
        for each in outputs:
            if each is not None and isinstance(each.grad_fn, torch.autograd.function.BackwardCFunction):
                each.grad_fn._lanewise_places = [other is not None and is_on_device(other) for other in outputs]
                break
    return result


def backward(original: Function, context: Any, *gradients: Any) -> Any:
    with torch._C.DisableTorchFunction():
        for gradient, is_there in zip(gradients, getattr(context, "_lanewise_places", ())):
            if is_there and gradient is not None:
                place(gradient)
    result = original(context, *gradients)
    _core.twin_make_way(current.stream)  # C++ goes on with what its kernels wrote.
    return result
