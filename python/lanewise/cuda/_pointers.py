"""Launches of kernels whose signatures have a `CPointer`, which takes an address."""

import operator
from typing import Any

from lanewise import _core
from lanewise.cuda._memory import device_array, is_cuda_array
from lanewise.cuda._streams import queue_of

# A GPU does not guard accesses, so there a pointer is said to reach further than any memory does.
_BEYOND_ANY_GPU = 1 << 40


class _Pointer(tuple[_core.Array, int]):
    """As `pointer_argument` in src/ir/encoding.h describes it."""

    _fields = "<memory>", "<index>"


def _pointer_to(address: int, pointee: Any, queue: _core.Queue) -> _Pointer:
    empty = device_array(0, pointee, stream=queue)
    if address == 0:
        return _Pointer((empty, 0))
    size = empty.strides[0]
    if queue.device.backend == "cuda":
        interface = {"shape": (_BEYOND_ANY_GPU // size * size,), "typestr": "|u1", "data": (address, False)}
        return _Pointer((_core.from_cuda_array_interface(interface).view(pointee), 0))
    if queue.device.backend != "cpu":
        raise ValueError("pointers need a CUDA device or the CPU; declare an array")
    memory = _core.twin_memory_at(address)
    memory = _core.twin_memory_at(address - 1) if memory is None else memory  # It may be just past its array.
    if memory is None:
        raise ValueError(f"the address {address:#x} is not in the device's memory")
    index, first = divmod(address - memory.address, size)
    return _Pointer((memory[first : first + (memory.size - first) // size * size].view(pointee), index))


def launch_with_pointers(launcher: _core.Launcher, pointees: list[dict[int, Any]], *arguments: Any) -> None:
    """`pointees` has, for each signature, what its pointers point to by their positions."""
    kernel: Any = launcher.kernel
    values = list(arguments)
    if any(each != pointees[0] for each in pointees):
        raise _core.LaunchError(f"the signatures of kernel {kernel.__name__} must agree about its pointers")
    for position, pointee in pointees[0].items():
        if position >= len(values):
            break
        value = values[position]
        try:
            if is_cuda_array(value):
                raise TypeError("a pointer takes an address, not an array\nhelp: pass a.device_ctypes_pointer.value")
            values[position] = _pointer_to(operator.index(value), pointee, queue_of(launcher.stream))
        except (TypeError, ValueError) as error:
            name = kernel.py_func.__code__.co_varnames[position]
            raise _core.LaunchError(f"argument `{name}` of kernel {kernel.__name__}: {error}") from None
    launcher(*values)
