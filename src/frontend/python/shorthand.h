// Short spellings for building IR expressions, so that formulas read as formulas.
#pragma once

#include <limits>

#include "ir/expr.h"

namespace lanewise::frontend {

using ir::Expr;
using ir::Op;

template <class... Operands>
Expr compute(Op op, const Operands&... operands) {
  return ir::make(op, {operands...});
}

/// A constant of the same type as `model`.
inline Expr like(const Expr& model, double value) {
  return is_float(model->type) ? ir::real_constant(model->type, value)
                               : ir::constant(model->type, static_cast<int64_t>(value));
}

inline Expr operator+(const Expr& a, const Expr& b) { return compute(Op::Add, a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return compute(Op::Sub, a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return compute(Op::Mul, a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return compute(Op::Div, a, b); }
inline Expr operator&(const Expr& a, const Expr& b) { return compute(Op::And, a, b); }
inline Expr operator|(const Expr& a, const Expr& b) { return compute(Op::Or, a, b); }
inline Expr operator-(const Expr& a) { return compute(Op::Neg, a); }

inline Expr eq(const Expr& a, const Expr& b) { return compute(Op::Eq, a, b); }
inline Expr ne(const Expr& a, const Expr& b) { return compute(Op::Ne, a, b); }
inline Expr lt(const Expr& a, const Expr& b) { return compute(Op::Lt, a, b); }
inline Expr gt(const Expr& a, const Expr& b) { return compute(Op::Gt, a, b); }
inline Expr ge(const Expr& a, const Expr& b) { return compute(Op::Ge, a, b); }
inline Expr is_zero(const Expr& a) { return eq(a, like(a, 0)); }
inline Expr is_negative(const Expr& a) { return lt(a, like(a, 0)); }

inline Expr both(const Expr& a, const Expr& b) { return compute(Op::AndThen, a, b); }
inline Expr either(const Expr& a, const Expr& b) { return compute(Op::OrElse, a, b); }
inline Expr negation(const Expr& a) { return compute(Op::Not, a); }

inline Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false) {
  if (if_true->type == Scalar::Bool && ir::is_constant(if_false, 0)) return both(condition, if_true);
  if (if_true->type == Scalar::Bool && ir::is_constant(if_true, 1)) return either(condition, if_false);
  return compute(Op::Select, condition, if_true, if_false);
}

inline Expr absolute(const Expr& a) { return compute(Op::Abs, a); }
inline Expr infinity_like(const Expr& a) { return like(a, std::numeric_limits<double>::infinity()); }
inline Expr is_nan(const Expr& a) { return ne(a, a); }
inline Expr is_infinite(const Expr& a) { return eq(absolute(a), infinity_like(a)); }
inline Expr is_finite(const Expr& a) { return lt(absolute(a), infinity_like(a)); }

}  // namespace lanewise::frontend
