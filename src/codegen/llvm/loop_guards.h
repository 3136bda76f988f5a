// Tests that a loop can make once, before it starts, in place of some in each iteration.
#pragma once

#include <optional>
#include <unordered_map>

#include "codegen/llvm/context.h"
#include "codegen/llvm/running_extremes.h"

namespace lanewise::cpu {

struct HoistedGuards {
  /// If this is true, the loop ends soon enough to need no look at the cancellation flag, and
  Value* hold;
  /// each of these statements of its body can be replaced with one whose access needs no guard, and
  std::unordered_map<const ir::Statement*, ir::Statement> replacements;
  /// these have started.
  RunningExtremes extremes;
};

/// Guards the first and the last iteration of the accesses that move linearly with the counter of an innermost loop.
/// The counter must hold its start. Nothing if there is nothing to gain.
std::optional<HoistedGuards> hoist_guards(Context& context, const ir::Statement& loop, const Mask& active);

/// Whether `loop` could run for so long that it must look for cancellation.
bool may_run_long(const Context& context, const ir::Statement& loop);

}  // namespace lanewise::cpu
