#pragma once

#include <string>
#include <string_view>

#include "ir/source.h"

namespace lanewise::ir {

/// The span's first line, and under it marks and the label, each after a newline. Empty if `source` lacks the line.
std::string excerpt(const Span& span, const Source& source, std::string_view label, char mark = '^');

}  // namespace lanewise::ir
