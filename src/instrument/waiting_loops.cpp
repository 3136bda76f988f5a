#include "instrument/waiting_loops.h"

#include <algorithm>
#include <set>

#include "analysis/liveness.h"
#include "analysis/usage.h"
#include "ir/blocks.h"

namespace lanewise::instrument {

using namespace ir;

namespace {

/// What some statements do that other threads can see or cause.
struct Effects {
  std::set<BufferId> reads, writes;
  bool meets_others = false;
  bool raises = false;
};

/// A slice of one loop, backwards from what can end it and from what other waiting threads depend on.
class Slicer {
 public:
  Slicer(const Module& module, const analysis::PointsTo& points_to, FunctionId function,
         const std::vector<bool>& awaited)
      : module_(module),
        points_to_(points_to),
        function_(function),
        awaited_(awaited),
        needed_(module.functions[function].variables.size()) {}

  void run(const Statement& loop) {
    do {
      grew_ = false;
      need(loop.as<While>()->condition);
      slice(loop.as<While>()->body);
    } while (grew_);
  }

  const analysis::VariableSet& needed() const { return needed_; }
  const Effects& effects() const { return effects_; }

 private:
  void add_buffers(std::set<BufferId>& into, FunctionId function, const Expr& buffer) const {
    for (const BufferId id : points_to_.of(function, buffer)) into.insert(id);
  }

  /// Of the statement itself, and of everything that it calls.
  void add_effects(Effects& into, FunctionId function, const Statement& statement, std::set<FunctionId>& seen) const {
    if (const auto* perform = statement.as<Perform>()) {
      if (accesses_memory(perform->op)) add_buffers(into.writes, function, perform->operands[0]);
      if (accesses_memory(perform->op) && perform->result) add_buffers(into.reads, function, perform->operands[0]);
      into.meets_others |= ir::is_barrier(statement) || ir::performs(statement, Effect::Warp);
      into.raises |= perform->op == Op::Raise;
    }
    const auto* call = statement.as<Call>();
    if (call == nullptr || !seen.insert(call->callee).second) return;
    const ir::Block& body = module_.functions[call->callee].body;
    for_each_node(body, [&](const Expr& node) {
      if (node->op == Op::Load) add_buffers(into.reads, call->callee, node->operands[0]);
    });
    for_each_statement(body, [&](const Statement& nested) { add_effects(into, call->callee, nested, seen); });
  }

  void need(const Expr& value) {
    for_each_node(value, [&](const Expr& node) {
      if (node->op == Op::Load) add_buffers(effects_.reads, function_, node->operands[0]);
      if (node->op != Op::Variable || needed_.contains(node->id)) return;
      needed_.insert(node->id);
      grew_ = true;
    });
  }

  /// Says whether anything in the block matters.
  bool slice(const ir::Block& block) {
    bool any_matters = false;
    for (const Statement& statement : block) {
      Effects own;
      std::set<FunctionId> seen;
      add_effects(own, function_, statement, seen);
      bool matters = ir::is_jump(statement) || own.meets_others || own.raises ||
                     std::any_of(own.writes.begin(), own.writes.end(), [&](BufferId id) { return awaited_[id]; });
      for_each_target(statement, [&](VariableId id) { matters |= needed_.contains(id); });
      for_each_block(statement, [&](const ir::Block& nested) { matters |= slice(nested); });
      if (!matters) continue;
      any_matters = true;
      for_each_operand(statement, [&](const Expr& operand) { need(operand); });
      effects_.reads.merge(own.reads);
      effects_.meets_others |= own.meets_others;
    }
    return any_matters;
  }

  const Module& module_;
  const analysis::PointsTo& points_to_;
  FunctionId function_;
  const std::vector<bool>& awaited_;
  analysis::VariableSet needed_;
  Effects effects_;
  bool grew_ = false;
};

std::vector<VariableId> state_of(const Statement& loop, const analysis::VariableSet& needed,
                                 const analysis::Liveness& liveness) {
  std::set<VariableId> state;
  for_each_statement(loop.as<While>()->body, [&](const Statement& statement) {
    for_each_target(statement, [&](VariableId id) {
      if (needed.contains(id) && liveness.before(loop).contains(id)) state.insert(id);
    });
  });
  return {state.begin(), state.end()};
}

}  // namespace

WaitingLoops find_waiting_loops(const Module& module) {
  const analysis::PointsTo points_to(module);
  const analysis::Usage usage = analysis::usage_of(module);
  // Two arguments may be the same memory.
  const auto others_may_write = [&](BufferId read) {
    for (BufferId id = 0; id < module.buffers.size(); ++id) {
      const Space space = module.buffers[id].space;
      const bool may_be_same = id == read || (space == Space::Global && module.buffers[read].space == space);
      if (may_be_same && usage.buffers[id].written && space != Space::Local) return true;
    }
    return false;
  };
  WaitingLoops found{.awaited = std::vector<bool>(module.buffers.size())};
  std::vector<bool> known;
  do {
    known = found.awaited;
    for (FunctionId id = 0; id < module.functions.size(); ++id) {
      const analysis::Liveness liveness(module.functions[id]);
      for_each_statement(module.functions[id].body, [&](const Statement& statement) {
        if (!statement.as<While>()) return;
        Slicer slicer(module, points_to, id, known);
        slicer.run(statement);
        const Effects& effects = slicer.effects();
        for (const BufferId buffer : effects.reads) found.awaited[buffer] = true;
        const bool is_changed = std::any_of(effects.reads.begin(), effects.reads.end(), others_may_write);
        found.loops[&statement] = {state_of(statement, slicer.needed(), liveness), is_changed || effects.meets_others,
                                   effects.meets_others};
      });
    }
  } while (known != found.awaited);
  return found;
}

}  // namespace lanewise::instrument
