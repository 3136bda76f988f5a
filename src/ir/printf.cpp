#include "ir/printf.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include "ir/module.h"
#include "support/text.h"

namespace lanewise::ir {
namespace {

struct PrintfArgument {
  uint64_t word = 0;
  std::optional<std::string> text = {};
};

std::vector<PrintfArgument> printf_arguments(const Site& site, std::span<const std::string> values) {
  size_t next = 0;
  const auto take = [&] { return next < values.size() ? std::strtoull(values[next++].c_str(), nullptr, 10) : 0; };
  std::vector<PrintfArgument> arguments;
  while (next < values.size()) {
    const auto item = static_cast<PrintfItem>(take());
    if (item == PrintfItem::Literal) {
      arguments.push_back({1, site.pieces[next]});
      continue;
    }
    PrintfArgument& argument = arguments.emplace_back(PrintfArgument{take()});
    if (item != PrintfItem::Text) continue;
    std::string text;
    for (int index = 0; index < kPrintfTextWords; ++index) {
      const uint64_t word = take();
      text.append(reinterpret_cast<const char*>(&word), sizeof word);
    }
    if (argument.word != 0) argument.text = text.substr(0, text.find('\0'));
  }
  return arguments;
}

std::string formatted(const std::string& format, auto value) {
  std::string text(std::max(std::snprintf(nullptr, 0, format.c_str(), value), 0), '\0');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), value);
  return text;
}

std::string convert_argument(const std::string& start, const Conversion& conversion, const PrintfArgument& argument) {
  const char kind = conversion.kind;
  if (kind == 's') return formatted(start + kind, argument.text.value_or("(null)").c_str());
  if (kind == 'p') return formatted(start + kind, std::bit_cast<void*>(argument.word));
  if (kind == 'c') return formatted(start + kind, static_cast<int>(argument.word));
  if (!conversion.takes_integer()) return formatted(start + kind, std::bit_cast<double>(argument.word));
  if (!conversion.takes_long()) return formatted(cat(start, conversion.length, kind), static_cast<int>(argument.word));
  return formatted(cat(start, 'l', kind), argument.word);
}

}  // namespace

std::vector<Conversion> parse_format(std::string_view format) {
  const auto take_while = [&](std::string_view characters) {
    const std::string_view taken = format.substr(0, format.find_first_not_of(characters));
    format.remove_prefix(taken.size());
    return std::string(taken);
  };
  std::vector<Conversion> conversions(1);
  while (!format.empty()) {
    Conversion& last = conversions.back();
    const bool converts = format.starts_with('%') && !format.starts_with("%%");
    if (!converts) last.before += format.front();
    format.remove_prefix(format.starts_with("%%") ? 2 : 1);
    if (!converts) continue;
    const std::string options = take_while("-+ #0123456789.*");
    const std::string length = take_while("hlLjzt");
    if (format.empty() || std::string_view("diouxXcspfFeEgGaA").find(format.front()) == std::string_view::npos) {
      last.before += cat('%', options, length);
      continue;
    }
    last = {last.before, options, length, format.front()};
    format.remove_prefix(1);
    conversions.emplace_back();
  }
  return conversions;
}

std::string printf_text(const Site& site, std::span<const std::string> values) {
  const std::vector<PrintfArgument> arguments = printf_arguments(site, values);
  size_t next = 0;
  const auto take = [&] { return next < arguments.size() ? arguments[next++] : PrintfArgument(); };
  std::string text;
  for (const Conversion& conversion : parse_format(take().text.value_or(""))) {
    text += conversion.before;
    if (conversion.kind == 0) break;
    std::string start = "%";
    for (const char option : conversion.options) {
      const int given = option == '*' ? static_cast<int>(take().word) : 0;
      if (given < 0 && start.ends_with('.')) {
        start.pop_back();
      } else {
        start += option == '*' ? cat(given) : cat(option);
      }
    }
    text += convert_argument(start, conversion, take());
  }
  return text;
}

}  // namespace lanewise::ir
