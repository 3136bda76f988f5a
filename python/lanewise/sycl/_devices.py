"""SYCL's devices and queues, as lanewise's."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum, auto
from typing import Any

import numpy as np

from lanewise import _core
from lanewise._unsupported import unsupported
from lanewise.sycl._launch import SyclEvent

_SYCL_BACKENDS = ("level_zero", "ext_oneapi_level_zero", "hip", "opencl", "host")


def _substitutes(alternative: str) -> list[str]:
    """The filters that may serve for one of SYCL's, best first: a GPU for a GPU, and a CPU for a CPU."""
    parts = [part.strip().lower() for part in alternative.split(":")]
    backend = parts.pop(0) if parts[0] in _SYCL_BACKENDS else None
    if backend == "host":
        return ["cpu"]
    if parts not in ([], ["0"], ["cpu"], ["cpu", "0"], ["gpu"], ["gpu", "0"]):
        return [":".join(["opencl", *parts])] if backend else []
    if "cpu" in parts:
        return ["cpu"]
    return ["opencl:gpu", "gpu"] if backend else ["gpu"]


def _match(filter: str) -> _core.Device:
    alternatives = filter.split(",")
    for candidate in alternatives + [each for alternative in alternatives for each in _substitutes(alternative)]:
        with suppress(_core.DeviceError):
            return _core.Device(candidate or None)
    if any("gpu" in _substitutes(alternative) for alternative in alternatives):
        if device := _core.stand_in_device():
            return device
        raise _core.DeviceError(
            f"no device matches {filter!r}: this machine has no GPU\n"
            "help: to let the CPU stand in for one, use `lanewise run --device cpu` or set LANEWISE_DEVICE=cpu"
        )
    return _core.Device(filter)


def find_device(wanted: Any) -> _core.Device:
    """For a filter, a device, a queue or None.

    A GPU that the machine lacks is an error, unless the user has chosen a device, which then stands in for it.
    The debugger, the checker and the inspector keep a program on their own device.
    """
    if isinstance(wanted, _core.Queue):
        wanted = wanted.device
    if not isinstance(wanted, _core.Device):
        wanted = getattr(getattr(wanted, "sycl_device", wanted), "filter_string", wanted)
    device = _match(wanted) if isinstance(wanted, str) else _core.Device(wanted)
    if _core.is_debugged():
        return _core.Device()
    with device:
        return _core.Device()


class device_type(StrEnum):
    all = auto()
    accelerator = auto()
    cpu = auto()
    gpu = auto()


class SyclDevice(_core.Device):
    """A device, with dpctl's names too."""

    has_aspect_fp64 = has_aspect_fp16 = has_aspect_atomic64 = True
    has_aspect_usm_device_allocations = has_aspect_usm_shared_allocations = has_aspect_usm_host_allocations = True
    sub_group_sizes = (32,)

    def __init__(self, arg: Any = None) -> None:
        super().__init__(find_device(arg))

    is_cpu = has_aspect_cpu = property(lambda self: self.type == "cpu")
    is_gpu = has_aspect_gpu = property(lambda self: self.type == "gpu")
    is_accelerator = has_aspect_accelerator = property(lambda self: self.type == "accelerator")
    device_type = property(lambda self: device_type(self.type))
    filter_string = property(lambda self: self.filter)
    max_compute_units = property(lambda self: self.multiprocessors)
    global_mem_size = property(lambda self: self.memory_bytes)
    max_work_group_size = property(lambda self: self.attributes["MAX_THREADS_PER_BLOCK"])
    local_mem_size = property(lambda self: self.attributes["MAX_SHARED_MEMORY_PER_BLOCK"])
    # An array's `device` has these in dpctl.tensor.
    sycl_device = property(lambda self: self)
    sycl_queue = property(lambda self: SyclQueue(self))

    def get_filter_string(self, include_backend: bool = True, include_device_type: bool = True) -> str:
        return self.filter

    def print_device_info(self) -> None:
        print(f"    Name            {self.name}\n    Filter string   {self.filter}\n")

    def __getattr__(self, name: str) -> Any:
        raise unsupported("dpctl.SyclDevice", name)


class SyclQueue(_core.Queue):
    """A device's default queue. It runs in order, which SYCL allows of any queue."""

    is_in_order = has_enable_profiling = True

    def __init__(self, arg: Any = None, *, property: Any = None) -> None:
        super().__init__(find_device(arg), kind="default")

    sycl_device = property(lambda self: SyclDevice(self.device))
    name = property(lambda self: self.device.name)

    def get_sycl_device(self) -> SyclDevice:
        return SyclDevice(self.device)

    def print_device_info(self) -> None:
        self.get_sycl_device().print_device_info()

    def submit_barrier(self, dependent_events: Any = None) -> SyclEvent:
        return SyclEvent(self.barrier(dependent_events))

    def memcpy_async(self, dest: Any, src: Any, count: int, dEvents: Any = None) -> SyclEvent:
        target, source = (each._array if hasattr(each, "_array") else np.frombuffer(each, "u1") for each in (dest, src))
        if not 0 <= count <= min(target.nbytes, source.nbytes):
            raise ValueError(f"cannot copy {count} bytes from {source.nbytes} into {target.nbytes}")
        return SyclEvent(self.copy(target[:count], source[:count], dEvents))

    def memcpy(self, dest: Any, src: Any, count: int) -> None:
        self.memcpy_async(dest, src, count).wait()

    def __getattr__(self, name: str) -> Any:
        raise unsupported("dpctl.SyclQueue", name)


@contextmanager
def device_context(filter: Any) -> Iterator[SyclQueue]:
    """Make a device the default inside the block, and give its queue."""
    with find_device(filter) as device:
        yield SyclQueue(device)


def is_available() -> bool:
    """Whether kernels can run. On the CPU they always can."""
    return True
