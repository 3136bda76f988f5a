// Leaving structured code in the middle, and coming back to the same place.
#pragma once

#include <cstdint>
#include <functional>

#include "ir/module.h"

namespace lanewise::passes {

/// The places where a thread can leave are numbered from 1, in the order of the source. A thread that starts the
/// rewritten block with such a number in its variable `place` is taken there: it skips other statements, and enters the
/// branches and loops around its place without testing their conditions. A running thread has 0.
///
///     before()                 if place == 0: before()
///     while c:                 if place <= 1:
///         STOP        =>           while place != 0 or c:
///         after()                      STOP'          # leaves if place == 0, else sets it to 0
///                                      after()
class Reentry {
 public:
  using IsStop = std::function<bool(const ir::Statement&)>;
  /// Gives the code for a stop, which lies inside `scopes` scopes of the block. It calls `add_place` once.
  using Expand = std::function<ir::Block(ir::Statement stop, uint32_t scopes)>;

  Reentry(ir::Function& function, IsStop is_stop, Expand expand);

  /// Turns each `For` around a stop into a `While`, which can be entered in the middle. `rewrite` needs that.
  void open_loops(ir::Block& block, ir::Function& owner) const;
  ir::Block rewrite(ir::Block block, uint32_t scopes = 0);

  ir::Expr add_place();
  ir::Expr is_running() const;
  ir::Assign go_to(ir::Expr place) const { return {place_, std::move(place)}; }
  ir::Assign run_on() const;

 private:
  bool can_stop(const ir::Statement& statement) const;
  /// Whether the thread is on its way to a place after `before` and up to the last one numbered.
  ir::Expr resumes_after(int before) const;
  ir::Block rewrite(ir::Statement statement, uint32_t scopes);

  IsStop is_stop_;
  Expand expand_;
  ir::VariableId place_;
  int places_ = 0;
};

/// A number or a bool as a uint64, and back.
ir::Expr to_word(const ir::Expr& value);
ir::Expr from_word(const ir::Expr& word, Scalar type);

}  // namespace lanewise::passes
