#include "frontend/complex.h"

#include <numbers>

#include "frontend/conversion.h"

namespace lanewise::frontend {
namespace {

using syntax::Operator;

Value times_i(const Value& z) { return complex_number(-z.imag(), z.real()); }
Value over_i(const Value& z) { return complex_number(z.imag(), -z.real()); }
Value scaled(const Value& z, double factor) {
  return complex_number(z.real() * like(z.real(), factor), z.imag() * like(z.real(), factor));
}

/// `a * b`, except that a zero `b` stays zero beside an infinite `a`.
Expr product_or_zero(const Expr& a, const Expr& b) { return select(is_zero(b), b, a * b); }

Value multiply(Builder& builder, const Value& left, const Value& right) {
  const Value a = builder.share(left), b = builder.share(right);
  return complex_number(a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real());
}

/// Smith's method, which divides through by the divisor's larger part so that nothing overflows needlessly.
Value divide(Builder& builder, const Value& left, const Value& right) {
  const Value a = builder.share(left), b = builder.share(right);
  builder.check(negation(truth(builder, b)), "ZeroDivisionError", "complex division by zero");
  const Expr real_is_larger = builder.share(ge(absolute(b.real()), absolute(b.imag())));
  // Dividing both by i swaps the parts and leaves the quotient as it is.
  const Value top = builder.share(select_value(builder, real_is_larger, a, over_i(a)));
  const Value bottom = builder.share(select_value(builder, real_is_larger, b, over_i(b)));
  const Expr ratio = builder.share(bottom.imag() / bottom.real());
  const Expr scale = builder.share(bottom.real() + bottom.imag() * ratio);
  return complex_number((top.real() + top.imag() * ratio) / scale, (top.imag() - top.real() * ratio) / scale);
}

Value power(Builder& builder, const Value& base, const Value& exponent) {
  const Value a = builder.share(base), b = builder.share(exponent);
  const Expr squares = builder.folded(both(eq(b.real(), like(b.real(), 2)), is_zero(b.imag())));
  if (ir::is_constant(squares, 1)) return multiply(builder, a, a);
  const Expr radius = builder.share(modulus(a)), angle = builder.share(phase(a));
  const Expr is_real = is_zero(b.imag());
  const Expr zero = like(radius, 0);
  const Expr length = compute(Op::Pow, radius, b.real()) / compute(Op::Exp, angle * b.imag());
  const Expr turn =
      angle * b.real() + select(either(is_real, is_zero(radius)), zero, b.imag() * compute(Op::Log, radius));
  return select_value(builder, squares, multiply(builder, a, a), from_polar(builder, length, turn));
}

Value square_root(Builder& builder, const Value& z) {
  const Expr &x = z.real(), &y = z.imag();
  const Expr half = like(x, 0.5);
  const Expr larger =
      builder.share(select(is_infinite(y), infinity_like(y),
                           compute(Op::Sqrt, half * absolute(x) + compute(Op::Hypot, half * x, half * y))));
  const Expr ratio = select(is_infinite(y), larger, half * absolute(y) / larger);
  const Expr smaller = builder.share(select(is_zero(larger), larger, ratio));
  return complex_number(select(is_negative(x), smaller, larger),
                        compute(Op::CopySign, select(is_negative(x), larger, smaller), y));
}

Value hyperbolic_tangent(Builder& builder, const Value& z) {
  const Expr a = builder.share(compute(Op::Tanh, z.real())), b = builder.share(compute(Op::Tan, z.imag()));
  const Expr one = like(a, 1);
  const Expr secant = builder.share(one / compute(Op::Cosh, z.real()));
  const Expr scale = builder.share(one + (a * b) * (a * b));
  const Value general = complex_number(a * (one + b * b) / scale, b / scale * secant * secant);
  return select_value(builder, either(is_zero(z.imag()), is_infinite(z.real())),
                      complex_number(a, compute(Op::CopySign, like(a, 0), z.imag())), general);
}

/// Kahan's formulas, from the roots of 1 - z and 1 + z, keep their accuracy near the branch points.
Value inverse_by_roots(Builder& builder, Op op, const Value& z) {
  const Expr one = like(z.real(), 1), two = like(z.real(), 2);
  const auto root = [&](const Expr& real, const Expr& imag) {
    return builder.share(complex_function(builder, Op::Sqrt, complex_number(real, imag)));
  };
  const Value a = op == Op::Acosh ? root(z.real() - one, z.imag()) : root(one - z.real(), -z.imag());
  const Value b = root(one + z.real(), z.imag());
  if (op == Op::Acosh) {
    return complex_number(compute(Op::Asinh, a.real() * b.real() + a.imag() * b.imag()),
                          two * compute(Op::Atan2, a.imag(), b.real()));
  }
  if (op == Op::Acos) {
    return complex_number(two * compute(Op::Atan2, a.real(), b.real()),
                          compute(Op::Asinh, b.real() * a.imag() - b.imag() * a.real()));
  }
  return complex_number(compute(Op::Atan2, z.real(), a.real() * b.real() - a.imag() * b.imag()),
                        compute(Op::Asinh, a.real() * b.imag() - a.imag() * b.real()));
}

Value inverse_hyperbolic_tangent(Builder& builder, const Value& z) {
  const Expr x = builder.share(absolute(z.real())), one = like(x, 1);
  const Expr& y = z.imag();
  const Expr real = compute(Op::Log1p, like(x, 4) * x / ((one - x) * (one - x) + y * y)) * like(x, 0.25);
  const Expr imag = compute(Op::Atan2, y + y, (one - x) * (one + x) - y * y) * like(x, 0.5);
  const Expr is_far = builder.share(either(is_infinite(x), is_infinite(y)));
  return complex_number(
      compute(Op::CopySign, select(is_far, like(x, 0), real), z.real()),
      select(both(is_far, negation(is_nan(y))), compute(Op::CopySign, like(x, std::numbers::pi / 2), y), imag));
}

}  // namespace

Expr modulus(const Value& z) { return compute(Op::Hypot, z.real(), z.imag()); }
Expr phase(const Value& z) { return compute(Op::Atan2, z.imag(), z.real()); }

Value from_polar(Builder& builder, const Expr& radius, const Expr& angle) {
  const Expr r = builder.share(radius), given = builder.share(angle);
  // At a radius of 0, an angle that is not finite does not matter.
  const Expr phi = builder.share(select(both(is_zero(r), negation(is_finite(given))), like(r, 0), given));
  return complex_number(r * compute(Op::Cos, phi), product_or_zero(r, builder.share(compute(Op::Sin, phi))));
}

Value complex_arithmetic(Builder& builder, Operator op, const Value& a, const Value& b) {
  switch (op) {
    case Operator::Add: return complex_number(a.real() + b.real(), a.imag() + b.imag());
    case Operator::Subtract: return complex_number(a.real() - b.real(), a.imag() - b.imag());
    case Operator::Multiply: return multiply(builder, a, b);
    case Operator::Divide: return divide(builder, a, b);
    default: return power(builder, a, b);
  }
}

bool has_complex_version(Op op) {
  return op == Op::Sqrt || op == Op::Exp || op == Op::Exp2 || (op >= Op::Log && op <= Op::Log10) ||
         (op >= Op::Sin && op <= Op::Atanh && op != Op::Atan2);
}

Value complex_function(Builder& builder, Op op, const Value& argument) {
  const Value z = builder.share(argument);
  const Expr &x = z.real(), &y = z.imag();
  const auto rotated = [&](Op hyperbolic) { return over_i(complex_function(builder, hyperbolic, times_i(z))); };
  switch (op) {
    case Op::Sqrt: return square_root(builder, z);
    case Op::Exp: return from_polar(builder, compute(Op::Exp, x), y);
    case Op::Exp2: return from_polar(builder, compute(Op::Exp2, x), y * like(y, std::numbers::ln2));
    case Op::Log: return complex_number(compute(Op::Log, modulus(z)), phase(z));
    case Op::Log2: return scaled(complex_function(builder, Op::Log, z), std::numbers::log2e);
    case Op::Log10: return scaled(complex_function(builder, Op::Log, z), std::numbers::log10e);
    case Op::Sinh:
      return complex_number(compute(Op::Sinh, x) * compute(Op::Cos, y),
                            product_or_zero(compute(Op::Cosh, x), builder.share(compute(Op::Sin, y))));
    case Op::Cosh:
      return complex_number(compute(Op::Cosh, x) * compute(Op::Cos, y),
                            product_or_zero(compute(Op::Sinh, x), builder.share(compute(Op::Sin, y))));
    case Op::Tanh: return hyperbolic_tangent(builder, z);
    case Op::Atanh: return inverse_hyperbolic_tangent(builder, z);
    case Op::Sin: return rotated(Op::Sinh);
    case Op::Cos: return complex_function(builder, Op::Cosh, times_i(z));
    case Op::Tan: return rotated(Op::Tanh);
    case Op::Atan: return rotated(Op::Atanh);
    case Op::Asinh: return rotated(Op::Asin);
    default: return inverse_by_roots(builder, op, z);
  }
}

}  // namespace lanewise::frontend
