// What the passes that bring neighbouring accesses together ask about offsets.
#pragma once

#include <algorithm>
#include <deque>

#include "analysis/interleaving.h"
#include "analysis/known_offsets.h"
#include "ir/assumptions.h"
#include "ir/blocks.h"

namespace lanewise::passes {

/// Tells the kernel's accesses that are gathers or scatters whichever way its gangs lie. It analyses the kernel when it
/// is first asked, so the kernel must not change while this is in use.
class LanesApart {
 public:
  LanesApart(const ir::Module& module, const ir::Assumptions& assumptions)
      : module_(module), block_(assumptions.block) {}

  bool operator()(const ir::Access& access) {
    if (module_.buffers[access.buffer_id()].space == Space::Local) return false;
    bool is_apart = false;
    for (const analysis::Divergence& gang : gangs()) {
      const analysis::Spread spread = spread_of(access, gang);
      if (spread == analysis::Spread::Close) return false;
      is_apart |= spread == analysis::Spread::Apart;
    }
    return is_apart;
  }

  bool is_uniform(const ir::Expr& value) {
    return std::ranges::all_of(gangs(), [&](const auto& gang) { return gang.shape(value).is_uniform(); });
  }

 private:
  const std::deque<analysis::Divergence>& gangs() {
    const size_t axes = block_ && block_->y > 1 ? 2 : 1;
    for (auto axis = static_cast<int32_t>(gangs_.size()); gangs_.size() < axes; ++axis)
      gangs_.emplace_back(module_, 0, analysis::GangLayout{analysis::GangLayout::Kind::Fused, 8, axis}, block_);
    return gangs_;
  }

  const ir::Module& module_;
  std::optional<Dim3> block_;
  std::deque<analysis::Divergence> gangs_;
};

}  // namespace lanewise::passes
