#pragma once

#include <optional>

#include "passes/blocks.h"

namespace lanewise::passes {

/// Which of the `open` constructs, outermost first and each with its `statement`, a break, continue or return goes to.
/// Nothing for any other statement, and for one that leaves them all.
std::optional<size_t> target_of(const ir::Statement& jump, const auto& open) {
  const auto* exit = jump.as<ir::Return>();
  if (exit == nullptr && !jump.as<ir::Break>() && !jump.as<ir::Continue>()) return std::nullopt;
  uint32_t skipped = 0;
  for (size_t index = open.size(); index-- > 0;) {
    const ir::Statement& construct = *open[index].statement;
    if (exit != nullptr ? construct.as<ir::Scope>() && skipped++ == exit->outward : is_loop(construct)) return index;
  }
  return std::nullopt;
}

}  // namespace lanewise::passes
