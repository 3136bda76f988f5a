#pragma once

#include <map>
#include <vector>

#include "ir/module.h"

namespace lanewise::analysis {

/// Guesses ranges for the variables that a loop assigns, so that a few rounds find ones that every iteration keeps.
class Widening {
 public:
  Widening(const ir::Function& function, const ir::Statement& loop);

  /// Each variable that the loop assigns, with the last guess for it, or an empty range.
  std::map<ir::VariableId, ir::Interval> guesses;

  /// The variables of a search stay between the values that they start with.
  void note_start(ir::Interval start);

  /// The next guess for `variable`, which was `guess` at the head of an iteration and `seen` at its end.
  ir::Interval widen(ir::VariableId variable, ir::Interval guess, ir::Interval seen, int round) const;

  /// A range that holds throughout if `variable` starts in `start`: tighter than its type's if its steps are short.
  ir::Interval limit(ir::VariableId variable, ir::Interval start, ir::Wide iterations) const;

 private:
  /// How the loop changes a variable.
  struct Steps {
    ir::Interval restarts = {1, 0};  ///< What it is given other than by a step.
    bool in_inner_loop = false;
    ir::Wide down = 0, up = 0;
  };

  void scan(const ir::Block& block, bool in_inner_loop);
  void add_thresholds(const ir::Statement& statement);

  const ir::Function& function_;
  std::map<ir::VariableId, Steps> steps_;
  std::vector<ir::Wide> thresholds_;
};

}  // namespace lanewise::analysis
