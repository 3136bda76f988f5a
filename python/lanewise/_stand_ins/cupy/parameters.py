"""What ElementwiseKernel and ReductionKernel share: parameters such as `raw T x`, and the C++ that passes them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lanewise import _core
from lanewise._cuda_cpp import CudaKernel
from lanewise._stand_ins.cupy.array import ndarray
from lanewise._stand_ins.cupy.forwarding import refuse
from lanewise._stand_ins.cupy.raw import compiled

DType = np.dtype[Any]

_CPP_TYPES = {
    "?": "bool", "b": "signed char", "B": "unsigned char", "h": "short", "H": "unsigned short", "i": "int",
    "I": "unsigned int", "l": "long long", "L": "unsigned long long", "q": "long long", "Q": "unsigned long long",
    "e": "float16", "f": "float", "d": "double", "F": "complex<float>", "D": "complex<double>",
}  # fmt: skip


class Parameter(NamedTuple):
    name: str
    type: str  # a dtype's name, or one letter that stands for any
    is_raw: bool
    is_output: bool


def parse(text: str, is_output: bool) -> list[Parameter]:
    found = []
    for declaration in text.split(",") if text.strip() else ():
        if len(words := declaration.split()) < 2:
            raise Exception(f"Syntax error: {declaration.strip()}")
        *keywords, kind, name = words
        if len(kind) > 1 and np.dtype(kind).name != kind:
            raise ValueError(f"Wrong type {kind}")
        for keyword in set(keywords) - {"raw", "_non_const"}:
            raise Exception(f'Unknown keyword "{keyword}"')
        found.append(Parameter(name, kind, "raw" in keywords, is_output))
    return found


def cpp_type(dtype: DType) -> str:
    return _CPP_TYPES[dtype.char]


def operand(value: Any) -> Any:
    """A device array or a number."""
    if isinstance(value, ndarray | int | float | complex | np.number | np.bool_):
        return value
    if not (isinstance(value, _core.Array) or _core.twin_takes(value)):
        refuse(value)
    return ndarray._borrowing(value)


def decide_types(parameters: Sequence[Parameter], values: Sequence[Any]) -> dict[str, DType]:
    """For each parameter's type. Outputs decide first, then arrays, and numbers only what is left."""
    types: dict[str, DType] = {each.type: np.dtype(each.type) for each in parameters if len(each.type) > 1}
    given = sorted(zip(parameters, values), key=lambda pair: (not isinstance(pair[1], ndarray), not pair[0].is_output))
    for parameter, value in given:
        if isinstance(value, ndarray):
            if (wanted := types.setdefault(parameter.type, value._host.dtype)) != value._host.dtype:
                raise TypeError(f"Type is mismatched. {parameter.name} {value._host.dtype.type} {wanted.type}")
        elif parameter.is_output:
            raise TypeError("Output arguments must be cupy.ndarray")
        else:
            types.setdefault(parameter.type, np.asarray(value).dtype)
    for parameter in parameters:
        if parameter.type not in types:
            raise KeyError(f"no argument tells the type {parameter.type} of {parameter.name}")
    return types


def broadcast_shape(parameters: Sequence[Parameter], values: Sequence[Any]) -> tuple[int, ...] | None:
    """None if every array is raw."""
    shapes = [value.shape for each, value in zip(parameters, values) if isinstance(value, ndarray) and not each.is_raw]
    return np.broadcast_shapes(*shapes) if shapes else None


def strides_over(value: ndarray, shape: tuple[int, ...]) -> tuple[int, ...]:
    return np.broadcast_to(value._host, shape).strides


def typedefs(types: dict[str, DType]) -> str:
    return "".join(f"typedef {cpp_type(dtype)} {name};\n" for name, dtype in types.items() if len(name) == 1)


def generated(source: str, options: tuple[str, ...], name: str, wanted_by: str) -> CudaKernel:
    # The header of complex numbers takes longer to read than all the rest.
    headers = ["carray", "complex"] if "complex" in source else ["carray"]
    includes = "".join(f"#include <cupy/{header}.cuh>\n" for header in headers)
    return compiled(includes + source, options, f"<{name}>", wanted_by)[name]


class Signature:
    """Gathers a kernel's parameters, the lines that unpack them, and their values. Equal `key`s have equal text."""

    def __init__(self) -> None:
        self.key: list[tuple[Any, ...]] = []
        self.values: list[Any] = []

    def add_number(self, name: str, dtype: DType, value: Any) -> None:
        self.key.append(("number", name, dtype))
        self.values.append(np.asarray(value).astype(dtype).tobytes())

    def add_indexer(self, name: str, shape: Sequence[int]) -> None:
        self.key.append(("indexer", name, len(shape)))
        self.values += shape

    def add_array(
        self, name: str, value: ndarray, shape: Sequence[int], strides: Sequence[int], is_output: bool
    ) -> None:
        """A view of `value`'s memory, from its first element."""
        step, is_dense = value._host.itemsize, True
        for extent, stride in zip(reversed(shape), reversed(strides)):
            if stride % value._host.itemsize:
                raise ValueError(f"the strides of {name.removeprefix('_raw_')} are not whole elements")
            is_dense &= extent == 1 or stride == step
            step *= extent
        self.key.append(("array", name, value._host.dtype, len(shape), is_dense, is_output))
        self.values += (value, *shape, *strides)

    def text(self) -> tuple[str, str]:
        """The list of parameters, and the first lines of the body, which open a block that the caller closes.

        The tools call an array by its parameter's name, so that is the user's. Inside the block it has another meaning.
        """
        declared: list[str] = []
        pointers, lines = [], []

        def integers(name: str, count: int) -> str:
            names = [f"_{name}{axis}" for axis in range(count)]
            declared.extend(f"ptrdiff_t {each}" for each in names)
            return f"{{{', '.join(names)}}}"

        for kind, name, *facts in self.key:
            if kind == "number":
                declared.append(f"const {cpp_type(facts[0])} {name}")
            elif kind == "indexer":
                lines.append(f"CIndexer<{facts[0]}> {name} = {{{integers(f'{name}_shape', facts[0])}}};")
            else:
                dtype, ndim, is_dense, is_output = facts
                own_name = name.removeprefix("_raw_")
                declared.append(f"{cpp_type(dtype)}* {own_name}")
                pointers.append(f"{cpp_type(dtype)}* const _{name}_data = {own_name};")
                fields = f"_{name}_data, {integers(f'{name}_shape', ndim)}, {integers(f'{name}_stride', ndim)}"
                array = f"CArray<{cpp_type(dtype)}, {ndim}, {str(is_dense).lower()}>"
                lines.append(f"{'' if is_output else 'const '}{array} {name} = {{{fields}}};")
        return ", ".join(declared), "\n  ".join([" ".join([*pointers, "{"]), *lines])
