// Small helpers for building strings.
#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace lanewise {

namespace detail {
inline void append(std::string& text, std::string_view piece) { text += piece; }
inline void append(std::string& text, char piece) { text += piece; }
void append(std::string& text, std::integral auto piece) { text += std::to_string(piece); }
}  // namespace detail

/// Concatenates strings, characters and integers.
std::string cat(const auto&... pieces) {
  std::string text;
  (detail::append(text, pieces), ...);
  return text;
}

/// `show(item)` for each item, with `separator` between them.
std::string join(const auto& items, std::string_view separator, auto show) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text += before;
    detail::append(text, show(item));
    before = separator;
  }
  return text;
}

std::string join(const auto& items, std::string_view separator) {
  return join(items, separator, [](const auto& item) -> const auto& { return item; });
}

}  // namespace lanewise
