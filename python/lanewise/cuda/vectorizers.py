"""`vectorize` and `guvectorize`. numba's own decorators look for the two builders here when their target is "cuda"."""

import functools
import re
from collections.abc import Callable
from typing import Any

from lanewise.cuda._ufuncs import GeneralizedUfunc, Ufunc

_CORE = r"\((?:\w+(?:,\w+)*,?)?\)"
_LAYOUT = re.compile(rf"({_CORE}(?:,{_CORE})*)(?:->({_CORE}(?:,{_CORE})*))?")


def _parse_layout(layout: str) -> tuple[list[list[str]], list[list[str]]]:
    """The names of the core axes of each input and of each output."""
    match = _LAYOUT.fullmatch("".join(layout.split()))
    if match is None:
        raise ValueError(f"expected a layout such as '(m,n),(n)->(m)', not {layout!r}")
    inputs, outputs = ([re.findall(r"\w+", core) for core in re.findall(_CORE, side or "")] for side in match.groups())
    return inputs, outputs


def _kernel_options(options: dict[str, Any] | None) -> dict[str, Any]:
    kept = dict(options or {})
    if not kept.pop("nopython", True):
        raise TypeError("nopython flag must be True")
    return kept


class _Builder:
    def __init__(self, ufunc: GeneralizedUfunc) -> None:
        self._ufunc = ufunc
        self.add = ufunc.add_signature

    def disable_compile(self) -> None:
        """numba says here that no signature will follow. None is ever added unasked."""

    def build_ufunc(self) -> GeneralizedUfunc:
        if not self._ufunc.types:
            raise TypeError("a ufunc for the target 'cuda' needs signatures, such as ['float32(float32, float32)']")
        return self._ufunc


class CUDAVectorize(_Builder):
    def __init__(
        self, func: Any, identity: Any = None, cache: bool = False, targetoptions: dict[str, Any] | None = None
    ) -> None:
        super().__init__(Ufunc(func, identity, _kernel_options(targetoptions)))


class CUDAGUFuncVectorize(_Builder):
    def __init__(
        self,
        func: Any,
        sig: str,
        identity: Any = None,
        cache: bool = False,
        targetoptions: dict[str, Any] | None = None,
        writable_args: Any = (),
    ) -> None:
        ufunc = GeneralizedUfunc(func, *_parse_layout(sig), _kernel_options(targetoptions))
        names = ufunc.py_func.__code__.co_varnames[: ufunc.py_func.__code__.co_argcount]
        if unknown := [each for each in writable_args if each not in (*names, *range(len(names)))]:
            raise ValueError(f"writable_args names {unknown[0]!r}, which is no parameter of {ufunc.py_func.__name__}")
        ufunc.writable_inputs = frozenset(names.index(each) if each in names else each for each in writable_args)
        super().__init__(ufunc)


def _decorator(builder: Callable[..., _Builder], signatures: Any, options: dict[str, Any]) -> Callable[[Any], Any]:
    if (target := options.pop("target", "cuda")) != "cuda":
        raise ValueError(f"the target must be 'cuda', not {target!r}")
    own = {name: options.pop(name) for name in ("identity", "cache", "writable_args") if name in options}

    def build(function: Any) -> GeneralizedUfunc:
        building = builder(function, targetoptions=options, **own)
        for signature in signatures if isinstance(signatures, list | tuple) else [signatures]:
            building.add(signature)
        return building.build_ufunc()

    return build


def vectorize(signatures: Any = (), **options: Any) -> Callable[[Any], Any]:
    """Make a function of scalars apply to each element of arrays, which broadcast as in NumPy."""
    return _decorator(CUDAVectorize, signatures, options)


def guvectorize(signatures: Any, layout: str, **options: Any) -> Callable[[Any], Any]:
    """Make a function of sub-arrays apply along the leading axes. `layout` names its axes: "(m,n),(n)->(m)"."""
    return _decorator(functools.partial(CUDAGUFuncVectorize, sig=layout), signatures, options)
