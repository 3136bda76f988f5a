// bfloat16 and the 8-bit floats, with CUDA's conversions, in integer and float32 operations that every device has.
#pragma once

#include "frontend/python/encodings/encoded.h"

namespace lanewise::frontend {

enum class Rounding : uint8_t { Nearest, TowardsZero, Down, Up };

/// Any real number, rounded once. As in CUDA, an 8-bit float saturates, and E8M0 rounds the magnitude up.
Value narrowed(Builder& builder, const Expr& value, ir::NarrowFloat format);
Value to_bfloat16(Builder& builder, const Expr& value, Rounding rounding);
/// For E4M3 and E5M2. Unless it `saturates`, too large a value becomes infinite, or else NaN.
Value to_float8(Builder& builder, const Expr& value, ir::NarrowFloat format, const Expr& saturates);
Value to_power_of_two(Builder& builder, const Expr& value, const Expr& rounds_up, const Expr& saturates);

/// `a * b + c`, rounded once. The operands are the float32s of bfloat16s.
Value fused_bfloat16(Builder& builder, const Expr& a, const Expr& b, const Expr& c);

/// The uint16 or uint8 that memory holds, and the way back.
Expr narrow_bits(Builder& builder, const Value& narrow);
Value narrow_from_bits(Builder& builder, const Expr& bits, ir::NarrowFloat format);

/// A float as an integer: truncated, and saturated at every width, also at 8 bits.
Expr saturated(const Expr& value, Scalar type);

bool is_bfloat16(const ValueType& type);
/// Whether arithmetic on the two gives a bfloat16, and not a wider float.
bool stays_bfloat16(const ValueType& a, const ValueType& b);

}  // namespace lanewise::frontend
