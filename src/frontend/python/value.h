// The values that Python expressions have: a type, which is a tree, and the IR scalars at its leaves.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/encoding.h"
#include "ir/module.h"

namespace lanewise::frontend {

struct Intrinsic;
struct ValueType;
namespace syntax {
struct Function;
}

/// A reference to one record in memory. Its parts are those of `storage`, which has no axis.
struct RecordType {
  ArrayType storage;
  bool operator==(const RecordType&) const = default;
};

/// What the items of a `Compound` mean.
enum class Form : uint8_t {
  Tuple,
  Vector,     ///< `float32x4` and its like, and `threadIdx`.
  Optional,   ///< Whether there is a value, and the value.
  Member,     ///< The value of a member of an enumeration, and its class.
  Encoded,    ///< What stands for a narrow float, a time or text, and its `DType`. See encodings/encoded.h.
  Pointer,    ///< An array and an index. See pointers.h.
  Range,      ///< Start, stop and step, of one type.
  Slice,      ///< Start, stop and step, each an integer or None.
  Enumerate,  ///< What is iterated, and the first number.
  Zip,
  Reversed,
  Flat,       ///< An array, indexed as if it had one axis.
  Method,     ///< An intrinsic or an overloaded object, and its first argument.
  Closure,    ///< `Code`, a tuple of defaults and, once it is mentioned, a named tuple of the variables that it reads.
  Choice,     ///< A number from 0, and the functions that it picks among, which have no parts.
  Format,     ///< The pieces of an f-string that is not constant.
  Ellipsis,   ///< No item.
  GridGroup,  ///< No item, as for the next three.
  Item,
  NdItem,
  Group,
  AtomicRef,  ///< An array, an index, and the memory order and scope.
};

struct Compound {
  Form form;
  std::vector<ValueType> items;
  std::vector<std::string> names;  ///< One for each item, or none.
  bool operator==(const Compound& other) const;
};

// The remaining kinds are known when the kernel compiles, and have no parts.

struct Text {
  std::string text;
  bool operator==(const Text&) const = default;
};

/// An object that the kernel captured and that only the `Host` can look into.
struct Object {
  enum class Role : uint8_t {
    Other,
    Function,
    Array,
    TupleClass,
    ExceptionClass,
    Enumeration,       ///< A class whose members are all true, and equal no member of another.
    FlagEnumeration,   ///< Likewise, but a member is as true as its value.
    MixedEnumeration,  ///< One whose members are also numbers, strings or tuples, as with `IntEnum`.
  };

  uint32_t id;  ///< Equal for identical objects.
  Role role;
  std::string description;  ///< Such as "the module math".
  std::string name = {};    ///< Of a function or a class. One of a well-known module has that in front: "numpy.dot".
  bool operator==(const Object& other) const { return id == other.id; }
};

/// A function's text, and the captured function whose globals it sees: itself, or the one that it is nested in.
struct Code {
  const syntax::Function* syntax;
  Object outermost;
  bool operator==(const Code&) const = default;
};

/// Of a variable that paths left with types that do not unify. Only reading it is an error.
struct Conflict {
  std::string first, second;
  bool operator==(const Conflict&) const { return true; }
};

struct ValueType : std::variant<NoneType, Scalar, ArrayType, RecordType, Compound, Text, DType, const Intrinsic*,
                                Object, Code, Conflict> {
  using variant::variant;

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(this);
  }
  template <class Kind>
  bool is() const {
    return std::holds_alternative<Kind>(*this);
  }
  /// Null unless this is a compound of that form.
  const Compound* as(Form form) const {
    const auto* compound = as<Compound>();
    return compound && compound->form == form ? compound : nullptr;
  }
};

struct Value {
  ValueType type;
  std::vector<ir::Expr> parts = {};  ///< In the order of `layout(type)`.

  /// Of a number.
  Scalar scalar() const { return std::get<Scalar>(type); }
  const ir::Expr& real() const { return parts[0]; }
  const ir::Expr& imag() const { return parts[1]; }
};

struct Argument {
  Value value;
  ir::Span span;
  std::string keyword = {};  ///< Empty if it is positional.
};

Value number(ir::Expr value);
Value complex_number(ir::Expr real, ir::Expr imag);
Value compound(Form form, std::vector<Value> items, std::vector<std::string> names = {});
Value tuple(std::vector<Value> items, std::vector<std::string> names = {});
Value tuple_of_numbers(const std::vector<ir::Expr>& items);
std::vector<Value> items_of(const Value& compound);
/// Itself and all that is in it, at any depth.
size_t count_items(const ValueType& type);
/// The functions that a value of `type` may be, if it is one that has no parts, or a choice among such. Else none.
std::vector<ValueType> alternatives_of(const ValueType& type);
/// How many compounds lie inside each other.
int depth_of(const ValueType& type);
/// The class of a member of an enumeration; null for any other type.
const Object* enumeration_of(const ValueType& type);
ValueType encoded_type(const ir::Encoding& encoding);
std::optional<ir::Encoding> encoding_of(const ValueType& type);
/// The type of the number or the encoded value that such an element is.
ValueType element_type(const DType& element);
/// The way back; absent for any other type.
std::optional<DType> dtype_holding(const ValueType& type);
/// A string that the kernel puts together.
Value joined_text(std::string text);
/// Whether the types and all parts are equal.
bool same(const Value& a, const Value& b);

/// An array or a record, taken apart.
struct View {
  ArrayType type;
  ir::Expr buffer, offset;
  std::vector<ir::Expr> extents = {}, strides = {};
};

View view_of(const Value& array_or_record);
Value array_value(View view);

struct Part {
  ir::Variable variable;
  ir::Expr constant = {};      ///< Set if the type alone decides the value, as for the stride of a contiguous axis.
  bool is_structural = false;  ///< Describes an array or a range, and so is nothing that the user named.
};

/// The scalars that hold a value of `type` in a variable called `name`.
std::vector<Part> layout(const ValueType& type, const std::string& name = {});

/// The type of a variable where a path on which it is `a` meets one on which it is `b`.
std::optional<ValueType> unify(const ValueType& a, const ValueType& b);

ValueType value_type(const Type& type);
/// Absent unless a kernel could take such a value as an argument.
std::optional<Type> argument_type(const ValueType& type);

/// For messages: "float32", "int64[:, ::1]", "the module math".
std::string describe(const ValueType& type);

}  // namespace lanewise::frontend
