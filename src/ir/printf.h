// C's `printf` as a `Print` whose site is named `kPrintfSite`.
//
// Its operands are uint64s. They spell the format and then each argument: a `PrintfItem`, and the words that it says.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::ir {

struct Site;

inline constexpr std::string_view kPrintfSite = "printf";
inline constexpr int kPrintfTextWords = 64;

enum class PrintfItem : uint8_t {
  Number,   ///< One word: an integer, a pointer or the bits of a double.
  Literal,  ///< No word. The text is the site's piece that follows.
  Text,     ///< Its address, then `kPrintfTextWords` of characters, the first in the lowest byte.
};

/// One `%` of a format, with the text before it. The last has only text.
struct Conversion {
  std::string before;
  std::string options = {};  ///< Flags, width and precision.
  std::string length = {};
  char kind = 0;

  bool takes_integer() const { return std::string_view("diouxX").find(kind) != std::string_view::npos; }
  /// Of 64 bits. Any other is passed as an `int`.
  bool takes_long() const { return takes_integer() && !length.empty() && length != "h" && length != "hh"; }
};

std::vector<Conversion> parse_format(std::string_view format);

/// `values` are the operands, in decimal.
std::string printf_text(const Site& site, std::span<const std::string> values);

}  // namespace lanewise::ir
