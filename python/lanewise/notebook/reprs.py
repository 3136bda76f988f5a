"""How a notebook shows arrays, kernels and devices. `repr` stays one line, and never waits for a device."""

import inspect
from typing import Any

import numpy as np

import lanewise as lw
from lanewise._core import printable
from lanewise.notebook.cells import name_of

_MOST_SHOWN_BYTES = 64 << 20


def _array(array: lw.Array) -> str:
    if array.nbytes > _MOST_SHOWN_BYTES:
        return repr(array)
    return f"{array!r}\n{np.array2string(array.copy_to_host(), threshold=200)}"


def _kernel(kernel: lw.Kernel) -> str:
    heading = repr(kernel)
    if function := getattr(kernel, "py_func", None):
        code = function.__code__
        place = f"{printable(name_of(code.co_filename))}:{code.co_firstlineno}"
        heading = f"{heading.removesuffix('>')}{inspect.signature(function)} at {place}>"
    return "\n".join([heading, *(f"  compiled for ({', '.join(types)})" for types in kernel.overloads)])


def _device(device: lw.Device) -> str:
    from lanewise.cli.devices import UNITS

    return f"{device!r}\n  {device.multiprocessors} {UNITS[device.backend]}, {device.memory_bytes / 2**30:.1f} GiB"


def register(formatter: Any) -> None:
    for kind, describe in ((lw.Array, _array), (lw.Kernel, _kernel), (lw.Device, _device)):
        formatter.for_type(kind, lambda value, printer, _, describe=describe: printer.text(describe(value)))
