"""From Pyccel's type annotations to signatures."""

import itertools
import re
import typing
from collections.abc import Mapping, Sequence
from types import UnionType
from typing import Any

import numpy as np

from lanewise import _core, types

_ALIASES = {"real": "float64", "double": "float64", "float": "float64", "int": "int64", "integer": "int64"}
_WRAPPED = re.compile(r"""const\s+(.*)|(?:typing\.)?Final\[(.*)\]|'([^']*)'|"([^"]*)\"""")
_TYPE = re.compile(
    r"(?:np\.|numpy\.)?(\w+)\s*(\[\s*:(?:\s*,\s*:)*\s*\])?\s*(?:\(\s*order\s*=\s*['\"]?[CF]['\"]?\s*\))?"
)


class _NotAType(Exception):
    pass


def dtype_of(written: Any) -> np.dtype[Any]:
    return np.dtype(_ALIASES.get(written, written) if isinstance(written, str) else written)


def _element(written: Any) -> types.Type:
    try:
        return types.from_dtype(dtype_of(written))
    except (TypeError, ValueError, SyntaxError, _core.Error):  # NumPy parses some names as Python.
        raise _NotAType from None


class _Reader:
    """Reads annotations, given one choice for each template. It notes the templates that have none yet."""

    def __init__(self, scope: Mapping[str, Any], templates: dict[str, Sequence[Any]], chosen: dict[str, Any]) -> None:
        self._scope, self._templates, self._chosen = scope, templates, chosen
        self.used: dict[str, Sequence[Any]] = {}

    def alternatives(self, written: Any) -> list[types.Type]:
        if isinstance(written, str | typing.ForwardRef):
            text = written if isinstance(written, str) else written.__forward_arg__
            return self._from_text(text.strip())
        if isinstance(written, typing.TypeVar):
            return self._template(written.__name__, written.__constraints__)
        if typing.get_origin(written) in (typing.Final, typing.Union, UnionType):
            return [each for argument in typing.get_args(written) for each in self.alternatives(argument)]
        if written is None or written is type(None):
            return [types.none]
        return [written if isinstance(written, types.Type) else _element(written)]

    def _template(self, name: str, choices: Sequence[Any]) -> list[types.Type]:
        if not choices:
            raise _NotAType
        self.used[name] = choices
        return self.alternatives(self._chosen.get(name, choices[0]))

    def _from_text(self, text: str) -> list[types.Type]:
        if wrapped := _WRAPPED.fullmatch(text):
            return self.alternatives(wrapped[wrapped.lastindex or 0])
        if "|" in text:
            return [each for part in text.split("|") for each in self.alternatives(part)]
        match = _TYPE.fullmatch(text)
        if not match:
            raise _NotAType
        name, axes = match.groups()
        if name in self._templates:
            found = self._template(name, self._templates[name])
        elif isinstance(self._scope.get(name), str | typing.TypeVar | UnionType) and self._scope[name] != name:
            found = self.alternatives(self._scope[name])
        else:
            found = [types.none if name == "None" else _element(name)]
        # Pyccel's arrays may have any strides, so an order only says which is usual.
        return [types.Array(each, axes.count(":"), "A") for each in found] if axes else found


def _read_annotations(function: Any, chosen: dict[str, Any]) -> tuple[dict[str, list[Any]], dict[str, Sequence[Any]]]:
    """What each parameter and "return" may be, or `[None]`, if templates are `chosen` so; and the templates used."""
    code = function.__code__
    names = [*code.co_varnames[: code.co_argcount], "return"]
    written = dict(zip(names, vars(function).get("_pyccel_types", ()))) | function.__annotations__
    reader = _Reader(function.__globals__, vars(function).get("_pyccel_templates", {}), chosen)

    def read(name: str) -> list[Any]:
        try:
            return reader.alternatives(written[name]) if name in written else [None]
        except _NotAType:
            raise error_at(
                function,
                f"the annotation {written[name]!r} of '{name}' is not a type that a kernel can take",
                "write a number's type such as int or 'float32', or an array's such as 'float64[:,:]'",
            ) from None

    return {name: read(name) for name in names}, reader.used


def signatures_of(function: Any) -> list[types.Signature]:
    """One for each combination that the annotations allow; none unless every parameter has one."""
    survey, templates = _read_annotations(function, {})
    if [None] in list(survey.values())[:-1]:
        return []
    found: dict[types.Signature, None] = {}
    for choice in itertools.product(*templates.values()):
        *parameters, results = _read_annotations(function, dict(zip(templates, choice)))[0].values()
        for combination in itertools.product(*parameters):
            found[types.Signature(results[0] if len(results) == 1 else None, combination)] = None
    return list(found)


def parameter_types_of(function: Any) -> dict[str, types.Type]:
    """The parameters whose annotations allow just one type, whatever the templates stand for."""
    templates = _read_annotations(function, {})[1]
    choices = itertools.product(*templates.values())
    readings = [_read_annotations(function, dict(zip(templates, choice)))[0] for choice in choices]
    return {
        name: first
        for name, (first, *_) in readings[0].items()
        if name != "return" and first is not None and all(each[name] == [first] for each in readings)
    }


def error_at(function: Any, message: str, help: str) -> _core.CompileError:
    code = function.__code__
    error = _core.CompileError(
        f"error: {message}\n  --> {code.co_filename}:{code.co_firstlineno} in {code.co_name}\nhelp: {help}"
    )
    error.file, error.line = code.co_filename, code.co_firstlineno
    return error
