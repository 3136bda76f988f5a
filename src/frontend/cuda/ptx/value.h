// Expressions with C++'s operators, so that an instruction reads like its definition in the manual of PTX.
#pragma once

#include <concepts>
#include <utility>

#include "ir/expr.h"

namespace lanewise::frontend::cuda::ptx {

using ir::Op;

struct Value {
  Value(ir::Expr value) : expr(std::move(value)) {}
  operator const ir::Expr&() const { return expr; }

  Scalar type() const { return expr->type; }
  int bits() const { return 8 * size_of(type()); }
  /// As a cast in C++.
  Value to(Scalar type) const { return ir::convert(expr, type); }
  /// The same bits.
  Value as(Scalar other) const { return other == type() ? expr : ir::bitcast(expr, other); }

  /// A second operand for this one.
  Value like(const Value& other) const { return other.to(type()); }
  Value like(std::integral auto number) const { return ir::constant(type(), number); }
  Value like(double number) const { return ir::real_constant(type(), number); }

  ir::Expr expr;
};

template <class... More>
Value apply(Op op, const Value& first, const More&... more) {
  return ir::make(op, {first, first.like(more)...});
}
inline Value select(const Value& condition, const Value& yes, const auto& no) {
  return ir::make(Op::Select, {condition, yes, yes.like(no)});
}

#define LANEWISE_OPERATOR(symbol, op) \
  Value operator symbol(const std::same_as<Value> auto& a, const auto& b) { return apply(Op::op, a, b); }
LANEWISE_OPERATOR(+, Add)
LANEWISE_OPERATOR(-, Sub)
LANEWISE_OPERATOR(*, Mul)
LANEWISE_OPERATOR(&, And)
LANEWISE_OPERATOR(|, Or)
LANEWISE_OPERATOR(^, Xor)
LANEWISE_OPERATOR(<<, Shl)
LANEWISE_OPERATOR(>>, Shr)
LANEWISE_OPERATOR(<, Lt)
LANEWISE_OPERATOR(<=, Le)
LANEWISE_OPERATOR(>, Gt)
LANEWISE_OPERATOR(>=, Ge)
#undef LANEWISE_OPERATOR

inline Value operator~(const Value& a) { return apply(Op::Not, a); }
inline Value operator-(const Value& a) { return apply(Op::Neg, a); }
Value equals(const Value& a, const auto& b) { return apply(Op::Eq, a, b); }
Value differs(const Value& a, const auto& b) { return apply(Op::Ne, a, b); }
Value least(const Value& a, const auto& b) { return apply(Op::Min, a, b); }
Value greatest(const Value& a, const auto& b) { return apply(Op::Max, a, b); }
inline Value is_nan(const Value& a) { return differs(a, a); }

inline Value u32(uint32_t number) { return ir::constant(Scalar::UInt32, number); }
inline Value lane() { return Value(ir::position(Op::LaneId)).to(Scalar::UInt32); }

inline Scalar integer_of(int bits, bool has_sign = false) {
  using enum Scalar;
  if (bits <= 16) return bits == 8 ? (has_sign ? Int8 : UInt8) : has_sign ? Int16 : UInt16;
  return bits == 32 ? (has_sign ? Int32 : UInt32) : has_sign ? Int64 : UInt64;
}

}  // namespace lanewise::frontend::cuda::ptx
