"""Calling a ufunc: choosing its signature, broadcasting, and making its outputs."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lanewise import _core
from lanewise._declarations import declaration_of, function_inside
from lanewise._kernel import Kernel, jit
from lanewise.cuda._loops import Loop, Operand
from lanewise.cuda._memory import device_array, is_cuda_array
from lanewise.cuda._operands import (
    PYTHON_NUMBERS,
    copy_as,
    copy_elements,
    empty_like,
    in_stream_order,
    is_same_view,
    may_overlap,
    operand_of,
)
from lanewise.cuda._reduce import OrderedReduce, Reduce
from lanewise.cuda._streams import StreamLike
from lanewise.types import as_signature


class _Version(NamedTuple):
    """The function for one signature. The lists cover the inputs, then the outputs."""

    function: Any
    loop: Loop
    dtypes: list[np.dtype[Any]]
    as_array: list[bool]


def _element_dtype(written: Any) -> np.dtype[Any]:
    element = written.dtype if hasattr(written, "layout") else written
    return _core.dtype_of_type(element)


def _is_number(value: Any) -> bool:
    return type(value) in PYTHON_NUMBERS or isinstance(value, np.number | np.bool_)


def _number_as(value: Any, dtype: np.dtype[Any], as_array: bool) -> Any:
    """As a launch converts it."""
    _core.check_number(value, dtype)
    array = np.asarray(value).astype(dtype)
    return array if as_array else array[()]


class GeneralizedUfunc:
    """With NumPy arguments it returns NumPy arrays. If any argument is a device array, its results stay there."""

    _returns = False
    writable_inputs: frozenset[int] = frozenset()

    __reduce__: Any = Kernel.__reduce__

    def __init__(self, function: Any, inputs: list[list[str]], outputs: list[list[str]], options: dict[str, Any]):
        self.py_func = function_inside(function)
        functools.update_wrapper(self, self.py_func, updated=())
        self.nin, self.nout = len(inputs), len(outputs)
        self._cores = inputs + outputs
        self._options = {"locals": declaration_of(function).locals or None, **options}
        self._versions: list[_Version] = []

    @property
    def options(self) -> dict[str, Any]:
        return self._options

    @property
    def declared_signatures(self) -> list[Any]:
        """A kernel that calls the ufunc chooses among these."""
        return [version.function.declared_signatures[0] for version in self._versions]

    @property
    def types(self) -> list[str]:
        """The signatures, as NumPy writes them: "ff->f"."""
        codes = ["".join(dtype.char for dtype in version.dtypes) for version in self._versions]
        return [f"{code[: self.nin]}->{code[self.nin :]}" for code in codes]

    def add_signature(self, signature: Any) -> None:
        function = jit(signature, device=True, **self._options)(self.py_func)
        types = self._operand_types(function, signature)
        ranks = [each.ndim if hasattr(each, "layout") else 0 for each in types]
        fits = [rank == len(core) or (rank, core) == (1, []) for rank, core in zip(ranks, self._cores)]
        if len(types) != len(self._cores) or not all(fits) or (not self._returns and 0 in ranks[self.nin :]):
            raise TypeError(f"the signature {signature} does not match the arguments of {self.py_func.__name__}")
        dtypes = [_element_dtype(each) for each in types]
        loop = Loop(function, self._returns, self._options | {"locals": None})
        self._versions.append(_Version(function, loop, dtypes, [rank > 0 for rank in ranks]))

    def _operand_types(self, function: Any, signature: Any) -> list[Any]:
        parsed = as_signature(signature)
        if parsed.return_type is not None and str(parsed.return_type) != "none":
            raise TypeError(f"guvectorized functions cannot return values, but {signature} gives {parsed.return_type}")
        return list(parsed.args)

    def _version_for(self, inputs: Sequence[Any]) -> _Version:
        given = [(np.asarray(value).dtype, False) if _is_number(value) else (value.dtype, True) for value in inputs]
        best = None
        if all(dtype.kind in "biufcVMmSU" for dtype, _ in given):
            best = _core.choose_loop([version.dtypes[: self.nin] for version in self._versions], given)
        if best is None:
            names = ", ".join(str(getattr(value, "dtype", type(value).__name__)) for value in inputs)
            raise TypeError(f"no signature of {self.py_func.__name__} takes ({names}); it has {self.types}")
        return self._versions[best]

    def _split_arguments(self, arguments: Sequence[Any], out: Any) -> tuple[list[Any], list[Any]]:
        """The inputs and the outputs, with None for each that is to be made."""
        if out is not None:
            arguments = (*arguments, *(out if isinstance(out, tuple) else (out,)))
        counts = {self.nin + self.nout} if out is not None else {self.nin, self.nin + self.nout}
        if len(arguments) not in counts:
            raise TypeError(f"{self.py_func.__name__} takes {self.nin} inputs, and {self.nout} outputs or none")
        outputs = list(arguments[self.nin :]) or [None] * self.nout
        if not all(value is None or isinstance(value, np.ndarray) or is_cuda_array(value) for value in outputs):
            raise TypeError("an output must be an array")
        return [np.asarray(value) if value is None else operand_of(value) for value in arguments[: self.nin]], outputs

    def _shapes(self, operands: Sequence[Any]) -> tuple[tuple[int, ...], list[tuple[int, ...]]]:
        """The shape that the function is applied over, and that of each output."""
        sizes: dict[str, int] = {}
        loops = []
        for number, (value, core) in enumerate(zip(operands, self._cores), 1):
            if value is None:
                continue
            if (rank := value.ndim - len(core)) < 0:
                raise ValueError(f"argument {number} has {value.ndim} dimensions, and needs at least {len(core)}")
            loops.append(value.shape[:rank])
            for name, size in zip(core, value.shape[rank:]):
                if sizes.setdefault(name, size) != size:
                    raise ValueError(f"{name} is {size} in argument {number}, and {sizes[name]} before it")
        if unknown := {name for core in self._cores for name in core}.difference(sizes):
            raise ValueError(f"no input gives the size of {min(unknown)}: pass the output too")
        loop = np.broadcast_shapes(*loops)
        return loop, [(*loop, *(sizes[name] for name in core)) for core in self._cores[self.nin :]]

    def _run(
        self, version: _Version, operands: list[Any], given: list[int], loop: tuple[int, ...], stream: StreamLike
    ) -> None:
        """`given` has the positions of the outputs that the caller passed."""

        def is_overwritten(value: Any) -> bool:
            # A thread reads its own element before it writes it, which a function of sub-arrays need not do.
            return any(
                may_overlap(value, operands[k]) and not (self._returns and is_same_view(value, operands[k]))
                for k in given
            )

        used = list(operands)
        for k, (value, dtype, as_array) in enumerate(zip(operands, version.dtypes, version.as_array)):
            needs_cast = as_array and value.dtype != dtype
            if k >= self.nin:
                used[k] = empty_like(value, dtype, stream) if needs_cast else value
            elif k in self.writable_inputs:
                if needs_cast:
                    raise TypeError(f"argument {k + 1} is written to, so it must hold {dtype}, not {value.dtype}")
            elif needs_cast or is_overwritten(value):
                used[k] = copy_as(value, dtype, stream)
        version.loop.run(list(map(Operand, used, map(len, self._cores), version.as_array)), loop, stream)
        for k in given:
            if used[k] is not operands[k]:
                copy_elements(used[k], operands[k], stream)

    def __call__(self, *arguments: Any, out: Any = None, stream: StreamLike = 0) -> Any:
        inputs, given = self._split_arguments(arguments, out)
        version = self._version_for(inputs)
        operands = [
            _number_as(value, dtype, as_array) if _is_number(value) else value
            for value, dtype, as_array in zip(inputs, version.dtypes, version.as_array)
        ]
        operands += map(operand_of, given)
        loop, shapes = self._shapes(operands)
        device = next((value.device for value in operands if isinstance(value, _core.Array)), None)
        for k, shape in enumerate(shapes, self.nin):
            dtype = version.dtypes[k]
            if operands[k] is None:
                with _core.Device(device):
                    operands[k] = device_array(shape, dtype, stream=stream) if device else np.empty(shape, dtype)
            elif (1,) * (len(shape) - operands[k].ndim) + operands[k].shape != shape:
                raise ValueError(f"the output's shape must be {shape}, not {operands[k].shape}")
            elif not np.can_cast(dtype, operands[k].dtype, "same_kind"):
                raise TypeError(f"the output must hold {dtype}, not {operands[k].dtype}")
        with in_stream_order(operands, stream):
            self._run(
                version, operands, [k for k, value in enumerate(given, self.nin) if value is not None], loop, stream
            )
        made = [value if device or value.ndim else value[()] for value in operands[self.nin :]]
        results = tuple(old if isinstance(old, np.ndarray) else new for old, new in zip(given, made))
        return results[0] if len(results) == 1 else results or None


class Ufunc(GeneralizedUfunc):
    """A function of scalars that returns one."""

    _returns = True
    reduces_in_order = False

    def __init__(self, function: Any, identity: Any, options: dict[str, Any]) -> None:
        inputs = function_inside(function).__code__.co_argcount
        super().__init__(function, [[]] * inputs, [[]], options)
        self.identity = None if identity == "reorderable" else identity
        self._reductions: dict[Any, Reduce] = {}

    def _operand_types(self, function: Any, signature: Any) -> list[Any]:
        parsed = as_signature(signature)
        result = _core.result_dtype(function, parsed) if parsed.return_type is None else parsed.return_type
        if result is None or str(result) == "none":
            raise TypeError(f"{self.py_func.__name__} must return a number")
        return [*parsed.args, result]

    def reduce(self, array: Any, stream: StreamLike = 0) -> Any:
        """Combine the elements of a one-dimensional array, in no fixed order if the target is "cuda"."""
        if self.nin != 2:
            raise TypeError("only a ufunc of two arguments can reduce")
        array = operand_of(array)
        version = self._version_for([array, array])
        if version.function not in self._reductions:
            self._reductions[version.function] = (OrderedReduce if self.reduces_in_order else Reduce)(version.function)
        dtype = version.dtypes[-1]
        with in_stream_order([array], stream):
            values = array if array.dtype == dtype else copy_as(array, dtype, stream)
            init = self.identity if self.reduces_in_order or not values.size else None
            return self._reductions[version.function](values, init=init, stream=stream)
