"""An operation that may be on the device: its operands are checked, it waits its turn, and its results are placed."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._device import DeviceContext, _device_constructors

from lanewise import _core
from lanewise._stand_ins.torch import generators
from lanewise._stand_ins.torch.placement import (
    bits_of,
    has_memory,
    holder_of,
    is_marked,
    mark,
    names_the_device,
    tensors_in,
)
from lanewise._stand_ins.torch.streams import current

Function = Callable[..., Any]
Keywords = dict[str, Any]

_Tensor, _storage_of = torch.Tensor, torch._C.TensorBase.untyped_storage
_is_autocast_enabled, _make_way = torch.is_autocast_enabled, _core.twin_make_way
_HOST, _DEVICE = 1, 2
_NEVER_TENSORS = frozenset({bool, int, float, slice, str, type(None), type(...), torch.dtype})
# A host tensor is welcome after the first argument, as indices or lengths.
_TAKES_HOST_AFTER_FIRST = frozenset(
    """__getitem__ __setitem__ index_put index_put_ tensor_split _pack_padded_sequence _pad_packed_sequence ctc_loss
    new_tensor""".split()
)
_TAKES_NO_HOST_NUMBER = frozenset("cat clamp clamp_ clip clip_ stack".split())
# Only the first argument says where these run.
_FOLLOWS_FIRST = frozenset("view_as expand_as reshape_as resize_as_ resize_as".split())
_GIVES_HOST_VALUES = frozenset(
    "__bool__ __complex__ __contains__ __float__ __index__ __int__ allclose equal is_nonzero item tolist".split()
)
_LEAVES_UNWRITTEN = frozenset("empty empty_like empty_permuted empty_strided new_empty new_empty_strided".split())
# Which of their results stay on the host.
_HOST_RESULTS = {"_pack_padded_sequence": 1, "_pad_packed_sequence": 1}


def refuse_mixing(name: str) -> None:
    raise RuntimeError(
        f"Expected all tensors to be on the same device, but found at least two devices, cuda:0 and cpu! (in {name})"
    )


def default_device() -> Any:
    """What `torch.set_default_device` or `with torch.device(...)` chose. Their mode would only run after ours."""
    if torch._C._len_torch_function_stack() and isinstance(mode := torch._C._get_function_stack_at(0), DeviceContext):
        return mode.device
    return None


def _sides_of(values: Any) -> int:
    """Where the tensors among them are. One without a storage counts for both sides."""
    sides = 0
    for each in values:
        kind = type(each)
        if kind in _NEVER_TENSORS:
            continue
        if kind is not _Tensor and isinstance(each, (tuple, list)):
            sides |= _sides_of(each)
        elif kind is _Tensor or isinstance(each, _Tensor):
            try:
                sides |= _DEVICE if "_lanewise_mark" in _storage_of(each).__dict__ else _HOST
            except RuntimeError:
                return _DEVICE | _HOST
    return sides


def _sort(values: Any, on_device: list[Any], on_host: list[Any]) -> None:
    for each in values:
        if isinstance(each, _Tensor):
            (on_device if is_marked(holder_of(each)) else on_host).append(each)
        elif isinstance(each, tuple | list):
            _sort(each, on_device, on_host)


class Operation:
    """What the mode does with calls of one function, unless `rules` has something else for it."""

    def __init__(self, function: Function, name: str) -> None:
        self._name = name
        self._on_host = function
        self._on_device = (
            functools.partial(generators.drawing_on_device, function) if generators.draws(name) else function
        )
        self._is_factory = function in _device_constructors() or name in ("tril_indices", "triu_indices", "randperm")
        self._is_in_place = name.endswith("_") and (not name.endswith("__") or name.startswith("__i"))
        self._gives_host_values = name in _GIVES_HOST_VALUES
        self._is_plain = not (self._is_factory or self._gives_host_values)

    def __call__(self, arguments: tuple[Any, ...], keywords: Keywords) -> Any:
        """Most calls have only dense tensors of one side, and name no device. Those take a short way."""
        if not self._is_plain or (keywords and ("device" in keywords or "pin_memory" in keywords)):
            return self._call(arguments, keywords)
        sides = _sides_of((*arguments, *keywords.values()) if keywords else arguments)
        if not sides & _DEVICE:
            return self._on_host(*arguments, **keywords)
        if sides & _HOST or _is_autocast_enabled("cuda") or _make_way(current.stream):
            return self._call(arguments, keywords)
        result = self._on_device(*arguments, **keywords)
        if type(result) is _Tensor:
            mark(holder_of(result))
        elif result is not None:
            self._place(result, [])
        return result

    def _call(self, arguments: tuple[Any, ...], keywords: Keywords) -> Any:
        on_device: list[Any] = []
        on_host: list[Any] = []
        _sort(arguments, on_device, on_host)
        device = None
        if keywords:
            _sort(keywords.values(), on_device, on_host)
            device = keywords.get("device")
            if keywords.get("pin_memory"):
                return pinned(self(arguments, {**keywords, "pin_memory": False}))
        if device is None and self._is_factory:
            device = default_device()
        is_placed = bool(on_device)
        if device is not None:
            is_placed = names_the_device(device)
            keywords = {**keywords, "device": "cpu" if is_placed else device}
        elif on_device and on_host:
            is_placed = self._check_mixing(arguments, on_host)
        if not is_placed and not on_device:
            return self._on_host(*arguments, **keywords)

        stream = current.stream
        is_observed = _core.twin_make_way(stream)
        versions = [_version(each) for each in on_device] if is_observed else []
        if not is_placed:
            result = self._on_host(*arguments, **keywords)
        elif torch.is_autocast_enabled("cuda"):
            with torch.autocast("cpu", torch.get_autocast_dtype("cuda")):
                result = self._on_device(*arguments, **keywords)
        else:
            result = self._on_device(*arguments, **keywords)
        made = self._place(result, on_host) if is_placed else []
        if is_observed:
            self._tell_tool(arguments, on_device, versions, made)
        if self._gives_host_values:
            stream.wait()
        return result

    def _check_mixing(self, arguments: tuple[Any, ...], on_host: list[Any]) -> bool:
        """Returns whether the result is on the device. A host tensor with no dimensions counts as a number."""
        name = self._name
        starts_on_host = bool(arguments) and arguments[0] is on_host[0]
        if name in _FOLLOWS_FIRST:
            return not starts_on_host
        if name in _TAKES_HOST_AFTER_FIRST:
            indices = tensors_in(arguments[1]) if name.endswith("item__") else ()
            if starts_on_host and any(each.ndim and is_marked(holder_of(each)) for each in indices):
                raise RuntimeError("indices should be either on cpu or on the same device as the indexed tensor (cpu)")
            value = arguments[2] if name == "__setitem__" else None
            is_across = isinstance(value, _Tensor) and value.ndim and (value is on_host[-1]) != starts_on_host
            if is_across and _selects(arguments[1]):  # Only a view is assigned by a copy.
                refuse_mixing(name)
            return not starts_on_host
        if name in ("lstm", "gru", "rnn_tanh", "rnn_relu"):  # A packed sequence's sizes are the host's.
            on_host = [each for each in on_host if each is not arguments[1] or each.is_floating_point()]
        if (
            any(each.ndim for each in on_host)
            or (starts_on_host and self._is_in_place)
            or name in _TAKES_NO_HOST_NUMBER
        ):
            refuse_mixing(name)
        return True

    def _place(self, result: Any, on_host: list[Any]) -> list[Any]:
        """Returns the tensors that are new."""
        made = []
        for k, each in enumerate((result,) if type(result) is _Tensor else tensors_in(result)):
            holder = holder_of(each)
            if is_marked(holder) or (k and _HOST_RESULTS.get(self._name) == k):
                continue
            if not on_host or all(holder is not holder_of(other) for other in on_host):
                mark(holder)
                made.append(each)
        return made

    def _tell_tool(self, arguments: tuple[Any, ...], operands: list[Any], versions: list[int], made: list[Any]) -> None:
        if self._name in _LEAVES_UNWRITTEN:
            for each in filter(has_memory, made):
                bits_of(each, is_unwritten=True)
            return
        changed = [each for each, before in zip(operands, versions) if _version(each) != before]
        if self._name == "__setitem__" and operands[0] is arguments[0]:
            part = arguments[0][arguments[1]]
            changed = [part if holder_of(part) is holder_of(arguments[0]) else arguments[0]]
            operands = operands[1:]
        elif operands and operands[0].is_inference():  # which has no version to tell by
            changed = operands[:1] if self._is_in_place else operands[-1:] if not made else []
        if changed or made or self._gives_host_values:
            reads = [] if self._name.endswith("_like") or self._name.startswith("new_") else operands
            tell_tool(f"torch's {self._name}", reads, changed + made)


def _selects(key: Any) -> bool:
    """Whether indexing with `key` gathers elements, and so gives no view."""
    parts = key if isinstance(key, tuple) else (key,)
    return any(isinstance(each, list) or getattr(each, "ndim", 0) for each in parts)


def _version(tensor: Any) -> int:
    return 0 if tensor.is_inference() else int(tensor._version)


def tell_tool(name: str, reads: list[Any], writes: list[Any]) -> None:
    _core.twin_note(
        current.stream, name, *([bits_of(each) for each in side if has_memory(each)] for side in (reads, writes))
    )


def pinned(tensor: Any) -> Any:
    holder_of(tensor)._lanewise_is_pinned = True
    return tensor
