// Complex arithmetic and functions, in terms of real ones. Operands have one complex type.
#pragma once

#include "frontend/python/builder.h"

namespace lanewise::frontend {

/// `+`, `-`, `*`, `/` or `**`.
Value complex_arithmetic(Builder& builder, syntax::Operator op, const Value& a, const Value& b);

/// Whether `complex_function` extends the real function `op`.
bool has_complex_version(Op op);
/// On the principal branch.
Value complex_function(Builder& builder, Op op, const Value& argument);

Expr modulus(const Value& z);
Expr phase(const Value& z);
Value from_polar(Builder& builder, const Expr& radius, const Expr& angle);

}  // namespace lanewise::frontend
