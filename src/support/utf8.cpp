#include "support/utf8.h"

#include <array>
#include <bit>
#include <clocale>
#include <cwchar>

namespace lanewise {
namespace {

std::string replaced(std::string_view text, bool (*is_unwanted)(char32_t)) {
  std::string result;
  while (!text.empty()) {
    const std::string_view rest = text;
    const char32_t character = take_character(text);
    const bool is_kept = character != kReplacementCharacter && !is_unwanted(character);
    result += is_kept ? rest.substr(0, rest.size() - text.size()) : "\xEF\xBF\xBD";
  }
  return result;
}

bool steers(char32_t character) {
  const bool is_control = (character < ' ' && character != '\t') || (character >= 0x7F && character < 0xA0);
  // The separators of lines and paragraphs, the embeddings and overrides, and the isolates.
  return is_control || (character >= 0x2028 && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
}

}  // namespace

char32_t take_character(std::string_view& text) {
  constexpr std::array<char32_t, 5> kLeastOfLength = {0, 0, 0x80, 0x800, 0x10000};
  const std::string_view bytes = text;
  text.remove_prefix(1);
  const auto first = static_cast<unsigned char>(bytes[0]);
  const auto length = static_cast<size_t>(std::countl_one(first));
  if (length == 0) return first;
  if (length == 1 || length > 4 || length > bytes.size()) return kReplacementCharacter;
  char32_t character = first & (0x7FU >> length);
  for (const char byte : bytes.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return kReplacementCharacter;
    character = character << 6 | (byte & 0x3F);
  }
  const bool is_surrogate = character >> 11 == 0x1B;
  if (character < kLeastOfLength[length] || character > 0x10FFFF || is_surrogate) return kReplacementCharacter;
  text.remove_prefix(length - 1);
  return character;
}

std::string valid_utf8(std::string_view text) {
  return replaced(text, [](char32_t /*character*/) { return false; });
}

std::string printable(std::string_view text) { return replaced(text, steers); }

std::string printable_lines(std::string_view text) {
  return replaced(text, [](char32_t character) { return character != '\n' && steers(character); });
}

int display_width(char32_t character) {
  if (character < 0x80) return 1;
  static const locale_t kUnicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(kUnicode);
  const int width = wcwidth(static_cast<wchar_t>(character));
  uselocale(before);
  return width < 0 ? 1 : width;
}

}  // namespace lanewise
