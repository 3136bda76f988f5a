// Values as other types.
#pragma once

#include "frontend/python/builder.h"

namespace lanewise::frontend {

/// What is inside an optional value or a member of an enumeration; any other value itself.
Value plain(Builder& builder, Value value);

/// Whether they are integers whose common type is a float.
bool join_as_float(const ValueType& a, const ValueType& b);
/// `value` as the float64 that such a join gives.
Value as_joined_integer(Builder& builder, const Value& value);

/// `value` as `type`: any number as another, but a complex one only as complex or bool; else as `unify` allows.
Value convert(Builder& builder, const Value& value, const ValueType& type);
/// For a real type.
Expr convert_number(Builder& builder, const Value& value, Scalar type);

/// Python's `bool(value)`.
Expr truth(Builder& builder, const Value& value);

/// One of two values of one type, both already computed.
Value select_value(Builder& builder, const Expr& condition, const Value& if_true, const Value& if_false);

/// `view` with its offset and strides counted in a smaller unit.
View with_unit(View view, int unit);

}  // namespace lanewise::frontend
