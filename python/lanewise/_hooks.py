"""All that the C++ bindings call in this package. They import none of it; what few programs need is loaded on use."""

import functools
from types import CodeType, FunctionType
from typing import Any

from lanewise import _core
from lanewise._declarations import declaration_of as declaration_of, function_inside as function_inside
from lanewise._generated import file_for
from lanewise._intrinsic import Intrinsic as Intrinsic
from lanewise.types import as_signature as as_signature, narrow_float_dtype as narrow_float_dtype, parse

file_for_generated, parse_type = file_for, parse


def find_source(function: FunctionType) -> Any:
    from lanewise._source import find

    return find(function)


def source_line(code: CodeType, module_globals: dict[str, Any], number: int) -> str:
    from lanewise._source import line_of

    return line_of(code, module_globals, number)


def overload_resolver() -> Any:
    from lanewise._overloads import Resolver

    return Resolver()


def is_extern_function(value: Any) -> bool:
    from lanewise.cuda._linking import ExternFunction

    return isinstance(value, ExternFunction)


def linked_variable(contents: bytes, size: int) -> _core.Array:
    import numpy as np

    return _core.to_device(np.frombuffer(contents.ljust(size, b"\0"), np.uint8))


def reduce_kernel(kernel: Any) -> str | tuple[Any, ...]:
    from lanewise import _pickling

    return _pickling.reduce_kernel(kernel)


def reduce_array(array: _core.Array) -> tuple[Any, ...]:
    from lanewise._pickling import load_array

    return load_array, (array.copy_to_host(), array.device.filter)


@functools.cache
def external_stream_class() -> type:
    from lanewise.cuda._streams import ExternalStream

    return ExternalStream


def warn_if_never_launched(kernel: Any) -> None:
    from lanewise import _advice

    _advice.warn_if_never_launched(kernel, depth=2)


def refuse_array_attribute(name: str) -> None:
    from lanewise._advice import missing_from_array

    raise missing_from_array(name)


def debugging_helpers() -> Any:
    from lanewise import _debugging

    return _debugging


def memory_of(array: _core.Array) -> Any:
    from lanewise.cuda import _ipc

    return _ipc.memory_of(array)


def ipc_handle_of(array: _core.Array) -> Any:
    from lanewise.cuda import _ipc

    return _ipc.handle_for_array(array)


def saved_kernel(name: str, options: dict[str, Any], is_sycl: bool) -> Any:
    if is_sycl:
        from lanewise.sycl import _saved as sycl_saved

        return sycl_saved.SavedKernel(name, options)
    from lanewise._saved import SavedKernel

    return SavedKernel(name, options)


def sycl_kernel(function: Any) -> Any:
    from lanewise.sycl._kernel import as_kernel

    return as_kernel(function)


def usm_views() -> Any:
    from lanewise.sycl._usm import HostViews

    return HostViews()


def as_csr(matrix: Any) -> Any:
    from lanewise.solvers._matrices import as_csr

    return as_csr(matrix)


def solver_result(*fields: Any) -> Any:
    from lanewise.solvers import Result

    return Result(*fields)


def layout_svg(layout: Any) -> str:
    from lanewise.layout import draw

    return draw(layout).svg()


def notebook_name(file: str) -> str:
    from lanewise.notebook.cells import name_of

    return name_of(file)


def remember_for_notebook(kernel: Any) -> None:
    from lanewise.notebook.frozen import remember

    remember(kernel)


def remember_for_checker(kernel: Any) -> None:
    from lanewise.checker.captures import remember

    remember(kernel)
