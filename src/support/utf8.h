// Users' text is UTF-8, except that the names of their files may hold any bytes.
#pragma once

#include <string>
#include <string_view>

namespace lanewise {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;

/// Removes the character that starts `text`. A byte that starts none gives `kReplacementCharacter`.
char32_t take_character(std::string_view& text);

/// Stray bytes become `kReplacementCharacter`.
std::string valid_utf8(std::string_view text);
/// So do the characters that steer a terminal or an editor: controls other than tabs, and changes of direction.
std::string printable(std::string_view text);
/// The same, but newlines stay.
std::string printable_lines(std::string_view text);

/// The cells that a terminal gives it: none for an accent, two for an ideograph.
int display_width(char32_t character);

}  // namespace lanewise
