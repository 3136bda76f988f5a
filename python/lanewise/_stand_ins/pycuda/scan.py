"""pycuda.scan."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from lanewise._cuda_cpp import CudaKernel
from lanewise._stand_ins.pycuda._memory import queue_of
from lanewise._stand_ins.pycuda.compiler import generated
from lanewise._stand_ins.pycuda.gpuarray import GPUArray, empty_like
from lanewise._stand_ins.pycuda.tools import dtype_to_ctype


class InclusiveScanKernel:
    _LOOP = """_item total = out[0] = in[0];
  for (long i = 1; i < n; ++i) out[i] = total = _combine(total, in[i]);"""

    def __init__(
        self,
        dtype: Any,
        scan_expr: str,
        neutral: str | None = None,
        name_prefix: str = "scan",
        options: Sequence[str] | None = None,
        preamble: str = "",
    ) -> None:
        if neutral is None and "{neutral}" in self._LOOP:
            raise ValueError("neutral element is required for exclusive scan")
        self.dtype, self._name, self._options = np.dtype(dtype), name_prefix, list(options or ())
        # On the CPU, one thread does the least work.
        self._source = f"""{preamble}
typedef {dtype_to_ctype(dtype)} _item;
__device__ _item _combine(_item a, _item b) {{ return {scan_expr}; }}
__global__ void {name_prefix}(const _item* in, _item* out, long n) {{
  {self._LOOP.format(neutral=neutral)}
}}"""

    @functools.cached_property
    def _kernel(self) -> CudaKernel:
        return generated(self._source, self._options, self._name)

    def __call__(self, input_ary: GPUArray, output_ary: Any = None, allocator: Any = None, stream: Any = None) -> Any:
        if output_ary is None or isinstance(output_ary, str):
            output_ary = empty_like(input_ary) if output_ary == "new" else input_ary
        if input_ary.shape != output_ary.shape:
            raise ValueError("input and output must have the same shape")
        if input_ary.mem_size:
            self._kernel[1, 1, queue_of(stream)](input_ary, output_ary, input_ary.mem_size)
        return output_ary


class ExclusiveScanKernel(InclusiveScanKernel):
    _LOOP = """_item total = {neutral};
  for (long i = 0; i < n; ++i) {{
    const _item next = in[i];
    out[i] = total;
    total = _combine(total, next);
  }}"""
