"""Kernels in a file, for C++ programs and for Python ones that ship no source."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any, Self

from lanewise import _core
from lanewise._kernel import Kernel
from lanewise._outputs import SAVED_KERNELS, Output

Kernels = Kernel | Iterable[Kernel]


class SavedKernel(Kernel):
    """A kernel without its Python function. It takes the signatures that it was saved with."""

    def __init__(self, name: str, options: dict[str, Any]) -> None:
        _core.Dispatcher.__init__(self)
        self.__name__ = self.__qualname__ = name
        self.options = options
        self.declared_signatures = []
        self.specialized = False

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (_core.encode_kernels([(self.__name__, self)]),)

    def specialize(self, *arguments: Any) -> Self:
        self._overload_for_arguments(*arguments)
        return self


def save_kernels(
    file: str | os.PathLike[str], kernels: Kernels | Mapping[str, Kernels], *, source: bool = True
) -> None:
    """Write kernels to a file, each for the signatures that it declares or has been launched with.

    They go by their own names, or by the keys of a mapping. Kernels with different signatures may share a name.
    With `source=False`, their lines, comments and docstrings are left out.
    """
    if isinstance(kernels, Mapping):
        named = [(name, kernel) for name, group in kernels.items() for kernel in _each(group)]
    else:
        named = [(kernel.__name__, kernel) for kernel in _each(kernels)]
    for name, _ in named:
        if not isinstance(name, str):
            raise TypeError(f"a kernel's name must be a string, not {name!r}")
    contents = _core.encode_kernels(named, folders=False, source=source)
    Output(file, SAVED_KERNELS).write(contents)


def load_kernels(file: str | os.PathLike[str]) -> dict[str, Kernel]:
    """The kernels that `save_kernels` wrote, by name."""
    return _core.load_kernels(os.fspath(file))


def _each(kernels: Kernels) -> list[Kernel]:
    # A kernel can be subscripted, so Python would take it for a sequence.
    listed = list(kernels) if isinstance(kernels, Iterable) and not isinstance(kernels, str) else [kernels]
    for kernel in listed:
        if not isinstance(kernel, Kernel):
            raise TypeError(f"expected a kernel, but got {kernel!r}")
    return listed


def _unpickle(contents: bytes) -> Kernel:
    """Pickles name this function, so it must stay."""
    (kernel,) = _core.decode_kernels(contents).values()
    return kernel
