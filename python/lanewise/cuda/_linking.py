"""`declare_device`, and the sources that `link=` takes."""

import io
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from lanewise import _core
from lanewise._toolkit import DEBUG_BUILDS, compile_export, including
from lanewise.types import as_signature


class LinkableCode:
    """The contents of a file, for `link=`."""

    default_name = "<unnamed>"

    def __init__(
        self,
        data: str | bytes | io.StringIO,
        name: str | None = None,
        setup_callback: Callable[..., None] | None = None,
        teardown_callback: Callable[..., None] | None = None,
        nrt: bool = False,
    ) -> None:
        if setup_callback or teardown_callback or nrt:
            raise _core.Error("linked code cannot have callbacks for its module, or use numba's runtime")
        self._data, self.name = data, name or self.default_name

    @property
    def data(self) -> str | bytes:
        return self._data.getvalue() if isinstance(self._data, io.StringIO) else self._data


class CUSource(LinkableCode):
    """CUDA C++ as text."""

    default_name = "<unnamed>.cu"


class PTXSource(LinkableCode):
    """PTX as text, which `link=` refuses."""


class Cubin(LinkableCode):
    """A cubin, which `link=` refuses."""


class Fatbin(LinkableCode):
    """A fat binary, which `link=` refuses."""


class Archive(LinkableCode):
    """A static library, which `link=` refuses."""


class Object(LinkableCode):
    """An object file, which `link=` refuses."""


class LTOIR(LinkableCode):
    """Code for link-time optimisation, which `link=` refuses."""


Source = CUSource | Path


def sources_in(link: Any) -> tuple[Source, ...]:
    """`link` is one source or several."""
    given = link if isinstance(link, list | tuple | set) else [] if link is None else [link]
    sources: list[Source] = []
    for each in given:
        if not isinstance(each, LinkableCode | str | os.PathLike):
            raise TypeError(f"link takes the paths of .cu files and CUSource objects, not {type(each).__name__}")
        if isinstance(each, CUSource):
            sources.append(each)
        elif isinstance(each, LinkableCode) or Path(each).suffix != ".cu":
            what = f"a {type(each).__name__}" if isinstance(each, LinkableCode) else os.fspath(each)
            raise _core.Error(
                f"{what} cannot be linked: lanewise takes no PTX, cubin, object or library\n"
                "help: link the CUDA C++ that it was made from, as a .cu file or a CUSource"
            )
        else:
            sources.append(Path(each).absolute())
    return tuple(sources)


def _units(sources: Iterable[Source]) -> list[tuple[str, str]]:
    """The text and the name of each, once."""
    units = set()
    for each in sources:
        if isinstance(each, CUSource):
            text = each.data.decode() if isinstance(each.data, bytes) else each.data
            units.add((text, f"{each.name.removesuffix('.cu')}.cu"))
        elif each.is_file():
            units.add((including(each.resolve()), "<link>"))
        else:
            raise _core.Error(f"there is no file {each} to link")
    return sorted(units)


def _include_folders() -> list[str]:
    from lanewise._numba.core import config

    return [folder for folder in config.CUDA_NVRTC_EXTRA_SEARCH_PATHS.split(":") if folder]


class ExternFunction:
    """A device function of CUDA C++ that kernels can call."""

    def __init__(self, name: str, sig: Any, link: tuple[Source, ...], abi: str) -> None:
        self.name, self.sig, self.link, self.abi = name, sig, link, abi

    def __repr__(self) -> str:
        return f"<linked device function {self.name}>"

    def __call__(self, *arguments: Any) -> Any:
        raise _core.LaunchError(f"{self.name} is a device function, which only kernels can call")

    def compile(self, more_sources: tuple[Source, ...] | None, for_debugger: bool) -> bytes:
        """An image that holds it. `more_sources` are those of the kernel that calls it."""
        units = _units([*self.link, *(more_sources or ())])
        if not units:
            raise _core.Error(f"nothing defines {self.name}: give its .cu file to `link=`, here or on the kernel")
        options = ["-arch=native", *(f"-I{folder}" for folder in _include_folders()), *[DEBUG_BUILDS] * for_debugger]
        try:
            return compile_export("link=", self.name, units, options)
        except _core.CompileError as error:  # It becomes a part of the kernel's.
            raise _core.Error(str(error).removeprefix("error: ")) from None


def declare_device(
    name: str, sig: Any, link: Any = None, use_cooperative: bool = False, abi: str = "numba"
) -> ExternFunction:
    """Let kernels call the `extern "C" __device__` function `name` of the CUDA C++ sources in `link`.

    By default its first parameter points to the result, and it returns 0. With `abi="c"` it returns the result itself.
    """
    if abi not in ("numba", "c"):
        raise NotImplementedError(f"Unsupported ABI: {abi!r}; there are 'numba' and 'c'")
    signature = as_signature(sig)
    if signature.return_type is None:
        raise TypeError(f"Return type missing from the signature of {name}: write it as in 'float32(float32, int32)'")
    return ExternFunction(name, signature, sources_in(link), abi)
