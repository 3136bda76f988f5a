"""What to tell someone who has made a common mistake on the host."""

import difflib
import dis
import sys
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from lanewise._core import KernelWarning

_TO_THE_HOST = "a device array has the method copy_to_host()"
_INSTEAD = {
    **dict.fromkeys(("to_host", "copy_to_host", "from_device", "asnumpy"), _TO_THE_HOST),
    **{name: f"write cuda.to_device(numpy.{name}(...))" for name in ("zeros", "ones", "full", "arange", "array")},
    **dict.fromkeys(("empty", "malloc"), "write cuda.device_array(shape, dtype)"),
}


def _nearest(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, [each for each in known if not each.startswith("_")], 1, 0.75)
    return f"did you mean {close[0]!r}?" if close else ""


def missing_from_cuda(name: str, known: Iterable[str]) -> AttributeError:
    advice = _INSTEAD.get(name) or _nearest(name, known)
    return AttributeError(
        f"cuda.{name} does not exist, or lanewise does not support it" + (advice and f"\nhelp: {advice}")
    )


def missing_type(name: str) -> AttributeError:
    if name in ("int", "float", "complex"):
        advice = f"name its size, as in {np.dtype(name)}"
    elif name.startswith(("List", "Dict", "Set")):
        advice = "a kernel cannot allocate; use an array, a record or a tuple"
    else:
        advice = "there are int8 to int64, uint8 to uint64, float16 to float64, complex64, complex128, boolean and more"
    return AttributeError(f"there is no type {name} that kernels can use\nhelp: {advice}")


def missing_from_array(name: str) -> AttributeError:
    advice = _TO_THE_HOST if name in ("get", "cpu", "numpy", "to_host") else ""
    if not advice and not name.startswith("_") and hasattr(np.ndarray, name):
        advice = f"NumPy computes on the host: write a.copy_to_host().{name}"
    return AttributeError(f"a device array has no attribute {name!r}" + (advice and f"\nhelp: {advice}"))


def warn_if_never_launched(kernel: Any, depth: int) -> None:
    """For a launch configuration that is dropped without a call, by the code `depth` frames up."""
    frame = sys._getframe(depth)
    earlier = [each.opname for each in dis.get_instructions(frame.f_code) if each.offset <= frame.f_lasti]
    if earlier[-2:] in (["BINARY_SUBSCR", "POP_TOP"], ["BINARY_OP", "POP_TOP"]):
        name = kernel.__name__
        message = f"kernel {name} is configured here but never launched\nhelp: write {name}[blocks, threads](...)"
        warnings.warn(message, KernelWarning, stacklevel=depth + 1)
