"""CUDA C++ kernels from a string, for the CPU device."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from lanewise import _core
from lanewise._kernel import Kernel
from lanewise._toolkit import c_string, compile_image, including


class CudaKernel(Kernel):
    """A `__global__` function. It takes an array for a pointer, and converts numbers to their declared types."""

    def __init__(self, module: CudaModule, name: str, image: _core.Image, index: int) -> None:
        _core.Dispatcher.__init__(self)
        self.__name__ = self.__qualname__ = name
        self.options, self.declared_signatures, self.specialized = {}, [], True
        self._module = module
        image.load(index, self, module.is_raw)

    def __reduce__(self) -> tuple[Any, ...]:
        return CudaModule.__getitem__, (self._module, self.__name__)

    def specialize(self, *arguments: Any) -> Self:
        return self

    def compile(self, sig: Any = None) -> _core.Overload:
        return self._overloads()[0]

    def _for_each(self, signature: Any, fact: Any) -> Any:
        return fact(self.compile())

    def _source_for(self, signature: Any, format_: str) -> str:
        return self.compile().source(format_)


class CudaModule(Mapping[str, CudaKernel]):
    """The kernels of one source, by their names in C++. Naming a template's instance compiles it."""

    def __init__(
        self,
        source: str,
        options: Sequence[str],
        name: str,
        wanted_by: str,
        expressions: Sequence[str] = (),
        is_raw: bool = False,
    ) -> None:
        if isinstance(options, str) or not all(isinstance(option, str) for option in options):
            raise TypeError(f"options must be a list of strings, but got {options!r}")
        self._recipe = source, list(options), name, wanted_by, list(expressions), is_raw
        self.is_raw = is_raw
        self._lock = threading.RLock()
        self._images: list[_core.Image] = []
        self._places: dict[str, list[tuple[_core.Image, int]]] = {}  # by name and by symbol
        self._names: dict[str, None] = {}
        self._kernels: dict[str, CudaKernel] = {}
        self._compile(expressions)

    def _compile(self, expressions: Sequence[str]) -> None:
        source, options, name, wanted_by, *_ = self._recipe
        for number, text in enumerate(expressions):
            annotation = f"[[clang::annotate({c_string(f'lanewise_name:{text}')})]]"
            source += f'\n\n#line 1 "<name>"\n{annotation} const auto __lanewise_name{number} =\n#line 1\n{text};'
        image = _core.Image(compile_image(wanted_by, source, name, options), self._images)
        self._images.append(image)
        found: dict[str, list[tuple[_core.Image, int]]] = {}
        for index, (symbol, written) in enumerate(image.kernels):
            self._names[written] = None
            for key in {symbol, written}:
                found.setdefault(key, []).append((image, index))
        self._places = found | self._places

    def __getitem__(self, name: str) -> CudaKernel:
        with self._lock:
            if name not in self._kernels:
                self._kernels[name] = CudaKernel(self, name, *self._place_of(name))
            return self._kernels[name]

    def _place_of(self, name: str) -> tuple[_core.Image, int]:
        # These signs mark a template's arguments, or a cast that picks one overload.
        if name not in self._places and isinstance(name, str) and any(sign in name for sign in "<(&"):
            self._compile([name])
        places = self._places.get(name, [])
        if len(places) > 1:
            raise KeyError(f"{len(places)} kernels are named {name}; pick one with a cast: (void (*)(float*)){name}")
        if not places:
            known = ", ".join(self._names) or "none"
            raise KeyError(f"there is no kernel {name!r}; the source has {known}. A template needs its <arguments>")
        return places[0]

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[str]:
        """Kernels that share a name go by their symbols."""
        for name in list(self._names):
            places = self._places[name]
            yield from [name] if len(places) == 1 else (image.kernels[index][0] for image, index in places)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __reduce__(self) -> tuple[Any, ...]:
        return CudaModule, self._recipe

    def __repr__(self) -> str:
        return f"<CUDA C++ module with {', '.join(self) or 'no kernels'}>"

    def variable(self, name: str, dtype: Any = np.uint8) -> _core.Array:
        """The memory of a `__device__`, `__constant__` or `__managed__` variable, as a device array with one axis."""
        for image in self._images:
            for index, names in enumerate(image.variables):
                if name in names:
                    return image.variable(index).view(dtype)
        raise KeyError(f"there is no device variable {name!r}")


def compile_cuda(source: str | os.PathLike[str], options: Sequence[str] = ()) -> CudaModule:
    """Compile CUDA C++, given as text or as a path, with nvcc's `options`. The result maps names to kernels.

    They are launched as `module["scale"][blocks, threads](array, 2.0)`, and run on the CPU.
    """
    if isinstance(source, os.PathLike):
        source = including(source)
    if not isinstance(source, str):
        raise TypeError(f"expected the source as a string or a path, but got {type(source).__name__}")
    return CudaModule(source, options, "<cuda>", "lanewise.compile_cuda")
