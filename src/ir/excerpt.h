#pragma once

#include <string>
#include <string_view>

#include "ir/source.h"

namespace lanewise::ir {

/// The span's first line, and under it marks and the label, each after a newline. Empty if `source` lacks the line.
std::string excerpt(const Span& span, const Source& source, std::string_view label, char mark = '^');

/// The column of a byte in a line of `source`, in characters from 1. 0 if `source` lacks the line.
int column_of(const Source& source, uint32_t line, size_t byte);
/// Empty if `source` lacks it.
std::string_view line_of(const Source& source, uint32_t line);

}  // namespace lanewise::ir
