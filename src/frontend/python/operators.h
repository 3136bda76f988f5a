// Python's operators on values.
#pragma once

#include "frontend/python/builder.h"

namespace lanewise::frontend {

Value unary(Builder& builder, syntax::Operator op, const Value& operand);
/// Arithmetic and bitwise operators.
Value binary(Builder& builder, syntax::Operator op, const Value& left, const Value& right);
/// Comparisons, `is` and `in`.
Expr compare(Builder& builder, syntax::Operator op, const Value& left, const Value& right);

/// `base ** exponent` by repeated squaring, for an integer exponent.
Expr integer_power(Builder& builder, const Expr& base, const Expr& exponent);

}  // namespace lanewise::frontend
