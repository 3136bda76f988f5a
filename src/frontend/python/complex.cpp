#include "frontend/python/complex.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numbers>

#include "frontend/python/conversion.h"

namespace lanewise::frontend {
namespace {

using syntax::Operator;

Value times_i(const Value& z) { return complex_number(-z.imag(), z.real()); }
Value over_i(const Value& z) { return complex_number(z.imag(), -z.real()); }
Value scaled(const Value& z, double factor) {
  return complex_number(z.real() * like(z.real(), factor), z.imag() * like(z.real(), factor));
}

// Where a formula would give NaN for an infinite or NaN argument, the results are those of Python and of C's Annex G.

/// `size * cos(angle)`. A size that is zero or infinite stays so at any angle.
Expr times_cosine(Builder& builder, const Expr& given, const Expr& angle) {
  const Expr size = builder.share(given);
  return select(both(negation(is_finite(angle)), either(is_zero(size), is_infinite(size))), absolute(size),
                size * compute(Op::Cos, angle));
}

/// `size * sin(angle)`, which is zero if either is.
Expr times_sine(Builder& builder, const Expr& given, const Expr& angle) {
  const Expr size = builder.share(given);
  const Expr on_axis = select(is_negative(size), -angle, angle);
  return select(
      both(is_zero(angle), negation(is_finite(size))), on_axis,
      select(both(is_zero(size), negation(is_finite(angle))), absolute(size), size * compute(Op::Sin, angle)));
}

/// `magnitude` with the sign of `model`, or as it is if that is NaN.
Expr with_sign_of(const Expr& magnitude, const Expr& model) {
  return select(is_nan(model), magnitude, compute(Op::CopySign, magnitude, model));
}

Expr is_far(const Value& z) { return either(is_infinite(z.real()), is_infinite(z.imag())); }

Value multiply(Builder& builder, const Value& left, const Value& right) {
  const Value a = builder.share(left), b = builder.share(right);
  return complex_number(a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real());
}

/// Smith's method, which divides through by the divisor's larger part so that nothing overflows needlessly.
Value divide(Builder& builder, const Value& left, const Value& right) {
  const Value a = builder.share(left), b = builder.share(right);
  builder.check_division(negation(truth(builder, b)), "complex division by zero");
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
                      complex_number(a, with_sign_of(like(a, 0), b)), general);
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

/// `Op::Acos`, `Op::Acosh` or `Op::Asinh`.
Value inverse_with_limits(Builder& builder, Op op, const Value& z) {
  const Expr &x = z.real(), &y = z.imag();
  const Expr infinity = infinity_like(x);
  Value near =
      op == Op::Asinh ? over_i(inverse_by_roots(builder, Op::Asin, times_i(z))) : inverse_by_roots(builder, op, z);
  Value far = complex_number(infinity, phase(z));
  if (op == Op::Acos) {
    near.parts[0] = select(is_zero(x), like(x, std::numbers::pi / 2), near.real());
    far = complex_number(compute(Op::Atan2, absolute(y), x), with_sign_of(infinity, -y));
  } else if (op == Op::Asinh) {
    near.parts[1] = select(is_zero(y), y, near.imag());
    far = complex_number(with_sign_of(infinity, x), compute(Op::Atan2, y, absolute(x)));
  }
  return select_value(builder, is_far(z), far, near);
}

Value exponential(Builder& builder, Op op, const Expr& x, const Expr& angle) {
  // Only an infinite x makes the angle irrelevant, and not one that merely overflows or underflows.
  const Expr is_lost = both(is_finite(x), negation(is_finite(angle)));
  return from_polar(builder, select(is_lost, like(x, std::numeric_limits<double>::quiet_NaN()), compute(op, x)), angle);
}

Value inverse_hyperbolic_tangent(Builder& builder, const Value& z) {
  const Expr x = builder.share(absolute(z.real())), one = like(x, 1);
  const Expr& y = z.imag();
  const Expr real = compute(Op::Log1p, like(x, 4) * x / ((one - x) * (one - x) + y * y)) * like(x, 0.25);
  const Expr imag = compute(Op::Atan2, y + y, (one - x) * (one + x) - y * y) * like(x, 0.5);
  const Expr far = builder.share(is_far(z));
  return complex_number(
      with_sign_of(select(either(far, is_zero(x)), like(x, 0), real), z.real()),
      select(both(far, negation(is_nan(y))), compute(Op::CopySign, like(x, std::numbers::pi / 2), y), imag));
}

}  // namespace

Expr modulus(const Value& z) { return compute(Op::Hypot, z.real(), z.imag()); }
Expr phase(const Value& z) { return compute(Op::Atan2, z.imag(), z.real()); }

Value from_polar(Builder& builder, const Expr& radius, const Expr& angle) {
  const Expr r = builder.share(radius), phi = builder.share(angle);
  return complex_number(times_cosine(builder, r, phi), times_sine(builder, r, phi));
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
  using enum Op;
  constexpr std::array kOps = {Sqrt, Exp,  Exp2, Log,  Log2, Log10, Sin,   Cos,   Tan,
                               Asin, Acos, Atan, Sinh, Cosh, Tanh,  Asinh, Acosh, Atanh};
  return std::ranges::find(kOps, op) != kOps.end();
}

Value complex_function(Builder& builder, Op op, const Value& argument) {
  const Value z = builder.share(argument);
  const Expr &x = z.real(), &y = z.imag();
  const auto rotated = [&](Op hyperbolic) { return over_i(complex_function(builder, hyperbolic, times_i(z))); };
  switch (op) {
    case Op::Sqrt: return square_root(builder, z);
    case Op::Exp: return exponential(builder, op, x, y);
    case Op::Exp2: return exponential(builder, op, x, builder.share(y * like(y, std::numbers::ln2)));
    case Op::Log: return complex_number(compute(Op::Log, modulus(z)), phase(z));
    case Op::Log2: return scaled(complex_function(builder, Op::Log, z), std::numbers::log2e);
    case Op::Log10: return scaled(complex_function(builder, Op::Log, z), std::numbers::log10e);
    case Op::Sinh:
    case Op::Cosh: {
      const Expr real = times_cosine(builder, compute(op, x), y);
      return complex_number(real, times_sine(builder, compute(op == Op::Sinh ? Op::Cosh : Op::Sinh, x), y));
    }
    case Op::Tanh: return hyperbolic_tangent(builder, z);
    case Op::Atanh: return inverse_hyperbolic_tangent(builder, z);
    case Op::Sin: return rotated(Op::Sinh);
    case Op::Cos: return complex_function(builder, Op::Cosh, times_i(z));
    case Op::Tan: return rotated(Op::Tanh);
    case Op::Atan: return rotated(Op::Atanh);
    case Op::Asin: return rotated(Op::Asinh);
    default: return inverse_with_limits(builder, op, z);
  }
}

}  // namespace lanewise::frontend
