#include "runtime/numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "ir/expr.h"

namespace lanewise::runtime {
namespace {

double real_of(uint64_t word, Scalar type) {
  if (type == Scalar::Float16) return std::bit_cast<_Float16>(static_cast<uint16_t>(word));
  return type == Scalar::Float32 ? std::bit_cast<float>(static_cast<uint32_t>(word)) : std::bit_cast<double>(word);
}

/// Through the IR's constants, which know how each type wraps and rounds.
uint64_t convert_word(uint64_t word, Scalar from, Scalar to) {
  ir::Expr value;
  if (!is_float(from)) {
    const ir::Wide whole = is_signed(from) ? ir::Wide{static_cast<int64_t>(word)} : ir::Wide{word};
    value = to == Scalar::Bool ? ir::boolean(whole != 0) : ir::constant(to, whole);
  } else if (const double real = real_of(word, from); is_float(to)) {
    value = ir::real_constant(to, real);
  } else if (to == Scalar::Bool) {
    value = ir::boolean(real != 0);
  } else {
    const ir::Interval range = ir::Interval::of(to);
    const auto whole = static_cast<ir::Wide>(std::isnan(real) ? 0 : std::clamp(real, -0x1p64, 0x1p64));
    value = ir::constant(to, std::clamp(whole, range.low, range.high));
  }
  if (!is_float(to)) return static_cast<uint64_t>(value->range.low);
  if (to == Scalar::Float16) return std::bit_cast<uint16_t>(static_cast<_Float16>(value->real));
  return (to == Scalar::Float32 ? Number::of(static_cast<float>(value->real)) : Number::of(value->real)).words[0];
}

int kind_of(Scalar type) { return is_complex(type) ? 3 : is_float(type) ? 2 : is_integer(type) ? 1 : 0; }

}  // namespace

std::optional<int> conversion_cost(Scalar from, Scalar to) {
  if (from == to) return 0;
  if (is_complex(from) && !is_complex(to)) return std::nullopt;
  const int kinds = kind_of(to) - kind_of(from);
  const bool narrows = size_of(part_of(to)) < size_of(part_of(from)) || (is_signed(from) && is_unsigned(to));
  // Losing the fraction is worst, then losing bits, then changing kind.
  return 1 + (kinds < 0 ? 10'000 : 0) + (narrows ? 100 : 0) + 2 * std::abs(kinds);
}

Number convert(const Number& number, Scalar to) {
  Number result{to, {convert_word(number.words[0], part_of(number.type), part_of(to))}};
  if (is_complex(number.type)) result.words[1] = convert_word(number.words[1], part_of(number.type), part_of(to));
  return result;
}

}  // namespace lanewise::runtime
