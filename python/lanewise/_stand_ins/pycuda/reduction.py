"""pycuda.reduction."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from lanewise._cuda_cpp import CudaKernel
from lanewise._stand_ins.pycuda._memory import queue_of
from lanewise._stand_ins.pycuda.compiler import generated
from lanewise._stand_ins.pycuda.elementwise import first_array
from lanewise._stand_ins.pycuda.gpuarray import GPUArray
from lanewise._stand_ins.pycuda.tools import dtype_to_ctype

_THREADS = 512


class ReductionKernel:
    def __init__(
        self,
        dtype_out: Any,
        neutral: str,
        reduce_expr: str,
        map_expr: str | None = None,
        arguments: str | None = None,
        name: str = "reduce_kernel",
        keep: bool = False,
        options: Sequence[str] | None = None,
        preamble: str = "",
    ) -> None:
        self.dtype_out, self._name, self._options = np.dtype(dtype_out), name, list(options or ())
        self._source = f"""{preamble}
typedef {dtype_to_ctype(dtype_out)} out_type;
__device__ out_type _combine(out_type a, out_type b) {{ return {reduce_expr}; }}
__global__ void {name}({arguments or "const out_type* in"}, long n, out_type* _out) {{
  __shared__ out_type _partial[{_THREADS}];
  const int _thread = threadIdx.x;
  out_type _sum = {neutral};
  for (long i = _thread; i < n; i += {_THREADS}) _sum = _combine(_sum, {map_expr or "in[i]"});
  _partial[_thread] = _sum;
  for (int _half = {_THREADS // 2}; _half > 0; _half /= 2) {{
    __syncthreads();
    if (_thread < _half) _partial[_thread] = _combine(_partial[_thread], _partial[_thread + _half]);
  }}
  if (_thread == 0) *_out = _partial[0];
}}"""

    @functools.cached_property
    def _kernel(self) -> CudaKernel:
        return generated(self._source, self._options, self._name)

    def __call__(self, *arguments: Any, stream: Any = None, allocator: Any = None, out: Any = None) -> Any:
        out = GPUArray((), self.dtype_out) if out is None else out
        self._kernel[1, _THREADS, queue_of(stream)](*arguments, first_array(arguments).mem_size, out)
        return out
