"""What users have said that a function, a method or an attribute does in kernels, and the choice among those."""

import ast
import inspect
import sys
from collections.abc import Callable, Sequence
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from lanewise import _core, _source

# In the order in which their overloads are asked.
KERNEL_TARGETS = ("cuda", "gpu", "generic")
HOST_TARGETS = ("cpu", "generic")
_ATTRIBUTE = "_overloads_for_kernels"


class Overload(NamedTuple):
    choose: Callable[..., Any]  # takes the arguments' types, and gives a function or None
    target: str = "generic"
    options: Any = None
    strict: bool = True
    prefer_literal: bool = False
    is_numbas: bool = False  # it was registered with numba itself
    low_level: str = ""  # the decorator's name, if `choose` builds LLVM code instead


class Member(NamedTuple):
    owner: Any  # a type, or a class of types
    overload: Overload
    is_method: bool


class _Bound:
    """The overloads of one attribute that apply to one type. It stands where a function would."""

    def __init__(self, name: str, members: Sequence[Member]) -> None:
        self.__name__, self.is_method = name, members[0].is_method
        self.overloads = [each.overload for each in members if each.is_method == self.is_method]


# By `id`, with the object itself. A Python function carries its own, so that they are pickled with it.
_of_objects: dict[int, tuple[Any, list[Overload]]] = {}
_members: dict[str, list[Member]] = {}
_read_from_numba = {"globals": 0, "attributes": 0}


def _list_of(function: Any, create: bool = False) -> list[Overload]:
    if isinstance(function, _Bound):
        return function.overloads
    carries_them = isinstance(function, FunctionType)
    table: dict[Any, tuple[Any, list[Overload]]] = vars(function) if carries_them else _of_objects
    key = _ATTRIBUTE if carries_them else id(function)
    owner, overloads = table.get(key, (None, []))
    if owner is not function:  # `functools.wraps` copies the attribute
        overloads = []
        if create:
            table[key] = function, overloads
    return overloads


def add(function: Any, overload: Overload) -> None:
    _list_of(function, create=True).append(overload)


def add_member(name: str, member: Member) -> None:
    _members.setdefault(name, []).append(member)


def _is_numbas_own(function: Any) -> bool:
    module = getattr(function, "__module__", None) or ""
    return module.partition(".")[0] == "numba" and not module.startswith("numba.cuda.")


def _from_template(template: Any) -> Overload:
    metadata = getattr(template, "metadata", None) or {}
    return Overload(
        template._overload_func,
        metadata.get("target", "generic"),
        getattr(template, "_jit_options", None) or metadata.get("jit_options"),
        getattr(template, "_strict", metadata.get("strict", True)),
        template.prefer_literal,
        is_numbas=True,
    )


def read_numbas_registry() -> None:
    """Takes over what programs have registered with the real numba since the last call."""
    registry = getattr(sys.modules.get("numba.core.typing.templates"), "builtin_registry", None)
    if registry is None:
        return
    functions, attributes = (getattr(registry, name)[count:] for name, count in _read_from_numba.items())
    _read_from_numba["globals"] += len(functions)
    _read_from_numba["attributes"] += len(attributes)
    for function, kind in functions:
        module = str(getattr(function, "__module__", ""))
        is_users = (
            isinstance(function, FunctionType) and not _is_numbas_own(function) and not module.startswith("numpy")
        )
        for template in getattr(kind, "templates", ()):
            if not hasattr(template, "_overload_func"):
                if is_users:
                    add(function, Overload(template, low_level="type_callable and lower_builtin"))
            elif is_users or not _is_numbas_own(template._overload_func):
                add(function, _from_template(template))
    for template in attributes:
        if hasattr(template, "_overload_func") and not _is_numbas_own(template._overload_func):
            add_member(template._attr, Member(template.key, _from_template(template), template.is_method))


def _require_same_parameters(overload: Overload, function: Any) -> None:
    def parameters(of: Any) -> list[inspect.Parameter]:
        found = inspect.signature(of).parameters.values()
        return [each.replace(annotation=each.empty) for each in found]

    promised, given = parameters(overload.choose), parameters(function)
    for these in (promised, given):
        if these and these[-1].kind == these[-1].VAR_KEYWORD:
            raise TypeError(f"it takes {these[-1]}, which only strict=False allows")
    # The implementation may gather into `*rest` what the overload names one by one.
    if rest := [k for k, each in enumerate(given) if each.kind == each.VAR_POSITIONAL]:
        promised, given = promised[: rest[0]], given[: rest[0]]
    if promised != given:
        first, second = inspect.signature(overload.choose), inspect.signature(function)
        raise TypeError(f"it takes {first}, but gives a function that takes {second}")


def _hand_down_source(outer: Any, inner: FunctionType) -> None:
    """An overload that was pickled has brought its text, and the function that it defines is part of that."""
    found = _source.received.get(outer) if isinstance(outer, FunctionType) else None
    if not isinstance(found, tuple) or inner.__code__ not in outer.__code__.co_consts:
        return
    code = inner.__code__
    nodes = [
        node
        for node in ast.walk(found[0])
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and node is not found[0]
        and (getattr(node, "name", "<lambda>"), node.lineno) == (code.co_name, code.co_firstlineno)
    ]
    if len(nodes) == 1:
        _source.received[inner] = nodes[0], found[1][code.co_firstlineno - outer.__code__.co_firstlineno :]


def _ask(overload: Overload, arguments: Sequence[tuple[str, Any]]) -> Any:
    """The function that it gives for these types, or None."""
    from lanewise import _jitted

    function = overload.choose(
        *(kind for keyword, kind in arguments if not keyword), **{name: kind for name, kind in arguments if name}
    )
    signature = None
    if isinstance(function, tuple):
        signature, function = function
    if function is None:
        return None
    if not isinstance(function, FunctionType):
        raise TypeError(f"it must give a Python function or None, not {function!r}")
    _hand_down_source(overload.choose, function)
    if overload.strict:
        _require_same_parameters(overload, function)
    return _jitted.declared(function, signature, dict(overload.options or {}))


def low_level_error(what: str, decorator: str) -> _core.Error:
    return _core.Error(
        f"{what} is made with {decorator}, and extensions that build LLVM code are not supported\n"
        "help: write it as a Python function, or with overload"
    )


class Resolver:
    """Serves one compilation, in which a question always gets the same object as its answer."""

    def __init__(self, targets: Sequence[str] = KERNEL_TARGETS) -> None:
        read_numbas_registry()
        self._targets = targets
        self._answers: dict[Any, Any] = {}

    def is_overloaded(self, function: Any) -> bool:
        return bool(_list_of(function)) or type(function).__name__ == "_Intrinsic"

    def implementation(self, function: Any, arguments: tuple[tuple[str, Any], ...]) -> Any:
        """`arguments` has the keyword, or "", and the outline of each."""
        key = id(function), arguments
        if key not in self._answers:
            self._answers[key] = self._choose(function, arguments)
        return self._answers[key]

    def member(self, owner: Any, name: str) -> _Bound | None:
        from lanewise import _outlines, types

        def applies(member: Member) -> bool:
            kind = _outlines.type_of(owner, _outlines.family_among([member.owner]) or types)
            return isinstance(kind, member.owner) if isinstance(member.owner, type) else kind == member.owner

        if (owner, name) not in self._answers:
            members = [each for each in _members.get(name, ()) if applies(each)]
            self._answers[owner, name] = _Bound(name, members) if members else None
        bound: _Bound | None = self._answers[owner, name]
        return bound

    def _choose(self, function: Any, arguments: tuple[tuple[str, Any], ...]) -> Any:
        from lanewise import _outlines, types

        name, overloads = getattr(function, "__name__", repr(function)), _list_of(function)
        if not overloads:
            raise low_level_error(f"{name}()", "intrinsic")

        def types_for(family: ModuleType, literally: bool) -> list[tuple[str, Any]]:
            return [(keyword, _outlines.type_of(each, family, literally)) for keyword, each in arguments]

        reasons: dict[str, None] = {}
        for overload in [each for target in self._targets for each in overloads if each.target == target]:
            if overload.low_level:
                continue
            family = _outlines.family_named_by(
                overload.choose, _outlines.loaded_family() if overload.is_numbas else types
            )
            for literally in (overload.prefer_literal, not overload.prefer_literal):
                try:
                    if found := _ask(overload, types_for(family, literally)):
                        return found
                except Exception as error:
                    reasons[f"{type(error).__name__} in {_place_of(overload)}: {error}"] = None
        if decorators := [each.low_level for each in overloads if each.low_level]:
            raise low_level_error(f"{name}()", " and ".join(dict.fromkeys(decorators)))
        for overload in overloads:
            if overload.target not in self._targets:
                reasons[f"{_place_of(overload)} is for the target {overload.target!r}"] = None
        given = ", ".join(f"{keyword}={kind}" if keyword else str(kind) for keyword, kind in types_for(types, False))
        raise _core.Error("\nnote: ".join([f"no overload of {name} takes ({given})", *reasons]))


def _place_of(overload: Overload) -> str:
    code = getattr(overload.choose, "__code__", None)
    return f"{code.co_name} ({code.co_filename}:{code.co_firstlineno})" if code else repr(overload.choose)
