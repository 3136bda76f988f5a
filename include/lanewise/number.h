// C++ numbers as kernels and arrays see them.
#pragma once

#include <array>
#include <bit>
#include <complex>
#include <concepts>
#include <cstdint>

#include "lanewise/types.h"

namespace lanewise {

/// `bool`, an integer of up to 64 bits other than plain `char`, `float`, `double`, or a `std::complex` of those two.
template <class Value>
concept Numeric = (std::integral<Value> && sizeof(Value) <= 8 && !std::same_as<Value, char>) ||
                  std::same_as<Value, float> || std::same_as<Value, double> ||
                  std::same_as<Value, std::complex<float>> || std::same_as<Value, std::complex<double>>;

template <Numeric Value>
inline constexpr Scalar scalar_of = [] {
  using enum Scalar;
  if constexpr (std::same_as<Value, bool>) {
    return Bool;
  } else if constexpr (std::integral<Value>) {
    constexpr std::array kSigned = {Int8, Int16, Int32, Int64}, kUnsigned = {UInt8, UInt16, UInt32, UInt64};
    return (std::signed_integral<Value> ? kSigned : kUnsigned)[std::countr_zero(sizeof(Value))];
  } else if constexpr (std::floating_point<Value>) {
    return sizeof(Value) == 4 ? Float32 : Float64;
  } else {
    return sizeof(Value) == 8 ? Complex64 : Complex128;
  }
}();

/// A number of any type, as the words of `flatten`. Signed integers are extended.
struct Number {
  Scalar type;
  std::array<uint64_t, 2> words = {};

  template <Numeric Value>
  static Number of(Value value) {
    if constexpr (std::integral<Value>) {
      return {scalar_of<Value>, {static_cast<uint64_t>(value)}};
    } else if constexpr (std::same_as<Value, float>) {
      return {Scalar::Float32, {std::bit_cast<uint32_t>(value)}};
    } else if constexpr (std::same_as<Value, double>) {
      return {Scalar::Float64, {std::bit_cast<uint64_t>(value)}};
    } else {
      return {scalar_of<Value>, {of(value.real()).words[0], of(value.imag()).words[0]}};
    }
  }
};

}  // namespace lanewise
