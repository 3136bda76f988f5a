// numba's rules for the types of numbers.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "frontend/python/syntax.h"
#include "ir/conversions.h"

namespace lanewise::frontend {

using ir::promote;

/// The parameters of one version of a function.
using Overload = std::vector<Scalar>;

/// The overload that `arguments` reach most cheaply; of equals, the first.
std::optional<Overload> resolve(std::span<const Scalar> arguments, std::span<const Overload> overloads);

/// The types to which an arithmetic, bitwise or comparison operator converts its operands. Absent if it refuses them.
std::optional<Overload> operand_types(syntax::Operator op, Scalar left, Scalar right);

/// float32 or float64: what a function of the maths library computes in. Integers alone give float64.
Scalar library_type(std::span<const Scalar> arguments);

constexpr bool is_integral(Scalar type) { return type == Scalar::Bool || is_integer(type); }
constexpr Scalar complex_of(Scalar part) { return part == Scalar::Float64 ? Scalar::Complex128 : Scalar::Complex64; }
/// The 64-bit type in which arithmetic on an integer or bool happens.
constexpr Scalar widened(Scalar type) { return is_unsigned(type) ? Scalar::UInt64 : Scalar::Int64; }

}  // namespace lanewise::frontend
