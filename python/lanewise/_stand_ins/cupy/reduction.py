"""cupy.ReductionKernel."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from lanewise._cuda_cpp import CudaKernel
from lanewise._stand_ins.cupy import parameters
from lanewise._stand_ins.cupy.array import ndarray
from lanewise._stand_ins.cupy.elementwise import element_of
from lanewise._stand_ins.cupy.parameters import DType, Signature
from lanewise._stand_ins.cupy.streams import current

_THREADS = 512
# The threads of a block share the work of `_width` outputs. The input's axes that are reduced come first.
_SOURCE = """\
{typedefs}{preamble}
typedef {reduce_type} _type_reduce;
extern "C" __global__ void {name}({declared}) {{
  {unpacked}
  __shared__ __align__(16) char _memory[{threads} * sizeof(_type_reduce)];
  _type_reduce* const _partial = reinterpret_cast<_type_reduce*>(_memory);
  const auto _combine = [&](_type_reduce a, _type_reduce b) {{ return static_cast<_type_reduce>({reduce_expr}); }};
  const int _thread = threadIdx.x;
  const ptrdiff_t _i = (ptrdiff_t)blockIdx.x * _width + (_thread & (_width - 1));
  _type_reduce _sum = _type_reduce({identity});
  for (ptrdiff_t _J = _thread / _width; _i < _out_ind.size() && _J < _length; _J += {threads} / _width) {{
    const ptrdiff_t _j = _J * _out_ind.size() + _i;
    _in_ind.set(_j);
    {inputs}
    _sum = _combine(_sum, static_cast<_type_reduce>({map_expr}));
  }}
  _partial[_thread] = _sum;
  for (int _half = {threads} / 2; _half >= _width; _half /= 2) {{
    __syncthreads();
    if (_thread < _half) _partial[_thread] = _combine(_partial[_thread], _partial[_thread + _half]);
  }}
  if (_thread < _width && _i < _out_ind.size()) {{
    _out_ind.set(_i);
    {outputs}
    _type_reduce a = _partial[_thread];
    {post_map_expr};
  }}
}} }}
"""


def _reduced_axes(axis: Any, ndim: int) -> list[int]:
    listed = range(ndim) if axis is None else axis if isinstance(axis, Sequence) else [axis]
    axes = [operator.index(each) for each in listed]
    for each in axes:
        if not -ndim <= each < ndim:
            raise np.exceptions.AxisError(each, ndim)
    if len({each % ndim for each in axes}) != len(axes):
        raise ValueError("duplicate value in 'axis'")
    return sorted(each % ndim for each in axes)


class ReductionKernel:
    def __init__(
        self,
        in_params: str,
        out_params: str,
        map_expr: str,
        reduce_expr: str,
        post_map_expr: str,
        identity: Any,
        name: str = "reduce_kernel",
        reduce_type: str | None = None,
        reduce_dims: bool = True,
        preamble: str = "",
        options: Sequence[str] = (),
    ) -> None:
        if not (name.isidentifier() and name.isascii()):
            raise ValueError(f"Invalid kernel name: {name!r}")
        self.in_params, self.out_params = parameters.parse(in_params, False), parameters.parse(out_params, True)
        self.params = self.in_params + self.out_params
        self.nin, self.nout, self.nargs = len(self.in_params), len(self.out_params), len(self.params)
        self.map_expr, self.reduce_expr, self.post_map_expr = map_expr, reduce_expr, post_map_expr
        self.identity, self.name, self.__name__ = "" if identity is None else str(identity), name, name
        self.reduce_type, self.preamble, self.options = reduce_type, preamble, tuple(options)
        self._kernels: dict[tuple[Any, ...], CudaKernel] = {}

    def __call__(
        self, *arguments: Any, out: Any = None, axis: Any = None, keepdims: bool = False, stream: Any = None
    ) -> Any:
        if len(arguments) not in (self.nin, self.nargs):
            raise TypeError(f"Wrong number of arguments for {self.name}")
        if out is not None and len(arguments) > self.nin:
            raise ValueError("cannot specify 'out' as both a positional and keyword argument")
        values = [parameters.operand(each) for each in (*arguments, *([] if out is None else [out]))]
        types = parameters.decide_types(self.params, values)
        shape = parameters.broadcast_shape(self.in_params, values)
        if shape is None:
            raise ValueError("Loop size is undecided.")
        reduced = _reduced_axes(axis, len(shape))
        kept = [each for each in range(len(shape)) if each not in reduced]
        length = math.prod(shape[each] for each in reduced)
        if length == 0 and not self.identity:
            raise ValueError(f"zero-size array to reduction operation {self.name} which has no identity")
        out_shape = tuple(1 if k in reduced else extent for k, extent in enumerate(shape) if keepdims or k in kept)
        for parameter, value in zip(self.out_params, values[self.nin :]):
            if not parameter.is_raw and value.shape != out_shape:
                raise ValueError("Out shape is mismatched")
        values += [ndarray(out_shape, types[parameter.type]) for parameter in self.params[len(values) :]]

        if count := math.prod(out_shape):
            signature = self._signature(values, types, shape, reduced + kept, out_shape)
            width = max(_THREADS >> max(length - 1, 0).bit_length(), min(32, 1 << (count - 1).bit_length()))
            signature.add_number("_width", np.dtype(np.int32), width)
            signature.add_number("_length", np.dtype(np.int64), length)
            self._kernel(signature, types)[-(-count // width), _THREADS, stream or current.stream](*signature.values)
        return values[self.nin] if self.nout == 1 else tuple(values[self.nin :])

    def _signature(
        self, values: list[Any], types: dict[str, DType], shape: tuple[int, ...], order: list[int], out_shape: Any
    ) -> Signature:
        signature, in_shape = Signature(), [shape[axis] for axis in order]
        for parameter, value in zip(self.params, values):
            if not isinstance(value, ndarray):
                signature.add_number(parameter.name, types[parameter.type], value)
            elif parameter.is_raw or parameter.is_output:
                name = parameter.name if parameter.is_raw else f"_raw_{parameter.name}"
                signature.add_array(name, value, value.shape, value._host.strides, parameter.is_output)
            else:
                strides = parameters.strides_over(value, shape)
                signature.add_array(f"_raw_{parameter.name}", value, in_shape, [strides[axis] for axis in order], False)
        signature.add_indexer("_in_ind", in_shape)
        signature.add_indexer("_out_ind", out_shape)
        return signature

    def _kernel(self, signature: Signature, types: dict[str, DType]) -> CudaKernel:
        key = tuple(signature.key)
        if key not in self._kernels:
            declared, unpacked = signature.text()
            arrays = [each for each, (kind, *_) in zip(self.params, key) if kind == "array" and not each.is_raw]
            inputs = (
                element_of(each.name, types[each.type], False, "_in_ind") for each in arrays if not each.is_output
            )
            outputs = (element_of(each.name, types[each.type], True, "_out_ind") for each in arrays if each.is_output)
            source = _SOURCE.format_map(
                vars(self)
                | {
                    "typedefs": parameters.typedefs(types),
                    "reduce_type": self.reduce_type or parameters.cpp_type(types[self.out_params[0].type]),
                    "declared": declared,
                    "unpacked": unpacked,
                    "inputs": "\n    ".join(inputs),
                    "outputs": "\n    ".join(outputs),
                    "threads": _THREADS,
                }
            )
            self._kernels[key] = parameters.generated(source, self.options, self.name, "cupy.ReductionKernel")
        return self._kernels[key]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kernels": {}}
