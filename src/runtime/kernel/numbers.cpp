#include "runtime/kernel/numbers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <string>

#include "ir/expr.h"
#include "lanewise/error.h"
#include "support/float_mode.h"
#include "support/text.h"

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

/// The real number in `word` as text if it does not fit, and else nothing.
std::string misfit(uint64_t word, Scalar from, Scalar to) {
  if (to == Scalar::Bool) return {};
  const ir::Wide whole = is_signed(from) ? ir::Wide{static_cast<int64_t>(word)} : ir::Wide{word};
  const double real = is_float(from) ? real_of(word, from) : static_cast<double>(whole);
  const bool is_whole = std::abs(real) <= 0x1p64 && real == std::trunc(real);
  const bool fits =
      is_float(to) ? !std::isfinite(real) || std::isfinite(ir::real_constant(to, real)->real)
                   : is_whole && ir::Interval::of(to).contains(is_float(from) ? static_cast<ir::Wide>(real) : whole);
  if (fits) return {};
  if (!is_float(from)) return is_signed(from) ? cat(static_cast<int64_t>(word)) : cat(word);
  std::array<char, 32> digits = {};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), real).ptr};
}

}  // namespace

Number convert(const Number& number, Scalar to) {
  const StandardFloatMode float_mode;
  Number result{to, {convert_word(number.words[0], part_of(number.type), part_of(to))}};
  if (is_complex(number.type)) result.words[1] = convert_word(number.words[1], part_of(number.type), part_of(to));
  return result;
}

Number convert_argument(const Number& number, Scalar to) {
  if (number.type == to) return number;
  const StandardFloatMode float_mode;
  for (size_t part = 0; part < (is_complex(number.type) ? 2 : 1); ++part) {
    if (const std::string text = misfit(number.words[part], part_of(number.type), part_of(to)); !text.empty()) {
      throw Error(cat(text, " does not fit in ", name_of(to),
                      "\nhelp: declare another type, or convert the number yourself if the loss is meant"));
    }
  }
  return convert(number, to);
}

}  // namespace lanewise::runtime
