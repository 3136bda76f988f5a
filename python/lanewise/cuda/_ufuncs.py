"""Calling a ufunc: choosing its signature, broadcasting, and making its outputs."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lanewise import _core
from lanewise._kernel import Kernel, jit
from lanewise.cuda._loops import Loop, Operand
from lanewise.cuda._memory import device_array, is_cuda_array
from lanewise.cuda._reduce import Reduce
from lanewise.cuda._streams import StreamLike
from lanewise.types import as_signature

_PYTHON_NUMBERS = (bool, int, float, complex)


class _Version(NamedTuple):
    """The function for one signature. The lists cover the inputs, then the outputs."""

    function: Any
    loop: Loop
    dtypes: list[np.dtype[Any]]
    as_array: list[bool]


def _element_dtype(written: Any) -> np.dtype[Any]:
    """numba's own types have only their names in common with ours and NumPy's."""
    element = written.dtype if hasattr(written, "layout") else written
    return np.dtype(element if hasattr(element, "dtype") else str(element))


def _operand(value: Any) -> Any:
    """Python's numbers stay as they are, since they suit several types."""
    if isinstance(value, _core.Array | np.generic) or type(value) in _PYTHON_NUMBERS:
        return value
    return _core.as_array(value) if is_cuda_array(value) else np.asarray(value)


def _fit(value: Any, dtype: np.dtype[Any]) -> int | None:
    """How far `value` is from having the type, or None if converting it would lose something."""
    if type(value) in _PYTHON_NUMBERS:
        return None if np.result_type(np.empty(1, dtype), value) != dtype else int(np.dtype(type(value)) != dtype)
    return 0 if value.dtype == dtype else 100 if np.can_cast(value.dtype, dtype) else None


def _converted(value: Any, dtype: np.dtype[Any], as_array: bool) -> Any:
    if not isinstance(value, _core.Array):
        return np.asarray(value, dtype) if as_array else dtype.type(value) if np.ndim(value) == 0 else value
    if as_array and value.dtype != dtype:
        raise TypeError(f"the ufunc takes an array of {dtype}, and this device array holds {value.dtype}")
    return value


def _apart_from(output: Any, value: Any) -> Any:
    """A copy of the input `value` if threads could overwrite each other's elements of it, as NumPy makes."""
    on_host = isinstance(output, np.ndarray) and isinstance(value, np.ndarray)
    return value.copy() if on_host and value is not output and np.may_share_memory(value, output) else value


class GeneralizedUfunc:
    """With NumPy arguments it returns NumPy arrays. If any argument is a device array, its results stay there."""

    _returns = False

    __reduce__: Any = Kernel.__reduce__

    def __init__(self, function: Any, inputs: list[list[str]], outputs: list[list[str]], options: dict[str, Any]):
        self.py_func = getattr(function, "py_func", function)
        functools.update_wrapper(self, self.py_func, updated=())
        self.nin, self.nout = len(inputs), len(outputs)
        self._cores = inputs + outputs
        self._options = options
        self._versions: list[_Version] = []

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
        loop = Loop(function, self._returns, self._options)
        self._versions.append(_Version(function, loop, dtypes, [rank > 0 for rank in ranks]))

    def _operand_types(self, function: Any, signature: Any) -> list[Any]:
        return list(as_signature(signature).args)

    def _version_for(self, inputs: Sequence[Any]) -> _Version:
        """The first of the signatures that need the fewest conversions."""
        costs = {}
        for k, version in enumerate(self._versions):
            fits = [_fit(value, dtype) for value, dtype in zip(inputs, version.dtypes)]
            if None not in fits:
                costs[k] = sum(fit or 0 for fit in fits)
        if not costs:
            given = ", ".join(str(getattr(value, "dtype", type(value).__name__)) for value in inputs)
            raise TypeError(f"no signature of {self.py_func.__name__} takes ({given}); it has {self.types}")
        return self._versions[min(costs, key=costs.__getitem__)]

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
        return [_operand(value) for value in arguments[: self.nin]], outputs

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

    def __call__(self, *arguments: Any, out: Any = None, stream: StreamLike = 0) -> Any:
        inputs, given = self._split_arguments(arguments, out)
        version = self._version_for(inputs)
        operands = list(map(_converted, inputs, version.dtypes, version.as_array))
        operands += [None if value is None else _operand(value) for value in given]
        loop, shapes = self._shapes(operands)
        device = next((value.device for value in operands if isinstance(value, _core.Array)), None)
        for k, shape in enumerate(shapes, self.nin):
            dtype = version.dtypes[k]
            if operands[k] is None:
                with _core.Device(device):
                    operands[k] = device_array(shape, dtype, stream=stream) if device else np.empty(shape, dtype)
            elif operands[k].shape != shape:
                raise ValueError(f"the output's shape must be {shape}, not {operands[k].shape}")
            elif not np.can_cast(dtype, operands[k].dtype, "same_kind" if self._returns else "no"):
                raise TypeError(f"the output must hold {dtype}, not {operands[k].dtype}")
        if self._returns:
            operands[:-1] = [_apart_from(operands[-1], value) for value in operands[:-1]]
        version.loop.run(list(map(Operand, operands, map(len, self._cores), version.as_array)), loop, stream)
        made = [value if device or value.ndim else value[()] for value in operands[self.nin :]]
        results = tuple(new if old is None else old for old, new in zip(given, made))
        return results[0] if len(results) == 1 else results or None


class Ufunc(GeneralizedUfunc):
    """A function of scalars that returns one."""

    _returns = True

    def __init__(self, function: Any, identity: Any, options: dict[str, Any]) -> None:
        inputs = getattr(function, "py_func", function).__code__.co_argcount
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
        """Combine the elements of a one-dimensional array, in no fixed order."""
        if self.nin != 2:
            raise TypeError("only a ufunc of two arguments can reduce")
        array = _operand(array)
        version = self._version_for([array, array])
        if version.function not in self._reductions:
            self._reductions[version.function] = Reduce(version.function)
        values = _converted(array, version.dtypes[-1], as_array=True)
        return self._reductions[version.function](values, init=None if values.size else self.identity, stream=stream)
