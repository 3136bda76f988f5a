"""cupy.ElementwiseKernel."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from lanewise._cuda_cpp import CudaKernel
from lanewise._stand_ins.cupy import parameters
from lanewise._stand_ins.cupy.array import ndarray
from lanewise._stand_ins.cupy.parameters import DType, Signature
from lanewise._stand_ins.cupy.streams import current

_MOST_BLOCKS = 2**31 - 1
_SOURCE = """\
{typedefs}{preamble}
extern "C" __global__ void {name}({declared}) {{
  {unpacked}
  {loop_prep};
  const ptrdiff_t _first = (ptrdiff_t)blockIdx.x * blockDim.x + threadIdx.x, _step = (ptrdiff_t)gridDim.x * blockDim.x;
  for (ptrdiff_t i = _first; i < _ind.size(); i += _step) {{
    _ind.set(i);
    {elements}
{operation};
  }}
  {after_loop};
}} }}
"""


def element_of(name: str, dtype: DType, is_output: bool, indexer: str) -> str:
    return f"{'' if is_output else 'const '}{parameters.cpp_type(dtype)}& {name} = _raw_{name}.at({indexer});"


class ElementwiseKernel:
    def __init__(
        self,
        in_params: str,
        out_params: str,
        operation: str,
        name: str = "kernel",
        reduce_dims: bool = True,
        preamble: str = "",
        no_return: bool = False,
        return_tuple: bool = False,
        *,
        options: Sequence[str] = (),
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        if not (name.isidentifier() and name.isascii()):
            raise ValueError(f"Invalid kernel name: {name!r}")
        self.in_params, self.out_params = parameters.parse(in_params, False), parameters.parse(out_params, True)
        self.params = self.in_params + self.out_params
        if any(each.name == "i" for each in self.params):
            raise ValueError("Can not use 'i' as a parameter name")
        self.nin, self.nout, self.nargs = len(self.in_params), len(self.out_params), len(self.params)
        self.operation, self.name, self.__name__, self.preamble = operation, name, name, preamble
        self.reduce_dims, self.no_return, self.return_tuple = reduce_dims, no_return, return_tuple
        self._options, self._around = tuple(options), {"loop_prep": loop_prep, "after_loop": after_loop}
        self._kernels: dict[tuple[Any, ...], CudaKernel] = {}

    def __call__(self, *arguments: Any, size: int = -1, stream: Any = None, block_size: int = 128) -> Any:
        if len(arguments) not in (self.nin, self.nargs):
            expected = f"either {self.nin} or {self.nargs} (with outputs), but given {len(arguments)}"
            raise TypeError(f"Wrong number of arguments for {self.name!r}. It must be {expected}.")
        values = [parameters.operand(each) for each in arguments]
        types = parameters.decide_types(self.params, values)
        shape = self._shape_for(values, size)
        for parameter, value in zip(self.out_params, values[self.nin :]):
            if not parameter.is_raw and value.shape != shape:
                raise ValueError("Out shape is mismatched")
        for parameter in self.params[len(values) :]:
            if parameter.is_raw and size == -1:
                raise ValueError("Output array size is Undecided")
            values.append(ndarray(shape, types[parameter.type]))

        if count := math.prod(shape):
            signature = self._signature(values, types, shape)
            blocks = min(-(-count // block_size), _MOST_BLOCKS)
            self._kernel(signature, types)[blocks, block_size, stream or current.stream](*signature.values)
        outputs = tuple(values[self.nin :])
        return None if self.no_return else outputs[0] if self.nout == 1 and not self.return_tuple else outputs

    def _shape_for(self, values: list[Any], size: int) -> tuple[int, ...]:
        shape = parameters.broadcast_shape(self.params, values)
        if size != -1 and shape is not None:
            raise ValueError("Specified 'size' can be used only if all of the ndarray are 'raw'.")
        if size == -1 and shape is None:
            raise ValueError("Loop size is undecided.")
        return (size,) if shape is None else shape

    def _signature(self, values: list[Any], types: dict[str, DType], shape: tuple[int, ...]) -> Signature:
        arrays = [
            each for parameter, each in zip(self.params, values) if isinstance(each, ndarray) and not parameter.is_raw
        ]
        is_flat = self.reduce_dims and all(each.shape == shape and each._host.flags.c_contiguous for each in arrays)
        loop = (math.prod(shape),) if is_flat else shape
        signature = Signature()
        for parameter, value in zip(self.params, values):
            if not isinstance(value, ndarray):
                signature.add_number(parameter.name, types[parameter.type], value)
            elif parameter.is_raw:
                signature.add_array(parameter.name, value, value.shape, value._host.strides, parameter.is_output)
            else:
                strides = (value._host.itemsize,) if is_flat else parameters.strides_over(value, shape)
                signature.add_array(f"_raw_{parameter.name}", value, loop, strides, parameter.is_output)
        signature.add_indexer("_ind", loop)
        return signature

    def _kernel(self, signature: Signature, types: dict[str, DType]) -> CudaKernel:
        key = tuple(signature.key)
        if key not in self._kernels:
            declared, unpacked = signature.text()
            elements = (
                element_of(each.name, types[each.type], each.is_output, "_ind")
                for each, (kind, *_) in zip(self.params, key)
                if kind == "array" and not each.is_raw
            )
            source = _SOURCE.format(
                typedefs=parameters.typedefs(types),
                preamble=self.preamble,
                name=self.name,
                declared=declared,
                unpacked=unpacked,
                elements="\n    ".join(elements),
                operation=self.operation,
                **self._around,
            )
            self._kernels[key] = parameters.generated(source, self._options, self.name, "cupy.ElementwiseKernel")
        return self._kernels[key]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kernels": {}}
