// Which values and paths the threads of a gang, or of a whole block, have in common.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "analysis/gang_layout.h"
#include "analysis/liveness.h"
#include "analysis/shape.h"
#include "ir/module.h"

namespace lanewise::analysis {

/// How threads move through one branch, loop or scope.
struct Paths {
  /// Some threads may wait at its end, or at the other arm of a branch, while others are still inside.
  bool parts = false;
  /// Of a loop: some threads may wait for the next iteration while others finish this one.
  bool waits_at_latch = false;
  /// Some threads may jump to a place outside it while others stay.
  bool leaks = false;
  /// Threads may jump from inside it to a place outside it, or end.
  bool is_left = false;
  /// Of those jumps, one is to a place inside the function.
  bool is_left_locally = false;
  bool has_barrier = false;
  /// Of a branch: an arm that `is_better_unconditional` assigns a variable that threads outside the branch are waiting
  /// to read.
  bool changes_awaited = false;

  /// Whether it runs with other lanes active than it was entered with.
  bool is_masked() const { return parts || waits_at_latch || leaks; }
  bool operator==(const Paths&) const = default;
};

/// Needs every access to name its buffer. Refers to the function's statements.
class Divergence {
 public:
  /// Among the lanes of a gang; without a layout, among all threads of a block.
  Divergence(const ir::Module& module, ir::FunctionId function, std::optional<GangLayout> layout,
             std::optional<Dim3> block);

  const Liveness& liveness() const { return liveness_; }
  Shape shape(ir::VariableId variable) const { return variables_[variable]; }
  Shape shape(const ir::Expr& value) const;
  /// The shape that an offset has while none of its indices is negative.
  Shape shape_unless_wrapped(const ir::Expr& offset) const;
  const Paths& paths(const ir::Statement& construct) const { return paths_.at(&construct); }
  /// Whether inactive lanes still need the value that `variable` had before `statement` assigned it.
  bool must_blend(const ir::Statement& statement, ir::VariableId variable) const;
  /// Whether some threads may reach a barrier while others, which have not returned, are elsewhere.
  bool has_divergent_barrier() const { return divergent_barrier_; }

 private:
  class Walker;

  /// A debugger may read or change any variable in any one lane.
  bool keeps_every_lane() const { return layout_ && module_.options.debuggable; }
  Shape position_shape(const ir::Node& node) const;

  const ir::Module& module_;
  std::optional<GangLayout> layout_;
  std::optional<Dim3> block_;
  Liveness liveness_;
  std::vector<Shape> variables_;
  std::unordered_map<const ir::Statement*, Paths> paths_;
  std::unordered_map<const ir::Statement*, std::vector<ir::VariableId>> blends_;
  /// Holds its keys, so that no other node can take the address of one.
  mutable std::unordered_map<ir::Expr, Shape> expressions_;
  bool divergent_barrier_ = false;
};

}  // namespace lanewise::analysis
