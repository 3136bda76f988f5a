"""Kernels and device functions, and the decorators that make them."""

from __future__ import annotations

import functools
import operator
import types
from collections.abc import Callable
from typing import Any, Protocol, Self, TypeVar, overload

from lanewise import _core, _declarations
from lanewise.types import as_signature

Function = Callable[..., Any]
Decorator = Callable[[Function], "Kernel"]
Fact = TypeVar("Fact")


class _Signature(Protocol):
    """Ours or numba's."""

    @property
    def args(self) -> Any: ...


# Were this `Any`, a function would fit both of a decorator's overloads, and its kernel would have no type.
Signatures = str | _Signature | tuple[Any, ...] | list[Any] | None

_OPTIONS = frozenset(
    {"cache", "debug", "device", "fastmath", "forceinline", "inline", "launch_bounds", "lineinfo"}
    | {"extensions", "link", "locals", "max_registers", "max_shared_bytes"}
    # These only tune numba's compiler, and change no result.
    | {"lto", "opt", "shared_memory_carveout"}
)
_UNSUPPORTED_OPTIONS = frozenset({"boundscheck"})
_CARVEOUTS = frozenset({"default", "maxl1", "maxshared", *map(str, range(-1, 101))})
_FORALL_THREADS = 256


class Kernel(_core.Dispatcher):
    """A function that runs on a device: a kernel, launched as `kernel[blocks, threads](...)`, or a device function."""

    __name__: str
    __qualname__: str
    _launch = "{0}[blocks, threads](...)"
    _specialized_for: tuple[str, ...] | None = None

    def __init__(self, function: Function, signatures: Any = None, **options: Any) -> None:
        super().__init__()
        if not isinstance(function, Kernel | types.FunctionType):
            inherited = _declarations.declaration_of(function)
            signatures = signatures or inherited.signatures
            options = {"locals": inherited.locals or None, **options}
        function = _declarations.function_inside(function)
        if not isinstance(function, types.FunctionType):
            raise TypeError(f"a kernel is made from a Python function, not from {type(function).__name__}")
        functools.update_wrapper(self, function)
        self.py_func: Function = function
        self.options = _checked_options(options)
        self.declared_signatures = listed(signatures)
        self.specialized = signatures is not None and not isinstance(signatures, list)
        self._has_extensions = bool(self.options.get("extensions") or self._pointees)
        if not self.options.get("device"):
            for signature in self.declared_signatures:
                self.compile(signature)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        name = self.__name__
        if self.options.get("device"):
            raise _core.LaunchError(f"{name} is a device function, which only kernels can call")
        raise _core.LaunchError(
            f"kernel {name} was called with no launch configuration\nhelp: write {self._launch.format(name)}"
        )

    def __repr__(self) -> str:
        return f"<{'device function' if self.options.get('device') else 'kernel'} {self.__qualname__}>"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "signatures" in state:  # as pickles from 0.1.0 call them
            self.declared_signatures = vars(self).pop("signatures")
        self._has_extensions = bool(self.options.get("extensions") or self._pointees)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def configure(self, griddim: Any, blockdim: Any, stream: Any = 0, sharedmem: int = 0) -> _core.Launcher:
        return self[griddim, blockdim, stream, sharedmem]

    def forall(self, ntasks: int, tpb: int = 0, stream: Any = 0, sharedmem: int = 0) -> Callable[..., None]:
        """A launcher with at least `ntasks` threads along x, in blocks of `tpb`. With no tasks it does nothing."""
        if ntasks < 0:
            raise _core.LaunchError(f"forall needs a number of tasks that is not negative, but got {ntasks}")
        if ntasks == 0:
            return lambda *_arguments: None
        threads = tpb or min((_FORALL_THREADS, *self.options.get("launch_bounds", ())[:1]))
        return self[(ntasks + threads - 1) // threads, threads, stream, sharedmem]

    def compile(self, sig: Any) -> _core.Overload:
        """Type the kernel for a signature now, so that its errors show."""
        return self._overload_for_signature(sig)

    def specialize(self, *arguments: Any) -> Self:
        """A copy of this kernel that is typed for these arguments or types. Equal types get the same copy."""
        if self.specialized:
            raise RuntimeError(f"Dispatcher already specialized: {self.__name__} has one signature")
        are_types = bool(arguments) and all(map(_declarations.is_type, arguments))
        twin = type(self)(self.py_func, self.declared_signatures, **self.options)
        typed = twin.compile(arguments) if are_types else twin._overload_for_arguments(*arguments)
        twin.specialized, twin._specialized_for = True, typed.signature
        return self.specializations.setdefault(typed.signature, twin)

    @functools.cached_property
    def specializations(self) -> dict[tuple[str, ...], Self]:
        return {}

    @property
    def signatures(self) -> list[tuple[Any, ...]]:
        """The types of the arguments that it has been typed for so far, as numba's type objects if those are loaded."""
        from lanewise import _outlines

        family = _outlines.loaded_family()
        return [tuple(_outlines.type_of(each, family) for each in typed._outlines) for typed in self._overloads()]

    @property
    def extensions(self) -> list[Any]:
        """Objects whose `prepare_args(ty, val, stream, retr)` may replace each argument of a launch, last one first."""
        self._has_extensions = True
        extensions: list[Any] = self.options.setdefault("extensions", [])
        return extensions

    def _extended(self, launcher: _core.Launcher) -> Callable[..., None]:
        from lanewise.cuda._pointers import launch_with_pointers
        from lanewise.cuda.args import launch_with_extensions

        extensions = self.options.get("extensions")
        launch = functools.partial(launch_with_pointers, launcher, self._pointees) if self._pointees else launcher
        return functools.partial(launch_with_extensions, launch, launcher.stream, extensions) if extensions else launch

    @functools.cached_property
    def _pointees(self) -> list[dict[int, Any]]:
        """For each signature, what its pointers point to, by their positions. Empty if there is no pointer."""
        signatures = [] if self.options.get("device") else map(as_signature, self.declared_signatures)
        pointees = [
            {k: each.dtype for k, each in enumerate(signature.args) if type(each).__name__ == "CPointer"}
            for signature in signatures
        ]
        return pointees if any(pointees) else []

    @property
    def targetoptions(self) -> dict[str, Any]:
        return self.options

    @property
    def overloads(self) -> dict[tuple[str, ...], _core.Overload]:
        """The kernel for each list of argument types that it has been typed for."""
        return _BySignature(self, lambda typed: typed)

    def inspect_asm(self, signature: Any = None) -> str | dict[tuple[str, ...], str]:
        """The PTX."""
        return self._source_for(signature, "ptx")

    def inspect_llvm(self, signature: Any = None) -> str | dict[tuple[str, ...], str]:
        """The LLVM IR for the CPU."""
        return self._source_for(signature, "llvm")

    def inspect_types(self, file: Any = None) -> None:
        """Print the typed IR."""
        for typed in self._overloads():
            print(typed.source("ir"), file=file)

    def get_regs_per_thread(self, signature: Any = None) -> int | dict[tuple[str, ...], int]:
        return self._for_each(signature, operator.attrgetter("registers_per_thread"))

    def get_shared_mem_per_block(self, signature: Any = None) -> int | dict[tuple[str, ...], int]:
        return self._for_each(signature, operator.attrgetter("shared_bytes"))

    def get_local_mem_per_thread(self, signature: Any = None) -> int | dict[tuple[str, ...], int]:
        return self._for_each(signature, operator.attrgetter("local_bytes"))

    def get_const_mem_size(self, signature: Any = None) -> int | dict[tuple[str, ...], int]:
        return self._for_each(signature, operator.attrgetter("constant_bytes"))

    def get_max_threads_per_block(self, signature: Any = None) -> int | dict[tuple[str, ...], int]:
        return self._for_each(signature, operator.attrgetter("max_threads_per_block"))

    def _source_for(self, signature: Any, format_: str) -> str | dict[tuple[str, ...], str]:
        if signature is not None:
            return self.overloads[signature].source(format_)
        return _BySignature(self, lambda typed: typed.source(format_))

    def _for_each(self, signature: Any, fact: Callable[[_core.Overload], Fact]) -> Fact | dict[tuple[str, ...], Fact]:
        if signature is not None:
            return fact(self.overloads[signature])
        if self.specialized and not self.options.get("device"):
            key = self._specialized_for
            return fact(self.compile(self.declared_signatures[0]) if key is None else self.overloads[key])
        return _BySignature(self, fact)


class _BySignature(dict[tuple[str, ...], Fact]):
    """Keyed by the names of the types, and also found by a signature in any other spelling."""

    def __init__(self, kernel: Kernel, fact: Callable[[_core.Overload], Fact]) -> None:
        super().__init__((typed.signature, fact(typed)) for typed in kernel._overloads())
        self._kernel, self._fact = kernel, fact

    def __missing__(self, signature: Any) -> Fact:
        return self._fact(self._kernel.compile(signature))


def listed(signatures: Any) -> list[Any]:
    return list(signatures) if isinstance(signatures, list) else [] if signatures is None else [signatures]


def _checked_options(options: dict[str, Any]) -> dict[str, Any]:
    checked: dict[str, Any] = {}
    for name, value in options.items():
        if name not in _OPTIONS | _UNSUPPORTED_OPTIONS:
            raise TypeError(f"there is no option {name!r}: expected one of {', '.join(sorted(_OPTIONS))}")
        if name in _UNSUPPORTED_OPTIONS:
            if value:
                raise _core.Error(f"the option {name!r} is not supported")
        elif value is None:
            continue
        elif name == "locals":
            checked[name] = dict(value)
        elif name == "link":
            from lanewise.cuda._linking import sources_in

            checked[name] = sources_in(value)
        elif name == "extensions":
            checked[name] = list(value)
        elif name == "launch_bounds":
            checked[name] = tuple(_count(name, bound) for bound in (value if isinstance(value, tuple) else (value,)))
            if len(checked[name]) > 3:
                raise ValueError(f"launch_bounds takes threads, blocks and clusters at most, but got {value!r}")
        elif name == "shared_memory_carveout" and str(value).lower() not in _CARVEOUTS:
            raise ValueError(f"{name} must be between -1 and 100, 'default', 'MaxL1' or 'MaxShared', not {value!r}")
        elif name in ("max_registers", "max_shared_bytes"):
            checked[name] = _count(name, value)
        else:
            checked[name] = bool(value) if name in ("cache", "debug", "device", "lineinfo") else value
    return checked


def _count(option: str, value: Any) -> int:
    if not hasattr(value, "__index__") or not 0 < operator.index(value) < 2**31:
        raise ValueError(f"{option} takes positive integers, but got {value!r}")
    return operator.index(value)


@overload
def jit(func_or_sig: Function, device: bool = False, **options: Any) -> Kernel: ...
@overload
def jit(func_or_sig: Signatures = None, device: bool = False, **options: Any) -> Decorator: ...
def jit(func_or_sig: Any = None, device: bool = False, **options: Any) -> Any:
    """Make a kernel, or with `device=True` a function for kernels to call.

    Use it bare, or with options and a signature or a list of them. With signatures a kernel is typed at once, takes
    only those types and converts numbers to them; without, it is typed for the arguments of each launch.
    """
    return decorate(Kernel, func_or_sig, {"device": device, **options})


def decorate(make: Callable[..., Kernel], func_or_sig: Any, options: dict[str, Any]) -> Any:
    """What a decorator gives, bare or with arguments. `make` is called as `Kernel` is."""
    if isinstance(func_or_sig, types.FunctionType) or hasattr(func_or_sig, "py_func"):
        return make(func_or_sig, **options)
    if isinstance(func_or_sig, functools.partial | type | types.BuiltinFunctionType | types.MethodType):
        raise TypeError(f"a kernel is made from a Python function, not from {type(func_or_sig).__name__}")
    _checked_options(options)
    return lambda function: make(function, func_or_sig, **options)


@overload
def device(func_or_sig: Function, **options: Any) -> Kernel: ...
@overload
def device(func_or_sig: Signatures = None, **options: Any) -> Decorator: ...
def device(func_or_sig: Any = None, **options: Any) -> Any:
    """Make a function for kernels to call: `jit` with `device=True`."""
    return jit(func_or_sig, device=True, **options)
