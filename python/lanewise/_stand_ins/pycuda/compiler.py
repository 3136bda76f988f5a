"""pycuda.compiler."""

import os
import shlex
from collections.abc import Sequence
from typing import Any

from lanewise import _core
from lanewise._cuda_cpp import CudaKernel, CudaModule
from lanewise._stand_ins.pycuda._functions import Module
from lanewise._stand_ins.pycuda.driver import CompileError

DEFAULT_NVCC_FLAGS = shlex.split(os.environ.get("PYCUDA_DEFAULT_NVCC_FLAGS", ""))


def compiled(source: str, options: Sequence[str], name: str, is_raw: bool) -> CudaModule:
    try:
        return CudaModule(source, options, f"<{name}>", "PyCUDA", is_raw=is_raw)
    except _core.CompileError as error:
        ours = CompileError(str(error))
        ours.file, ours.line = error.file, error.line
        raise ours from None


def generated(source: str, options: Sequence[str], name: str) -> CudaKernel:
    # The header of complex numbers takes longer to read than all the rest.
    header = "#include <pycuda-complex.hpp>\n#line 1\n" * ("pycuda::" in source)
    return compiled(header + source, options, name, is_raw=False)[name]


class SourceModule(Module):
    def __init__(
        self,
        source: str,
        nvcc: str = "nvcc",
        options: Sequence[str] | None = None,
        keep: bool = False,
        no_extern_c: bool = False,
        arch: str | None = None,
        code: str | None = None,
        cache_dir: Any = None,
        include_dirs: Sequence[Any] = (),
    ) -> None:
        words = list(DEFAULT_NVCC_FLAGS if options is None else options)
        if not any("arch" in word.partition("=")[0] for word in words):
            words.append(f"-arch={arch or 'native'}")
        words += [f"-I{folder}" for folder in include_dirs]
        text = source if no_extern_c else f'extern "C" {{\n#line 1\n{source}\n}}'
        super().__init__(compiled(text, words, "SourceModule", is_raw=True))
