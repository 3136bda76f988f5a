#include "frontend/python/encodings/narrow_floats.h"

#include <bit>
#include <cmath>

namespace lanewise::frontend {
namespace {

using enum Scalar;
using ir::NarrowFloat;

constexpr int kSingleFraction = 23;
constexpr uint32_t kSingleSign = 0x8000'0000, kSingleInfinity = 0x7f80'0000, kNarrowNan = 0x7fff'0000;
constexpr uint32_t kLeastPowerOfTwo = 0x0040'0000, kGreatestPowerOfTwo = 0x7f00'0000;  // 2^-127 and 2^127.

struct Float8 {
  int fraction_bits, bias;
  float largest;
  bool has_infinity;

  static Float8 of(NarrowFloat format) {
    return format == NarrowFloat::E4M3 ? Float8{3, 7, 448, false} : Float8{2, 15, 57344, true};
  }
  int dropped_bits() const { return kSingleFraction - fraction_bits; }
  double least_normal() const { return std::ldexp(1, 1 - bias); }
  /// The distance between subnormal numbers.
  double step() const { return std::ldexp(1, 1 - bias - fraction_bits); }
  /// What a normal number's code lacks of the upper bits of its float32.
  uint32_t rebias() const { return (127 - bias) << fraction_bits; }
};

Expr word(uint32_t value) { return ir::constant(UInt32, value); }
Expr shifted_up(const Expr& bits, int count) { return compute(Op::Shl, bits, word(count)); }
Expr shifted_down(const Expr& bits, int count) { return compute(Op::Shr, bits, word(count)); }
Expr bits_of_single(const Expr& single) { return ir::bitcast(single, UInt32); }
Expr without_sign(const Expr& bits) { return bits & word(~kSingleSign); }
/// By the bits, so that it also holds under `fastmath`.
Expr are_nan(const Expr& bits) { return gt(without_sign(bits), word(kSingleInfinity)); }
Value narrow_value(const Expr& bits, NarrowFloat format) {
  return {encoded_type(format), {ir::bitcast(bits, Float32)}};
}

/// Ties go to the even neighbour. A carry runs into the exponent, as it should.
Expr nearest_without(const Expr& bits, int dropped) {
  const uint32_t mask = (1U << dropped) - 1;
  return (bits + word(mask >> 1) + (shifted_down(bits, dropped) & word(1))) & word(~mask);
}

/// The bits of a float32 that every narrower format rounds as it would round `value`. What a float32 cannot hold is cut
/// off, and the last bit set to show that ("rounding to odd"), since rounding twice to the nearest may go wrong.
Expr sticky_single(Builder& builder, Expr value) {
  const auto is_within = [&](int bits) {
    return value->range.low >= -(ir::Wide{1} << bits) && value->range.high <= ir::Wide{1} << bits;
  };
  if (is_float(value->type) ? value->type != Float64 : is_within(24))
    return builder.share(bits_of_single(ir::convert(value, Float32)));
  value = builder.share(value);
  if (!is_float(value->type) && !is_within(53)) {
    const Expr low = value & like(value, 0x7ff);
    const Expr odd = (value - low) | select(is_zero(low), low, like(value, 0x800));
    const Expr is_large = ge(absolute(ir::convert(value, Float64)), ir::real_constant(Float64, 0x1p53));
    value = select(is_large, odd, value);
  }
  const Expr wide = builder.share(ir::convert(value, Float64)), single = builder.share(ir::convert(wide, Float32));
  const Expr kept = absolute(ir::convert(single, Float64)), grew = gt(kept, absolute(wide));
  const Expr is_inexact = grew | lt(kept, absolute(wide));
  return builder.share((bits_of_single(single) - ir::convert(grew, UInt32)) | ir::convert(is_inexact, UInt32));
}

}  // namespace

Value narrowed(Builder& builder, const Expr& value, NarrowFloat format) {
  if (format == NarrowFloat::BFloat16) return to_bfloat16(builder, value, Rounding::Nearest);
  if (format == NarrowFloat::E8M0) return to_power_of_two(builder, value, ir::boolean(true), ir::boolean(true));
  return to_float8(builder, value, format, ir::boolean(true));
}

Value to_bfloat16(Builder& builder, const Expr& value, Rounding rounding) {
  const Expr bits = sticky_single(builder, value);
  const Expr moves_out = rounding == Rounding::Up     ? lt(bits, word(kSingleSign))
                         : rounding == Rounding::Down ? ge(bits, word(kSingleSign))
                                                      : ir::boolean(false);
  const Expr rounded = rounding == Rounding::Nearest
                           ? nearest_without(bits, 16)
                           : (bits + select(moves_out, word(0xffff), word(0))) & word(0xffff'0000);
  return narrow_value(select(are_nan(bits), word(kNarrowNan), rounded), NarrowFloat::BFloat16);
}

Value to_float8(Builder& builder, const Expr& value, NarrowFloat format, const Expr& saturates) {
  const Float8 type = Float8::of(format);
  const Expr bits = sticky_single(builder, value), size = builder.share(ir::bitcast(without_sign(bits), Float32));
  const Expr subnormal = compute(Op::Rint, size * like(size, 1 / type.step())) * like(size, type.step());
  const Expr rounded = builder.share(select(lt(size, like(size, type.least_normal())), bits_of_single(subnormal),
                                            nearest_without(without_sign(bits), type.dropped_bits())));
  const Expr largest = word(std::bit_cast<uint32_t>(type.largest));
  const Expr beyond = select(saturates, largest, word(type.has_infinity ? kSingleInfinity : kNarrowNan));
  const Expr with_sign = select(gt(rounded, largest), beyond, rounded) | (bits & word(kSingleSign));
  return narrow_value(select(are_nan(bits), word(kNarrowNan), with_sign), format);
}

Value to_power_of_two(Builder& builder, const Expr& value, const Expr& rounds_up, const Expr& saturates) {
  const Expr size = builder.share(without_sign(sticky_single(builder, value)));
  const Expr carry =
      select(both(rounds_up, gt(size, word(kLeastPowerOfTwo))), word((1U << kSingleFraction) - 1), word(0));
  const Expr power = builder.share(compute(Op::Max, (size + carry) & word(kSingleInfinity), word(kLeastPowerOfTwo)));
  const Expr beyond = select(saturates, word(kGreatestPowerOfTwo), word(kNarrowNan));
  return narrow_value(select(are_nan(size), word(kNarrowNan), select(eq(power, word(kSingleInfinity)), beyond, power)),
                      NarrowFloat::E8M0);
}

// The product is exact in a float64. The sum's error is found by Knuth's two-sum, and makes the sum odd.
Value fused_bfloat16(Builder& builder, const Expr& a, const Expr& b, const Expr& c) {
  const Expr product = builder.share(ir::convert(a, Float64) * ir::convert(b, Float64));
  const Expr addend = builder.share(ir::convert(c, Float64)), sum = builder.share(product + addend);
  const Expr taken = builder.share(sum - product), error = builder.share((product - (sum - taken)) + (addend - taken));
  const Expr is_inexact = gt(absolute(error), like(error, 0));
  const Expr grew = is_inexact & ne(is_negative(error), is_negative(sum));
  const Expr odd = (ir::bitcast(sum, UInt64) - ir::convert(grew, UInt64)) | ir::convert(is_inexact, UInt64);
  return to_bfloat16(builder, ir::bitcast(odd, Float64), Rounding::Nearest);
}

Expr narrow_bits(Builder& builder, const Value& narrow) {
  const NarrowFloat format = *format_of<NarrowFloat>(narrow.type);
  if (format == NarrowFloat::BFloat16) return ir::convert(shifted_down(bits_of_single(narrow.real()), 16), UInt16);
  if (format == NarrowFloat::E8M0)
    return ir::convert(shifted_down(bits_of_single(narrow.real()), kSingleFraction), UInt8);
  const Float8 type = Float8::of(format);
  const Expr bits = builder.share(bits_of_single(narrow.real())), size = ir::bitcast(without_sign(bits), Float32);
  const Expr finite =
      select(lt(size, like(size, type.least_normal())), ir::convert(size * like(size, 1 / type.step()), UInt32),
             shifted_down(without_sign(bits), type.dropped_bits()) - word(type.rebias()));
  const Expr code =
      select(are_nan(bits), word(0x7f), select(eq(without_sign(bits), word(kSingleInfinity)), word(0x7c), finite));
  return ir::convert(code | shifted_down(bits & word(kSingleSign), 24), UInt8);
}

Value narrow_from_bits(Builder& builder, const Expr& bits, NarrowFloat format) {
  if (format == NarrowFloat::BFloat16) return narrow_value(shifted_up(ir::convert(bits, UInt32), 16), format);
  const Expr byte = builder.share(ir::convert(bits, UInt32));
  if (format == NarrowFloat::E8M0) {
    const Expr power = compute(Op::Max, shifted_up(byte, kSingleFraction), word(kLeastPowerOfTwo));
    return narrow_value(select(eq(byte, word(0xff)), word(kNarrowNan), power), format);
  }
  const Float8 type = Float8::of(format);
  const Expr code = builder.share(byte & word(0x7f));
  const Expr subnormal = ir::convert(ir::convert(code, Int32), Float32) * ir::real_constant(Float32, type.step());
  Expr size = select(lt(code, word(1U << type.fraction_bits)), bits_of_single(subnormal),
                     shifted_up(code + word(type.rebias()), type.dropped_bits()));
  if (type.has_infinity) size = select(eq(code, word(0x7c)), word(kSingleInfinity), size);
  size = select(gt(code, word(type.has_infinity ? 0x7c : 0x7e)), word(kNarrowNan), size);
  return narrow_value(size | shifted_up(byte & word(0x80), 24), format);
}

Expr saturated(const Expr& value, Scalar type) {
  if (size_of(type) > 1) return ir::convert(value, type);
  const ir::Interval range = ir::Interval::of(type);
  const Expr raised = compute(Op::Max, ir::convert(value, Int32), ir::constant(Int32, range.low));
  return ir::convert(compute(Op::Min, raised, ir::constant(Int32, range.high)), type);
}

bool is_bfloat16(const ValueType& type) { return format_of<NarrowFloat>(type) == NarrowFloat::BFloat16; }

bool stays_bfloat16(const ValueType& a, const ValueType& b) {
  const auto fits = [](const ValueType& type) {
    return is_bfloat16(type) || (type.is<Scalar>() && size_of(*type.as<Scalar>()) == 1);
  };
  return (is_bfloat16(a) && fits(b)) || (is_bfloat16(b) && fits(a));
}

}  // namespace lanewise::frontend
