"""A kernel's PTX, without a launch. It needs NVRTC, and no GPU."""

import re
from typing import Any

from lanewise import _core, _outlines
from lanewise._kernel import Kernel


def compile_ptx(
    pyfunc: Any, sig: Any, device: bool = False, cc: tuple[int, int] | None = None, **options: Any
) -> tuple[str, Any]:
    """The PTX of a kernel for one signature, and its result's type, which is `none`. It takes `cuda.jit`'s options.

    The code is for the default device if that is a CUDA GPU. It takes its arguments as `kernel.source("cuda")` shows.
    """
    if device:
        raise _core.Error(
            "compile_ptx(device=True) is not supported: a device function has no code apart from a kernel"
        )
    ptx = Kernel(pyfunc, **options).compile(sig).source("ptx")
    target = int(re.findall(r"^\.target sm_(\d+)", ptx, re.MULTILINE)[0])
    if cc is not None and tuple(cc) < divmod(target, 10):
        raise _core.Error(f"the PTX needs compute capability {target / 10}, and cannot be made for cc={cc}")
    return ptx, _outlines.loaded_family().none


compile_ptx_for_current_device = compile_ptx
