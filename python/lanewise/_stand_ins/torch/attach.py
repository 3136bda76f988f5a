"""Puts the stand-in into the real PyTorch. Each of the changes to it is here."""

import functools
import importlib
import threading
from typing import Any

import torch

from lanewise._stand_ins import hooks, twin
from lanewise._stand_ins.torch import autograd, cuda, generators, mode, moves, placement, streams
from lanewise._stand_ins.torch.operations import Function, Operation


def _wrap(owner: Any, name: str, replacement: Function) -> Function:
    """`replacement` is given the original, and then the arguments."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        return replacement(original, *arguments, **keywords)

    setattr(owner, name, wrapper)
    return wrapper


def _in_the_mode(original: Function, *arguments: Any) -> Any:
    with mode.Mode():
        return original(*arguments)


def _with_device_suffix(original: Function, text: str, suffixes: list[str], *rest: Any, **options: Any) -> Any:
    return original(text, ["device='cuda:0'"] * mode.printing.is_on_device + suffixes, *rest, **options)


def _scripted(original: Function, *arguments: Any, **keywords: Any) -> Any:
    with torch._C.DisableTorchFunction():
        return Operation(functools.partial(original), "script")(arguments, keywords)


def _uncompiled(model: Any = None, **_options: Any) -> Any:
    """The compiler would make code for a GPU. The results are the same without it."""
    return _uncompiled if model is None else model


def _set_default_tensor_type(original: Function, kind: Any) -> None:
    name = kind if isinstance(kind, str) else f"{kind.__module__}.{kind.__name__}"
    original(name.replace(".cuda.", "."))
    torch.set_default_device("cuda" if ".cuda." in name else None)


def _location(storage: Any) -> str | None:
    return "cuda:0" if placement.is_marked(getattr(storage, "_untyped_storage", storage)) else None


def _restored(storage: Any, location: str) -> Any:
    if not location.startswith("cuda"):
        return None
    placement.names_the_device(location)
    placement.mark(getattr(storage, "_untyped_storage", storage))
    return storage


def _attach_torch_cuda() -> None:
    for module in (cuda, generators, streams):
        for name in module.__all__:
            for owner in (torch.cuda, torch.cuda.memory, torch.cuda.random, torch.cuda.streams):
                if owner is torch.cuda or hasattr(owner, name):
                    setattr(owner, name, getattr(module, name))
    vars(torch.cuda).update(cuda.TENSOR_TYPES)
    vars(torch.cuda.nvtx).update(range_push=twin.push_range, range_pop=twin.pop_range, mark=twin.mark)
    torch.backends.cudnn.is_acceptable = lambda _tensor: False
    if accelerator := getattr(torch, "accelerator", None):
        for name in "is_available device_count synchronize current_stream set_stream empty_cache".split():
            setattr(accelerator, name, getattr(torch.cuda, name))
        accelerator.current_accelerator = lambda check_available=False: torch.device("cuda")
        accelerator.current_device_index, accelerator.set_device_index = cuda.current_device, cuda.set_device


def attach() -> None:
    _attach_torch_cuda()
    torch.Generator, torch.compile = generators.Generator, _uncompiled
    torch.Tensor.record_stream = lambda _tensor, _stream: None  # Queued work keeps its memory alive.
    torch.nn.parallel._functions.Scatter.apply = lambda _devices, _sizes, _dim, tensor: (tensor.cuda(),)
    torch.serialization.register_package(0, _location, _restored)
    _wrap(torch, "set_default_tensor_type", _set_default_tensor_type)
    _wrap(torch._tensor_str, "_add_suffixes", _with_device_suffix)
    torch.from_dlpack = _wrap(torch.utils.dlpack, "from_dlpack", moves.from_dlpack)
    torch.to_dlpack = _wrap(torch.utils.dlpack, "to_dlpack", moves.to_dlpack)
    for kind in (torch._C.ScriptFunction, torch._C.ScriptMethod):
        _wrap(kind, "__call__", _scripted)

    _wrap(torch.autograd, "_engine_run_backward", autograd.run_engine)
    _wrap(torch.autograd.function.BackwardCFunction, "apply", autograd.backward)
    apply = torch.autograd.Function.apply.__func__
    torch.autograd.Function.apply = classmethod(
        functools.wraps(apply)(lambda *given, **named: autograd.forward(apply, *given, **named))
    )

    hooks.AfterImport(
        "torch.utils.cpp_extension",
        lambda module: importlib.import_module(f"{__package__}.extensions").attach(module),
    )

    # A mode is one thread's.
    _wrap(threading.Thread, "_bootstrap_inner", _in_the_mode)
    mode.Mode().__enter__()
