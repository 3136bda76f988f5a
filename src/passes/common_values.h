// Which values every thread of a block has, also the threads that only come along to barriers.
#pragma once

#include <vector>

#include "ir/module.h"
#include "passes/usage.h"

namespace lanewise::passes {

/// Who is active at a place in the kernel.
enum class Presence : uint8_t {
  All,
  Survivors,  ///< All but threads that have ended.
  Some,
};

/// Starts by taking every variable of the kernel to be common, and learns better.
class CommonValues {
 public:
  explicit CommonValues(const ir::Module& module);

  bool is_common(ir::VariableId variable) const { return variable < is_common_.size() && is_common_[variable]; }
  /// Whether `value` is the same in all threads, and safe to evaluate in those that are not active.
  bool is_common(const ir::Expr& value, Presence presence) const;

  /// Takes note of what a statement that nests no others assigns. Says whether that was news.
  bool learn(const ir::Statement& statement, Presence presence);
  bool mark_varying(ir::VariableId variable);

 private:
  bool is_common(const ir::Statement& statement, Presence presence) const;
  bool holds_common_data(const ir::Expr& pointer) const;

  const ir::Module& module_;
  const Usage usage_;
  const PointsTo points_to_;
  std::vector<bool> is_common_;
  std::vector<bool> is_pure_;  ///< For each function, whether its results follow from its arguments alone.
};

}  // namespace lanewise::passes
