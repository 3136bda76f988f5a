// Where a statement of CUDA C++ lies in its text. The IR knows its expressions, but not its braces.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/source.h"

namespace lanewise::checker {

struct CppStatement {
  ir::Span span;
  char last;           ///< Its `;` or `}`.
  bool ends_its_line;  ///< Only a comment may follow it there.
  /// If it is the whole body of a branch or a loop, without braces: the line of that `if`, `else`, `for` and so on.
  uint32_t bare_body_of = 0;
  bool operator==(const CppStatement&) const = default;
};

/// The innermost statement around the start of `place`. A condition belongs to its branch or loop.
std::optional<CppStatement> cpp_statement_at(const ir::Source& source, ir::Span place);

}  // namespace lanewise::checker
