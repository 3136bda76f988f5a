#pragma once

#include <optional>

#include "ir/blocks.h"

namespace lanewise::ir {

/// Which of the `open` constructs, outermost first and each with its `statement`, a break, continue or return goes to.
/// Nothing for any other statement, and for one that leaves them all.
std::optional<size_t> target_of(const Statement& jump, const auto& open) {
  const auto* exit = jump.as<Return>();
  if (exit == nullptr && !jump.as<Break>() && !jump.as<Continue>()) return std::nullopt;
  uint32_t skipped = 0;
  for (size_t index = open.size(); index-- > 0;) {
    const Statement& construct = *open[index].statement;
    if (exit != nullptr ? construct.as<Scope>() && skipped++ == exit->outward : is_loop(construct)) return index;
  }
  return std::nullopt;
}

}  // namespace lanewise::ir
