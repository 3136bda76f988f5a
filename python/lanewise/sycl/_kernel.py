"""Kernels that are launched over a range, and the decorators that make them."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any, overload

from lanewise import _core, _jitted, _kernel, _source, types
from lanewise.sycl._launch import SyclEvent
from lanewise.sycl._types import ItemType, KernelSignature

DEFAULT_LOCAL_SIZE: list[int] = []

# These only tune numba's compiler or its copies, and change no result.
_IGNORED_OPTIONS = frozenset(
    {"access_types", "enable_cache", "inline_threshold", "no_cfunc_wrapper", "no_compile", "no_cpython_wrapper"}
    | {"release_gil"}
)
_ID_FUNCTIONS = frozenset({"get_global_id", "get_local_id"})
_ITEM_METHODS = frozenset({"get_id", "get_linear_id", "get_linear_range", "get_range"})


class Kernel(_kernel.Kernel):
    """`kernel[global_size, local_size](...)` counts work-items, and waits for them."""

    _launch = "{0}[global_size, local_size](...), or call_kernel({0}, Range(...), ...)"

    __getitem__ = _core.Dispatcher._over_range

    def __init__(self, function: _kernel.Function, signatures: Any = None, **options: Any) -> None:
        if options.get("extensions"):
            raise _core.Error("a SYCL kernel has no option 'extensions'")
        super().__init__(function, **options)
        self.declared_signatures = [self._declared(each) for each in _kernel.listed(signatures)]
        for signature in self.declared_signatures:
            self.compile(signature)

    @property
    def extensions(self) -> list[Any]:
        raise _core.Error("extensions are numba.cuda's, and a SYCL kernel has none")

    def configure(self, global_size: Any, local_size: Any = None, queue: Any = None) -> _core.Launcher:  # type: ignore[override]
        return self._over_range((global_size, local_size, queue))

    def forall(self, ntasks: int, queue: Any = None) -> _core.Launcher:  # type: ignore[override]
        """A launcher with exactly `ntasks` work-items."""
        return self.configure(ntasks, None, queue)

    def compile(self, sig: Any) -> _core.Overload:
        return super().compile(self._declared(sig))

    def _declared(self, written: Any) -> KernelSignature:
        if isinstance(written, KernelSignature):
            return written
        is_short = len(types.as_signature(written).args) < self.py_func.__code__.co_argcount
        return KernelSignature(written, "NdItem" if self._item is None and is_short else self._item)

    @functools.cached_property
    def _item(self) -> str | None:
        """What the first parameter is: "Item", "NdItem", "" if neither, or None if only a launch can tell."""
        found = _source.find(self.py_func)  # type: ignore[arg-type]
        if not self.py_func.__code__.co_argcount:
            return ""
        if isinstance(found, str):
            return None
        first = self.py_func.__code__.co_varnames[0]
        uses = [
            parent
            for parent in ast.walk(found[0])
            if any(isinstance(child, ast.Name) and child.id == first for child in ast.iter_child_nodes(parent))
        ]
        methods = {use.attr for use in uses if isinstance(use, ast.Attribute) and use.attr.startswith("get_")}
        if methods:
            return "Item" if methods & _ITEM_METHODS else "NdItem"
        annotation = self.py_func.__annotations__.get(first)
        name = str(getattr(annotation, "__name__", annotation)).rpartition(".")[2]
        if name in ("Item", "NdItem"):
            return name
        is_computed_with = any(isinstance(use, ast.Subscript | ast.BinOp | ast.Compare) for use in uses)
        is_renamed = any(isinstance(use, ast.Assign) for use in uses)
        asks_without_item = not is_renamed and _ID_FUNCTIONS.intersection(self.py_func.__code__.co_names)
        return "" if is_computed_with or asks_without_item else None


def _meaningful(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in _IGNORED_OPTIONS}


@overload
def kernel(func_or_sig: _kernel.Function, **options: Any) -> Kernel: ...
@overload
def kernel(func_or_sig: Any = None, **options: Any) -> Callable[[_kernel.Function], Kernel]: ...
def kernel(func_or_sig: Any = None, **options: Any) -> Any:
    """Make a kernel. Use it bare, or with `cuda.jit`'s options and a signature or a list of them."""
    signatures = options.pop("signature", options.pop("function_or_signature", func_or_sig))
    return _kernel.decorate(Kernel, signatures, _meaningful(options))


@overload
def device_func(func_or_sig: _kernel.Function, **options: Any) -> _kernel.Kernel: ...
@overload
def device_func(func_or_sig: Any = None, **options: Any) -> Callable[[_kernel.Function], _kernel.Kernel]: ...
def device_func(func_or_sig: Any = None, **options: Any) -> Any:
    """Make a function for kernels to call."""
    signatures = options.pop("signature", options.pop("function_or_signature", func_or_sig))
    return _kernel.decorate(_device_function, signatures, _meaningful(options))


def _device_function(function: _kernel.Function, signatures: Any = None, **options: Any) -> _kernel.Kernel:
    def without_items(written: Any) -> types.Signature:
        """The compiler has no type for an item, and takes one where a signature has None."""
        signature = types.as_signature(written)
        parameters = (types.none if isinstance(each, ItemType) else each for each in signature.args)
        return types.Signature(signature.return_type, tuple(parameters))

    return _kernel.Kernel(function, list(map(without_items, _kernel.listed(signatures))), **options | {"device": True})


@functools.lru_cache(maxsize=256)
def _kernel_of(function: FunctionType) -> Kernel:
    return Kernel(function)


def as_kernel(function: Any) -> Kernel:
    """numba-dpex's simulator takes a plain function for a kernel."""
    if not isinstance(function, FunctionType):
        raise _core.LaunchError(f"expected a kernel, but got {function!r}")
    return _kernel_of(function)


def call_kernel_async(
    kernel_fn: Any, index_space: Any, dependent_events: Iterable[_core.Event], *kernel_args: Any
) -> tuple[SyclEvent, SyclEvent]:
    """Queue a kernel behind some events, and return at once.

    The host's event says that the arguments are no longer in use, and the device's that the kernel has ended.
    """
    events = list(dependent_events or ())
    for foreign in [each for each in events if not isinstance(each, _core.Event) and hasattr(each, "wait_for")]:
        foreign.wait()  # the real dpctl's
        events.remove(foreign)
    event = _core.submit_kernel(kernel_fn, index_space, events, kernel_args)
    return SyclEvent(event), SyclEvent(event)


def dpjit(func_or_sig: Any = None, **options: Any) -> Any:
    """Leave the function to run as plain Python, in which it can launch kernels."""
    return _jitted.jit(func_or_sig, **_meaningful(options))
