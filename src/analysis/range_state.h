#pragma once

#include <optional>
#include <vector>

#include "analysis/real_ranges.h"
#include "ir/module.h"
#include "support/persistent_array.h"

namespace lanewise::analysis {

/// What is known about numbers at one point of a function, for the threads that get there.
class RangeState {
 public:
  /// Every integer is zero. Unless it `follows_reals`, nothing is ever known of a float.
  RangeState(const ir::Function& function, bool follows_reals);

  /// The range of `value`, given those of its operands and what is known about it as a whole.
  ir::Interval range_of(const ir::Expr& value) const;
  /// The same for a float, whose nodes carry no ranges.
  RealRange real_range_of(const ir::Expr& value) const;
  /// What a variable holds once `value` is assigned to it. That of a float is `packed`.
  ir::Interval assigned_range(const ir::Expr& value) const;
  ir::Interval variable(ir::VariableId id) const { return variables_[id]; }

  void assign(ir::VariableId id, ir::Interval range);
  /// Learns that `condition`, whose nodes have their ranges, has this outcome. False if it cannot.
  bool learn(const ir::Expr& condition, bool outcome);
  /// Keeps what also holds in `other`.
  void join(const RangeState& other);

 private:
  /// The range of an expression that reads no memory, until one of its variables is assigned.
  struct Fact {
    ir::Expr value;
    ir::Interval range;
  };

  bool learn_comparison(ir::Op op, const ir::Expr& a, const ir::Expr& b);
  bool restrict(const ir::Expr& value, ir::Interval range);
  void learn_of_reals(const ir::Node& comparison, bool outcome);
  void restrict_real(const ir::Expr& value, Reals range);
  void add_fact(const ir::Expr& value, ir::Interval range);

  bool follows_reals_;
  PersistentArray<ir::Interval> variables_;
  std::vector<Fact> facts_;
};

/// The state at a point that threads may reach, or nothing at one that none does.
using Flow = std::optional<RangeState>;

Flow given(Flow flow, const ir::Expr& condition, bool outcome);
void join(Flow& into, const Flow& other);

}  // namespace lanewise::analysis
