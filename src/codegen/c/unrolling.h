#pragma once

#include <map>

#include "analysis/effects.h"
#include "ir/module.h"

namespace lanewise::c {

enum class Unrolling : uint8_t {
  /// A small local array is then left with constant indices alone, and can live in registers.
  Whole,
  /// A thread may wait in it for another of its warp. ptxas gives that one a turn only from a short loop.
  Never,
};

/// The loops of `function` that a GPU's compiler should not decide about.
std::map<const ir::Statement*, Unrolling> choose_unrolling(const ir::Module& module, const ir::Function& function,
                                                           const analysis::CallEffects& calls);

/// Whether a long loop with a constant end does nothing in one iteration, as in `if j != i`.
bool skips_one_of_many(const ir::For& loop);

}  // namespace lanewise::c
