"""numba's type names. They write signatures, convert numbers, and serve wherever NumPy takes a dtype."""

import ast
import builtins
import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from lanewise._core import Error

# fmt: off
__all__ = [
    "b1", "bfloat16", "bool_", "boolean", "byte", "c8", "c16", "char", "complex64", "complex128", "double", "f2", "f4",
    "f8", "float16", "float32", "float64", "float_", "from_dtype", "i1", "i2", "i4", "i8", "int8", "int16", "int32",
    "int64", "int_", "intc", "intp", "long_", "longlong", "none", "short", "size_t", "ssize_t", "typeof", "u1", "u2",
    "u4", "u8", "uchar", "uint", "uint8", "uint16", "uint32", "uint64", "uintc", "uintp", "ulong", "ulonglong",
    "ushort", "void", "voidptr",
]
# fmt: on

_MOST_ITEMS = 4096
_SIGNATURE_SYNTAX = (
    ast.Expression | ast.Name | ast.Load | ast.Constant | ast.Call | ast.keyword | ast.Subscript | ast.Slice
) | (ast.Tuple | ast.List)


class Type:
    """Types are equal if their names are. Calling one with other types makes a signature."""

    name: str

    def __call__(self, *parameters: Any) -> Any:
        return Signature(self, parameters)

    def __eq__(self, other: object) -> builtins.bool:
        return isinstance(other, Type) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return self.name


class Signature:
    """`return_type` is None if it is to be inferred."""

    def __init__(self, return_type: Any, args: tuple[Any, ...]) -> None:
        self.return_type, self.args = return_type, args

    def __eq__(self, other: object) -> builtins.bool:
        return isinstance(other, Signature) and (self.return_type, self.args) == (other.return_type, other.args)

    def __hash__(self) -> int:
        return hash((self.return_type, self.args))

    def __repr__(self) -> str:
        return f"{'' if self.return_type is None else self.return_type}({', '.join(map(str, self.args))})"


class NoneType(Type):
    name = "none"


class _Element(Type):
    """What an array can hold."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = np.dtype(dtype)
        self.name = str(self.dtype)

    @functools.cached_property
    def dtype(self) -> np.dtype[Any]:
        """Only a narrow float leaves it until it is asked for."""
        return narrow_float_dtype(self.name)

    def __getitem__(self, axes: slice | tuple[slice, ...]) -> "Array":
        """`float32[:, :]` has any layout, `float32[:, ::1]` C's and `float32[::1, :]` Fortran's."""
        axes = axes if isinstance(axes, tuple) else (axes,)
        if not all(isinstance(axis, slice) and axis in (slice(None), slice(None, None, 1)) for axis in axes):
            raise Error(f"each axis of an array type is : or ::1, as in {self}[:, ::1]")
        return Array(self, len(axes), "C" if not axes or axes[-1].step else "F" if axes[0].step else "A")


class Record(_Element):
    @property
    def fields(self) -> Any:
        return self.dtype.fields

    def typeof(self, name: str) -> Type:
        field = self.dtype[name]
        return Array(from_dtype(field.base), len(field.shape), "C") if field.shape else from_dtype(field)


class _Scalar(_Element):
    @property
    def bitwidth(self) -> int:
        return 8 * self.dtype.itemsize

    def __call__(self, *arguments: Any) -> Any:
        """Converts a number, as in a kernel; with types, makes a signature."""
        if len(arguments) != 1 or isinstance(arguments[0], Type) or hasattr(arguments[0], "is_precise"):
            return super().__call__(*arguments)
        if self.dtype.kind in "iu" and isinstance(arguments[0], int):
            return np.uint64(arguments[0] % 2**64).astype(self.dtype)
        return np.asarray(arguments[0], self.dtype)[()] if self.dtype.kind in "Mm" else self.dtype.type(arguments[0])


class Boolean(_Scalar):
    pass


class Number(_Scalar):
    pass


class Integer(Number):
    @property
    def signed(self) -> builtins.bool:
        return self.dtype.kind == "i"

    @property
    def minval(self) -> int:
        return np.iinfo(self.dtype).min

    @property
    def maxval(self) -> int:
        return np.iinfo(self.dtype).max


class Float(Number):
    pass


class NarrowFloat(Number):
    """bfloat16 or an 8-bit float. Kernels need nothing else for them, and NumPy needs the package ml_dtypes."""

    def __init__(self, name: str) -> None:
        self.name = self.__name__ = name

    @property
    def bitwidth(self) -> int:
        return 16 if self.name == "bfloat16" else 8


class _Time(_Scalar):
    _numpy_name: str

    def __init__(self, unit: str) -> None:
        super().__init__(f"{self._numpy_name}[{unit}]" if unit else self._numpy_name)
        self.unit = unit


class NPDatetime(_Time):
    _numpy_name = "datetime64"


class NPTimedelta(_Time):
    _numpy_name = "timedelta64"


class CharSeq(_Element):
    """Bytes of a fixed length."""

    def __init__(self, count: int) -> None:
        super().__init__(f"S{count}")
        self.count = count


class UnicodeCharSeq(_Element):
    """A string of a fixed length."""

    def __init__(self, count: int) -> None:
        super().__init__(f"U{count}")
        self.count = count


class CPointer(Type):
    """In a kernel's signature, it takes an address in the device's memory."""

    def __init__(self, dtype: Type) -> None:
        self.dtype, self.name = dtype, f"{dtype}*"


class Complex(Number):
    @property
    def underlying_float(self) -> Type:
        return from_dtype(np.finfo(self.dtype).dtype)


class Array(Type):
    def __init__(self, dtype: Type, ndim: int, layout: str, readonly: builtins.bool = False) -> None:
        if layout not in ("C", "F", "A") or not hasattr(ndim, "__index__") or not 0 <= ndim <= 64:
            raise Error(
                f"an array type has 0 to 64 dimensions and the layout 'C', 'F' or 'A', not {ndim} and {layout!r}"
            )
        self.dtype, self.ndim, self.layout, self.mutable = dtype, ndim, layout, not readonly
        self.name = f"array({dtype}, {ndim}d, {layout})"


class BaseTuple(Type):
    def __init__(self, types: Iterable[Type], fields: tuple[str, ...] = ()) -> None:
        self.types, self.fields = tuple(itertools.islice(types, _MOST_ITEMS + 1)), fields
        self.count = len(self.types)
        self._items: int = sum(1 + getattr(each, "_items", 0) for each in self.types)
        if self._items > _MOST_ITEMS:
            raise Error(f"a tuple may hold at most {_MOST_ITEMS} items")
        self.name = f"Tuple({', '.join(map(str, self.types))}){fields or ''}"

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Type:
        return self.types[index]

    @staticmethod
    def from_types(types: Sequence[Type], pyclass: Any = None) -> "BaseTuple":
        """The narrowest kind of tuple with those items. `pyclass` is a named tuple's class."""
        if len(set(types)) == 1:
            return NamedUniTuple(types[0], len(types), pyclass) if pyclass else UniTuple(types[0], len(types))
        return NamedTuple(types, pyclass) if pyclass else Tuple(types)


class Tuple(BaseTuple):
    pass


class UniTuple(BaseTuple):
    def __init__(self, dtype: Type, count: int) -> None:
        super().__init__(dtype for _ in range(count))
        self.dtype = dtype


class BaseNamedTuple(BaseTuple):
    def __init__(self, types: Iterable[Type], cls: Any) -> None:
        super().__init__(types, tuple(cls._fields))


class NamedTuple(BaseNamedTuple):
    pass


class NamedUniTuple(BaseNamedTuple):
    def __init__(self, dtype: Type, count: int, cls: Any) -> None:
        super().__init__((dtype for _ in range(count)), cls)
        self.dtype = dtype


# Only an overload meets the kinds from here to `Opaque`.


class Optional(Type):
    def __init__(self, typ: Type) -> None:
        self.type, self.name = typ, f"Optional({typ})"


class Omitted(Type):
    """A parameter that a call leaves out reaches an overload as its default value, so nothing has this type."""


class UnicodeType(Type):
    name = "unicode_type"


class Literal(Type):
    literal_value: Any

    def _hold(self, value: Any, literal_type: Type) -> None:
        self.literal_value, self.literal_type, self.name = value, literal_type, f"Literal({value!r})"


class IntegerLiteral(Literal, Integer):
    def __init__(self, value: int) -> None:
        super().__init__("int64")
        self._hold(value, int64)


class BooleanLiteral(Literal, Boolean):
    def __init__(self, value: builtins.bool) -> None:
        super().__init__("bool")
        self._hold(value, boolean)


class StringLiteral(Literal):
    def __init__(self, value: str) -> None:
        self._hold(value, unicode_type)


class DType(Type):
    def __init__(self, dtype: Type) -> None:
        self.dtype, self.name = dtype, f"dtype({dtype})"


class NumberClass(DType):
    @property
    def instance_type(self) -> Type:
        return self.dtype


class EnumMember(Type):
    def __init__(self, cls: type, dtype: Type) -> None:
        self.instance_class, self.dtype, self.name = cls, dtype, f"Enum({cls.__qualname__})"


class IntEnumMember(EnumMember):
    pass


class Opaque(Type):
    def __init__(self, name: str) -> None:
        self.name = name


unicode_type = string = UnicodeType()
none = void = NoneType()
bool = bool_ = boolean = b1 = Boolean("bool")
int8 = i1 = char = Integer("int8")
int16 = i2 = short = Integer("int16")
int32 = i4 = intc = Integer("int32")
int64 = i8 = int_ = intp = long_ = longlong = ssize_t = Integer("int64")
uint8 = u1 = byte = uchar = Integer("uint8")
uint16 = u2 = ushort = Integer("uint16")
uint32 = u4 = uintc = Integer("uint32")
uint64 = u8 = uint = uintp = ulong = ulonglong = size_t = Integer("uint64")
float16 = f2 = Float("float16")
float32 = f4 = float_ = Float("float32")
float64 = f8 = double = Float("float64")
bfloat16 = NarrowFloat("bfloat16")
float8_e4m3fn = NarrowFloat("float8_e4m3fn")
float8_e5m2 = NarrowFloat("float8_e5m2")
float8_e8m0fnu = NarrowFloat("float8_e8m0fnu")
complex64 = c8 = Complex("complex64")
complex128 = c16 = Complex("complex128")
voidptr = CPointer(uint8)

signed_domain = frozenset({int8, int16, int32, int64})
unsigned_domain = frozenset({uint8, uint16, uint32, uint64})
integer_domain = signed_domain | unsigned_domain
real_domain = frozenset({float32, float64})
complex_domain = frozenset({complex64, complex128})
number_domain = integer_domain | real_domain | complex_domain


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        from lanewise._advice import missing_type

        raise missing_type(name)


def literal(value: int | str) -> Literal:
    if isinstance(value, str):
        return StringLiteral(value)
    return BooleanLiteral(value) if isinstance(value, builtins.bool) else IntegerLiteral(value)


def unliteral(typ: Type) -> Type:
    return typ.literal_type if isinstance(typ, Literal) else typ


def narrow_float_dtype(name: str) -> np.dtype[Any]:
    try:
        import ml_dtypes
    except ImportError:
        raise Error(f"NumPy has no {name} of its own\nhelp: pip install ml_dtypes") from None
    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name))
    return dtype


def from_dtype(dtype: Any) -> Type:
    """The type of a NumPy dtype's elements."""
    dtype = np.dtype(dtype)
    found = Record(dtype) if dtype.names else globals().get(str(dtype))
    if dtype.kind in "Mm" and dtype.isnative and np.datetime_data(dtype)[1] == 1:
        unit = np.datetime_data(dtype)[0].replace("generic", "")
        found = NPDatetime(unit) if dtype.kind == "M" else NPTimedelta(unit)
    elif dtype.kind in "SU" and dtype.isnative and dtype.itemsize:
        found = CharSeq(dtype.itemsize) if dtype.kind == "S" else UnicodeCharSeq(dtype.itemsize // 4)
    if not isinstance(found, Type):
        raise Error(
            f"kernels cannot hold {dtype}; they take numbers, times and text of a fixed length, in the machine's byte "
            "order, and records of those"
        )
    return found


def typeof(value: Any) -> Type:
    """The type that `value` has as a kernel's argument."""
    if value is None:
        return none
    if isinstance(value, tuple):
        return BaseTuple.from_types(
            [typeof(each) for each in value], type(value) if hasattr(value, "_fields") else None
        )
    if isinstance(value, int | float | complex | np.generic):
        return from_dtype(np.asarray(value).dtype)
    if not hasattr(value, "flags"):
        raise Error(f"a kernel cannot take a {type(value).__name__}")
    layout = "C" if value.flags["C_CONTIGUOUS"] else "F" if value.flags["F_CONTIGUOUS"] else "A"
    return Array(from_dtype(value.dtype), value.ndim, layout)


def parse(text: str) -> Any:
    """A type or a signature from its text. As in numba, that is a Python expression over this module's names."""
    names = {name: value for name, value in globals().items() if isinstance(value, Type)}
    try:
        tree = ast.parse(text.strip(), mode="eval")
        if not all(isinstance(node, _SIGNATURE_SYNTAX) for node in ast.walk(tree)):
            raise SyntaxError("it may hold only names, calls and subscripts")
        classes = Array, CharSeq, CPointer, NPDatetime, NPTimedelta, Tuple, UnicodeCharSeq, UniTuple
        return eval(
            compile(tree, "", "eval"), {"__builtins__": {}, **{each.__name__: each for each in classes}, **names}
        )
    except NameError as error:
        raise Error(
            f"{error.name!r} in the signature {text!r} is not a type such as float32 or int64"
            "\nhelp: name each type with its size, or leave the signature out"
        ) from None
    except Exception as error:
        raise Error(
            f"cannot read the signature {text!r}, which should be like 'void(float32[:], int64)': {error}"
        ) from None


def as_signature(written: Any) -> Signature:
    """From text, a tuple of types, or `result(parameters...)` with our types or numba's."""
    if isinstance(written, str):
        written = parse(written)
        written = (written,) if isinstance(written, Type) else written
    if hasattr(written, "args") and hasattr(written, "return_type"):
        return Signature(written.return_type, tuple(written.args))
    if isinstance(written, tuple):
        return Signature(None, tuple(parse(each) if isinstance(each, str) else each for each in written))
    raise Error(f"a signature is text, a tuple of types, or like void(float32[:], int64), not {written!r}")
