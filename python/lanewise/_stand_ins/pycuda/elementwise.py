"""pycuda.elementwise."""

import builtins
import functools
from collections.abc import Sequence
from typing import Any

from lanewise._cuda_cpp import CudaKernel
from lanewise._stand_ins.pycuda._memory import queue_of
from lanewise._stand_ins.pycuda.compiler import generated
from lanewise._stand_ins.pycuda.gpuarray import GPUArray

_THREADS = 256


def first_array(arguments: Sequence[Any]) -> GPUArray:
    for each in arguments:
        if isinstance(each, GPUArray):
            return each
    raise TypeError("the kernel needs a GPUArray among its arguments, which gives the size")


class ElementwiseKernel:
    def __init__(
        self,
        arguments: str,
        operation: str,
        name: str = "kernel",
        keep: bool = False,
        options: Sequence[str] | None = None,
        preamble: str = "",
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        self._name, self._options = name, list(options or ())
        self._source = f"""{preamble}
__global__ void {name}({arguments}, long n, long _start, long _step, long _count) {{
  {loop_prep};
  for (long _k = (long)blockIdx.x * blockDim.x + threadIdx.x; _k < _count; _k += (long)gridDim.x * blockDim.x) {{
    const long i = _start + _k * _step;
{operation};
  }}
  {after_loop};
}}"""

    @functools.cached_property
    def _kernel(self) -> CudaKernel:
        return generated(self._source, self._options, self._name)

    def __call__(self, *arguments: Any, range: Any = None, slice: Any = None, stream: Any = None) -> None:
        size = first_array(arguments).mem_size
        if range is not None:
            indices = builtins.range(range.start or 0, range.stop, range.step or 1)
        else:
            indices = builtins.range(size)[slice or builtins.slice(None)]
        if indices:
            launch = self._kernel[-(-len(indices) // _THREADS), _THREADS, queue_of(stream)]
            launch(*arguments, size, indices.start, indices.step, len(indices))
