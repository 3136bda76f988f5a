#include "frontend/python/promotion.h"

#include <algorithm>
#include <array>

namespace lanewise::frontend {
namespace {

using enum Scalar;
using syntax::Operator;

std::vector<Overload> integers_and(std::initializer_list<Overload> others) {
  std::vector<Overload> overloads = {{Int64, Int64}, {Int64, UInt64}, {UInt64, Int64}, {UInt64, UInt64}};
  overloads.insert(overloads.end(), others);
  return overloads;
}

std::optional<Overload> arithmetic_types(Operator op, Scalar left, Scalar right) {
  static const auto kReal = integers_and({{Float32, Float32}, {Float64, Float64}});
  static const auto kAll = integers_and(
      {{Float32, Float32}, {Float64, Float64}, {Complex64, Complex64}, {Complex128, Complex128}, {Float16, Float16}});
  const bool real_only = op == Operator::FloorDivide || op == Operator::Modulo;
  std::optional<Overload> types = resolve(std::array{left, right}, real_only ? kReal : kAll);
  if (!types || !is_integer(types->front())) return types;
  const Scalar common = op == Operator::Divide ? Float64 : (*types)[0] == (*types)[1] ? (*types)[0] : Int64;
  return Overload{common, common};
}

std::optional<Overload> power_types(Scalar base, Scalar exponent) {
  if (base == Float16) base = Float32;
  if (is_float(base) && is_integral(exponent)) return Overload{base, widened(exponent)};
  return arithmetic_types(Operator::Power, base, exponent == Float16 ? Float32 : exponent);
}

std::optional<Overload> comparison_types(Operator op, Scalar left, Scalar right) {
  if (is_complex(left) || is_complex(right)) {
    if (op != Operator::Equal && op != Operator::NotEqual) return std::nullopt;
  }
  // Every other common type holds both operands exactly, so which of them numba picks cannot be seen.
  const Scalar common = promote(left, right);
  return Overload{common, common};
}

}  // namespace

std::optional<Overload> resolve(std::span<const Scalar> arguments, std::span<const Overload> overloads) {
  const Overload* best = ir::nearest(overloads, [&](const Overload& overload) {
    ir::Cost cost;
    const auto converts = [&](Scalar from, Scalar to) { return cost.add(from, to); };
    return std::ranges::equal(arguments, overload, converts) ? std::optional(cost) : std::nullopt;
  });
  return best ? std::optional(*best) : std::nullopt;
}

std::optional<Overload> operand_types(Operator op, Scalar left, Scalar right) {
  const bool integers = is_integral(left) && is_integral(right);
  switch (op) {
    case Operator::Add:
    case Operator::Subtract:
    case Operator::Multiply:
    case Operator::Divide:
    case Operator::FloorDivide:
    case Operator::Modulo: return arithmetic_types(op, left, right);
    case Operator::Power: return power_types(left, right);
    case Operator::ShiftLeft:
    case Operator::ShiftRight: return integers ? std::optional(Overload(2, widened(left))) : std::nullopt;
    case Operator::BitAnd:
    case Operator::BitOr:
    case Operator::BitXor:
      if (left == Bool && right == Bool) return Overload{Bool, Bool};
      return integers ? arithmetic_types(op, left, right) : std::nullopt;
    case Operator::MatrixMultiply: return std::nullopt;
    default: return comparison_types(op, left, right);
  }
}

Scalar library_type(std::span<const Scalar> arguments) {
  if (std::all_of(arguments.begin(), arguments.end(), is_integral)) return Float64;
  const auto fits = [](Scalar type) { return ir::is_safe(type, Float32); };
  return std::all_of(arguments.begin(), arguments.end(), fits) ? Float32 : Float64;
}

}  // namespace lanewise::frontend
