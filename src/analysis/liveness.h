#pragma once

#include <unordered_map>

#include "analysis/variable_set.h"
#include "ir/module.h"

namespace lanewise::analysis {

/// The variables whose values a thread may still read, at each point of a function. Refers to the function's
/// statements.
class Liveness {
 public:
  explicit Liveness(const ir::Function& function);

  const VariableSet& at_entry() const { return entry_; }
  const VariableSet& before(const ir::Statement& statement) const { return points_.at(&statement).before; }
  const VariableSet& after(const ir::Statement& statement) const { return points_.at(&statement).after; }
  /// Where an iteration of `loop` ends.
  const VariableSet& at_latch(const ir::Statement& loop) const { return points_.at(&loop).latch; }

 private:
  struct Points {
    VariableSet before, after, latch;
  };
  class Walker;

  VariableSet entry_;
  std::unordered_map<const ir::Statement*, Points> points_;
};

}  // namespace lanewise::analysis
