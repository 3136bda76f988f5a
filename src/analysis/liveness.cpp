#include "analysis/liveness.h"

#include <utility>

#include "ir/walk.h"

namespace lanewise::analysis {

using namespace ir;

class Liveness::Walker {
 public:
  Walker(Liveness& result, size_t variables) : result_(result), none_(variables) {}

  /// Turns what is live after `block` into what is live before it.
  void walk(const Block& block, VariableSet& live) {
    for (auto statement = block.rbegin(); statement != block.rend(); ++statement) {
      if (recording_) result_.points_[&*statement].after = live;
      walk(*statement, live);
      if (recording_) result_.points_[&*statement].before = live;
    }
  }

 private:
  struct Loop {
    VariableSet after, latch;
  };

  void walk(const Statement& statement, VariableSet& live) {
    if (const auto* branch = statement.as<If>()) {
      VariableSet otherwise = live;
      walk(branch->then_body, live);
      walk(branch->else_body, otherwise);
      live |= otherwise;
    } else if (const auto* loop = statement.as<While>()) {
      VariableSet tested = none_;
      tested.insert_reads(loop->condition);
      walk_loop(statement, loop->body, std::move(tested), !is_constant(loop->condition, 1), live);
    } else if (const auto* counted = statement.as<For>()) {
      VariableSet tested = none_;
      tested.insert(counted->counter);
      tested.insert_reads(counted->stop);
      tested.insert_reads(counted->step);
      walk_loop(statement, counted->body, std::move(tested), true, live);
    } else if (const auto* scope = statement.as<Scope>()) {
      scopes_.push_back(live);
      walk(scope->body, live);
      scopes_.pop_back();
    } else if (const auto* exit = statement.as<Return>()) {
      live = exit->outward < scopes_.size() ? scopes_[scopes_.size() - 1 - exit->outward] : none_;
    } else if (statement.as<Break>() || statement.as<Continue>()) {
      live = statement.as<Break>() ? loops_.back().after : loops_.back().latch;
    } else if (const auto* perform = statement.as<Perform>(); perform && perform->op == Op::Raise) {
      live = none_;
    }
    for_each_target(statement, [&](VariableId id) { live.erase(id); });
    for_each_operand(statement, [&](const Expr& operand) { live.insert_reads(operand); });
  }

  /// One walk finds what is live at the latch, as a second iteration reads nothing that the first could not. Only a
  /// recording walk goes round again, which keeps nested loops from costing exponential time.
  void walk_loop(const Statement& loop, const Block& body, VariableSet latch, bool test_can_fail, VariableSet& live) {
    if (test_can_fail) latch |= live;
    loops_.push_back({live, latch});
    live = latch;
    const bool recording = std::exchange(recording_, false);
    walk(body, live);
    live |= latch;
    recording_ = recording;
    if (recording_) {
      result_.points_[&loop].latch = loops_.back().latch = latch = live;
      walk(body, latch);
    }
    loops_.pop_back();
  }

  Liveness& result_;
  VariableSet none_;
  std::vector<Loop> loops_;
  std::vector<VariableSet> scopes_;
  bool recording_ = true;
};

Liveness::Liveness(const Function& function) : entry_(function.variables.size()) {
  Walker(*this, function.variables.size()).walk(function.body, entry_);
}

}  // namespace lanewise::analysis
