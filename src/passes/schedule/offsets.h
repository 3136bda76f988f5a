// What the passes that bring neighbouring accesses together ask about offsets.
#pragma once

#include <algorithm>
#include <deque>
#include <map>

#include "analysis/interleaving.h"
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

/// What the variables of one block hold, while that is plain arithmetic: `i = 3 * j; p[i + 1]` loads `p[3 * j + 1]`.
class KnownOffsets {
 public:
  ir::Expr resolved(const ir::Expr& value) const {
    return rewrite_nodes(value, [&](const ir::Expr& node) {
      const auto found = node->op == ir::Op::Variable ? formulas_.find(node->id) : formulas_.end();
      return found != formulas_.end() ? found->second : node;
    });
  }

  void go_past(const ir::Statement& statement) {
    const auto* assign = statement.as<ir::Assign>();
    const ir::Expr value = assign != nullptr ? resolved(assign->value) : nullptr;
    if (formulas_.size() >= kMostFormulas) formulas_.erase(formulas_.begin());
    const std::span<const ir::Statement> statements(&statement, 1);
    for_each_statement(statements, [&](const ir::Statement& nested) {
      for_each_target(nested, [&](ir::VariableId id) {
        std::erase_if(formulas_, [&](const auto& known) { return known.first == id || reads(known.second, id); });
      });
    });
    if (value && is_sum(value) && !reads(value, assign->target)) formulas_[assign->target] = value;
  }

  static bool reads(const ir::Expr& value, ir::VariableId id) {
    return any_node(value, [&](const ir::Expr& node) { return node->op == ir::Op::Variable && node->id == id; });
  }

 private:
  static constexpr size_t kMostFormulas = 32;
  static constexpr int kMostNodes = 16;

  static bool is_sum(const ir::Expr& value) {
    int nodes = 0;
    return !any_node(value, [&](const ir::Expr& node) {
      const bool is_linear =
          node->op == ir::Op::Add || node->op == ir::Op::Sub || node->op == ir::Op::Mul || node->op == ir::Op::Convert;
      return ++nodes > kMostNodes || !is_integer(node->type) || !(is_linear || node->operands.empty());
    });
  }

  std::map<ir::VariableId, ir::Expr> formulas_;
};

}  // namespace lanewise::passes
