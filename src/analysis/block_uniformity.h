// Which values every thread of a block has, also the threads that only come along to barriers.
#pragma once

#include <vector>

#include "analysis/usage.h"
#include "ir/module.h"

namespace lanewise::analysis {

/// Who is active at a place in the kernel.
enum class Presence : uint8_t {
  All,
  Survivors,  ///< All but threads that have ended.
  Some,
};

/// Starts by taking every variable of the kernel to be uniform, and learns better.
class BlockUniformity {
 public:
  explicit BlockUniformity(const ir::Module& module);

  bool is_uniform(ir::VariableId variable) const { return variable < is_uniform_.size() && is_uniform_[variable]; }
  /// Whether `value` is the same in all threads, and safe to evaluate in those that are not active.
  bool is_uniform(const ir::Expr& value, Presence presence) const;

  /// Takes note of what a statement that nests no others assigns. Says whether that was news.
  bool learn(const ir::Statement& statement, Presence presence);
  bool mark_varying(ir::VariableId variable);

 private:
  bool is_uniform(const ir::Statement& statement, Presence presence) const;
  bool holds_uniform_data(const ir::Expr& pointer) const;

  const ir::Module& module_;
  const Usage usage_;
  const PointsTo points_to_;
  std::vector<bool> is_uniform_;
  std::vector<bool> is_pure_;  ///< For each function, whether its results follow from its arguments alone.
};

}  // namespace lanewise::analysis
