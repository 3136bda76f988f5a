// What a kernel's `print` and `raise` say.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>

#include "ir/module.h"
#include "ir/printf.h"
#include "support/text.h"

namespace lanewise::ir {

/// One operand of a `Print`, given its bits.
inline std::string printed_value(Scalar type, uint64_t word) {
  if (type == Scalar::Bool) return word != 0 ? "True" : "False";
  if (type == Scalar::Int64) return std::to_string(static_cast<int64_t>(word));
  if (type == Scalar::UInt64) return std::to_string(word);
  const auto value = std::bit_cast<double>(word);
  return std::isnan(value) ? "nan" : std::to_string(value);
}

/// What one thread's `print` at `site` writes.
inline std::string printed_text(const Site& site, std::span<const std::string> values) {
  if (site.name == kPrintfSite) return printf_text(site, values);
  std::string text;
  for (size_t i = 0; i < site.pieces.size(); ++i) text += cat(site.pieces[i], i < values.size() ? values[i] : "");
  return text;
}

/// The exception that is raised at `site`, as Python would show it.
inline std::string exception_text(const Site& site) {
  return site.pieces.empty() ? site.name : cat(site.name, ": ", site.pieces.front());
}

}  // namespace lanewise::ir
