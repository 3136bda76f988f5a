"""pycuda.driver's modules and functions."""

from __future__ import annotations

import re
import struct
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lanewise import _core
from lanewise._cuda_cpp import CudaKernel, CudaModule
from lanewise._stand_ins import twin
from lanewise._stand_ins.pycuda import _memory
from lanewise._stand_ins.pycuda._memory import DeviceAllocation, LogicError, PointerHolderBase, queue_of
from lanewise._stand_ins.pycuda.gpuarray import GPUArray


class ArgumentHandler:
    def __init__(self, ary: twin.HostArray) -> None:
        self.array = ary
        self.dev_alloc: DeviceAllocation | None = None

    def get_device_alloc(self) -> DeviceAllocation:
        self.dev_alloc = self.dev_alloc or _memory.mem_alloc_like(self.array)
        return self.dev_alloc


class In(ArgumentHandler): ...


class Out(ArgumentHandler): ...


class InOut(In, Out): ...


class function_attribute:
    MAX_THREADS_PER_BLOCK, SHARED_SIZE_BYTES, CONST_SIZE_BYTES, LOCAL_SIZE_BYTES, NUM_REGS = range(5)
    MAX_DYNAMIC_SHARED_SIZE_BYTES, PREFERRED_SHARED_MEMORY_CARVEOUT = 8, 9


def _passed(position: int, value: Any) -> Any:
    if isinstance(value, np.number | np.bool_):
        return value
    if isinstance(value, ArgumentHandler):
        value = value.get_device_alloc()
    if isinstance(value, DeviceAllocation) and value._array is None:
        raise LogicError(f"parameter #{position} (0-based) has been freed")
    if isinstance(value, PointerHolderBase):
        return int(value)
    if isinstance(value, GPUArray):
        return value._array
    if isinstance(value, np.ndarray | np.void):
        address = value.__array_interface__["data"][0]
        is_managed = isinstance(value, np.ndarray) and _core.twin_memory_at(address) is not None
        return value if is_managed else value.tobytes()
    if hasattr(value, "gpudata"):
        return int(value.gpudata)
    if _core.twin_takes(value) or hasattr(value, "__cuda_array_interface__"):
        return value
    raise TypeError(f"invalid type on parameter #{position} (0-based)")


class Function:
    def __init__(self, kernel: CudaKernel) -> None:
        self._kernel = kernel
        self._formats: list[str] | None = None
        self._most_shared_bytes = 48 * 1024 - self.shared_size_bytes

    def _launch(self, grid: Any, block: Any, stream: Any, shared: int, values: Sequence[Any]) -> None:
        try:
            if shared > self._most_shared_bytes:
                raise _core.LimitError(f"{shared} bytes of shared memory are more than the function may have")
            self._kernel[grid, block, queue_of(stream), shared](*values)
        except _core.LimitError as error:
            raise LogicError(f"cuLaunchKernel failed: invalid argument: {error}") from None

    def __call__(
        self,
        *arguments: Any,
        block: Any = None,
        grid: Any = (1, 1),
        stream: Any = None,
        shared: int = 0,
        texrefs: Sequence[Any] = (),
        time_kernel: bool = False,
    ) -> float | None:
        if block is None:
            raise ValueError("must specify block size")
        values = [_passed(position, each) for position, each in enumerate(arguments)]
        for each in arguments:
            if isinstance(each, In):
                _memory.memcpy_htod_async(each.get_device_alloc(), each.array, stream)
        if time_kernel:
            twin.DEVICE.synchronize()
        began = time.perf_counter()
        self._launch(grid, block, stream, shared, values)
        outputs = [each for each in arguments if isinstance(each, Out)]
        if stream is None and (outputs or time_kernel):
            twin.DEVICE.synchronize()
        seconds = time.perf_counter() - began
        for each in outputs:
            _memory.memcpy_dtoh_async(each.array, each.get_device_alloc(), stream)
            queue_of(stream).wait()
        return seconds if time_kernel else None

    def prepare(self, arg_types: Any, texrefs: Sequence[Any] = ()) -> Function:
        letters = (
            "P" if each is None else each if isinstance(each, str) else np.dtype(each).char for each in arg_types
        )
        parts = re.findall(r"(\d*)(\S)", "".join(letters))
        self._formats = [
            each for count, kind in parts for each in ([count + kind] if kind == "s" else [kind] * int(count or 1))
        ]
        return self

    def prepared_async_call(self, grid: Any, block: Any, stream: Any, *arguments: Any, shared_size: int = 0) -> None:
        if self._formats is None or len(arguments) != len(self._formats):
            raise TypeError(f"the function was not prepared for {len(arguments)} arguments")
        values = [
            int(each) if kind == "P" else np.array(each, kind).tobytes() if kind in "FD" else struct.pack(kind, each)
            for kind, each in zip(self._formats, arguments)
        ]
        self._launch(grid, block, stream, shared_size, values)

    def prepared_call(self, grid: Any, block: Any, *arguments: Any, shared_size: int = 0) -> None:
        self.prepared_async_call(grid, block, None, *arguments, shared_size=shared_size)

    def prepared_timed_call(self, grid: Any, block: Any, *arguments: Any, shared_size: int = 0) -> Callable[[], float]:
        start = queue_of(None).barrier()
        self.prepared_call(grid, block, *arguments, shared_size=shared_size)
        end = queue_of(None).barrier()
        return lambda: end.nanoseconds_since(start) / 1e9

    def get_attribute(self, attr: int) -> int:
        typed = self._kernel.compile()
        if attr == function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES:
            return self._most_shared_bytes
        facts = ("max_threads_per_block", "shared_bytes", "constant_bytes", "local_bytes", "registers_per_thread")
        with twin.DEVICE:
            return int(getattr(typed, facts[attr]))

    def set_attribute(self, attr: int, value: int) -> None:
        if attr == function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES:
            self._most_shared_bytes = value

    def set_cache_config(self, fc: int) -> None:
        """The CPU has no such choice."""

    def __getattr__(self, name: str) -> int:
        return self.get_attribute(getattr(function_attribute, name.upper()))


class Module:
    def __init__(self, module: CudaModule) -> None:
        self._module = module

    def get_function(self, name: str) -> Function:
        try:
            return Function(self._module[name])
        except KeyError as error:
            raise LogicError(f"cuModuleGetFunction failed: named symbol not found: {error.args[0]}") from None

    def get_global(self, name: str) -> tuple[int, int]:
        try:
            variable = self._module.variable(name)
        except KeyError as error:
            raise LogicError(f"cuModuleGetGlobal failed: named symbol not found: {error.args[0]}") from None
        return variable.address, variable.size
