"""The type objects that an overload sees. The compiler describes a value by an outline: a tuple with its kind first."""

import collections
import contextlib
import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from lanewise import types

Outline = tuple[Any, ...]


def _package_of(value: Any) -> str:
    """Where a type, a class of types or a module of them comes from."""
    if isinstance(value, ModuleType):
        name = value.__name__
    else:
        name = (value if isinstance(value, type) else type(value)).__module__
    if name == "lanewise.types":
        return "lanewise"
    return "numba" if name == "numba" or str(name).startswith("numba.core.types") else ""


def loaded_family() -> ModuleType:
    """numba's types if the real numba has been imported, and else ours."""
    return sys.modules.get("numba.core.types", types)


def family_among(values: Iterable[Any]) -> ModuleType | None:
    """numba's types and ours never compare equal, so code must be handed the ones that it names."""
    families = {"lanewise": types, "numba": loaded_family()}
    return next((families[package] for package in map(_package_of, values) if package), None)


def family_named_by(function: Any, otherwise: ModuleType) -> ModuleType:
    enclosed = []
    for cell in getattr(function, "__closure__", None) or ():
        with contextlib.suppress(ValueError):  # not assigned yet
            enclosed.append(cell.cell_contents)
    scope = getattr(function, "__globals__", {})
    named = [scope[name] for name in function.__code__.co_names if name in scope] if scope else []
    return family_among([*enclosed, *named, *scope.values()]) or otherwise


def type_of(outline: Outline, family: Any, literally: bool = False) -> Any:
    def inner(item: Outline) -> Any:
        return type_of(item, family, literally)

    if outline[0] in ("array", "dtype", "pointer") and isinstance(outline[1], str):
        family = types  # numba's own have no narrow floats.
    match outline:
        case ("none",):
            return family.none
        case ("text", text):
            return family.literal(text) if literally else family.unicode_type
        case ("number", str(narrow_float), _):
            return getattr(types, narrow_float)
        case ("number", dtype, value) if literally and value is not None and dtype in ("bool", "int64"):
            return family.literal(value)
        case ("number", dtype, _) if family is types or not dtype.type.__module__.startswith("numpy"):
            return types.from_dtype(dtype)
        case ("number", dtype, _):
            return (
                sys.modules["numba"].from_dtype(dtype)
                if dtype.kind in "MmSUV"
                else getattr(family, str(dtype).replace("bool", "b1"))
            )
        case ("array", dtype, ndim, layout, is_constant):
            return family.Array(inner(("number", dtype, None)), ndim, layout, readonly=is_constant)
        case ("dtype", dtype):
            return (family.DType if getattr(dtype, "names", None) else family.NumberClass)(
                inner(("number", dtype, None))
            )
        case ("pointer", dtype):
            return family.CPointer(inner(("number", dtype, None)))
        case ("optional", item):
            return family.Optional(inner(item))
        case ("member", enumeration, item):
            kind = family.IntEnumMember if issubclass(enumeration, int) else family.EnumMember
            return kind(enumeration, type_of(item, family))
        case ("tuple", items, names):
            named = collections.namedtuple("NamedTuple", names, rename=True) if names else None
            return family.BaseTuple.from_types([inner(item) for item in items], named)
    return family.Opaque(outline[1])


def outline_of(value: Any) -> Outline:
    """For a value on the host."""
    if value is None or isinstance(value, str):
        return ("none",) if value is None else ("text", value)
    if isinstance(value, tuple):
        return "tuple", tuple(map(outline_of, value)), getattr(value, "_fields", ())
    found: Any = types.typeof(value)
    if isinstance(found, types.Array):
        return "array", value.dtype, found.ndim, found.layout, False
    return "number", found.dtype, value if isinstance(value, int) else None
