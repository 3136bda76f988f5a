#include "passes/waiting/mark_polling_loops.h"

#include <algorithm>
#include <set>
#include <vector>

#include "analysis/liveness.h"
#include "analysis/usage.h"
#include "ir/blocks.h"
#include "ir/jumps.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

/// What some statements do, with all that they call.
struct Conduct {
  bool reads = false;     ///< Memory that other threads can reach.
  bool observes = false;  ///< It uses the result of an atomic that is no ticket.
  bool fences = false;
  bool meets = false;  ///< In a warp operation.

  bool operator==(const Conduct&) const = default;
};

/// What the whole module does with its buffers, and what each of its functions does.
class Survey {
 public:
  explicit Survey(const Module& module)
      : module_(module), points_to_(module), only_rises_(module.buffers.size(), true), of_(module.functions.size()) {
    for (FunctionId id = 0; id < module.functions.size(); ++id) {
      for_each_statement(module.functions[id].body, [&](const Statement& statement) {
        const auto* access = statement.as<Perform>();
        if (access == nullptr || !accesses_memory(access->op)) return;
        const Node& amount = *access->operands[2];
        const bool rises = access->op == Op::AtomicAdd && is_integer(amount.type) && amount.range.low > 0;
        for (const BufferId buffer : buffers(id, access->operands[0]))
          only_rises_[buffer] = only_rises_[buffer] && rises;
      });
    }
    for (std::vector<Conduct> known; known != of_;) {
      known = of_;
      for (auto id = static_cast<FunctionId>(of_.size()); id-- > 0;) of_[id] = conduct(id, module.functions[id].body);
    }
  }

  std::vector<BufferId> buffers(FunctionId function, const Expr& buffer) const {
    return points_to_.of(function, buffer);
  }

  bool is_reachable_by_others(BufferId buffer) const {
    return module_.buffers[buffer].space == Space::Global || module_.buffers[buffer].space == Space::Shared;
  }

  bool is_ticket(FunctionId function, const Perform& atomic) const {
    return std::ranges::all_of(buffers(function, atomic.operands[0]), [&](BufferId id) { return only_rises_[id]; });
  }

  const Conduct& conduct(FunctionId function) const { return of_[function]; }

  Conduct conduct(FunctionId function, std::span<const Statement> statements) const {
    Conduct found;
    const auto note_load = [&](const Expr& node) {
      if (node->op != Op::Load) return;
      for (const BufferId id : buffers(function, node->operands[0])) found.reads |= is_reachable_by_others(id);
    };
    for_each_statement(statements, [&](const Statement& statement) {
      for_each_operand(statement, [&](const Expr& operand) { for_each_node(operand, note_load); });
      if (const auto* call = statement.as<Call>()) {
        const Conduct& callee = of_[call->callee];
        found = {found.reads || callee.reads, found.observes || callee.observes, found.fences || callee.fences,
                 found.meets || callee.meets};
      }
      const auto* perform = statement.as<Perform>();
      if (perform == nullptr) return;
      const bool uses_atomic = performs(statement, Effect::Atomic) && perform->result;
      found.reads |= uses_atomic;
      found.observes |= uses_atomic && !is_ticket(function, *perform);
      found.fences |= performs(statement, Effect::Fence) && perform->op != Op::Yield;
      found.meets |= is_meeting(statement);
    });
    return found;
  }

 private:
  const Module& module_;
  PointsTo points_to_;
  std::vector<bool> only_rises_;
  std::vector<Conduct> of_;
};

/// The statements of one loop that help to decide when it ends: a backward slice, through variables and memory.
class ExitSlice {
 public:
  ExitSlice(const Survey& survey, FunctionId function, const Statement& loop)
      : survey_(survey), function_(function), loop_(loop) {
    if (const auto* repeated = loop.as<While>()) need(repeated->condition);
    do {
      grew_ = false;
      for_each_block(loop, [&](const Block& body) { slice(body); });
    } while (grew_);
  }

  std::set<VariableId> variables;
  bool reads = false;     ///< Memory that other threads can reach.
  bool writes = false;    ///< Memory that it reads.
  bool observes = false;  ///< As in `Conduct`, except that tickets count in a `while`, which nothing else bounds.

 private:
  struct Open {
    const Statement* statement;
  };

  void need(const Expr& value) {
    for_each_node(value, [&](const Expr& node) {
      if (node->op == Op::Variable) grew_ |= variables.insert(node->id).second;
      if (node->op != Op::Load) return;
      for (const BufferId id : survey_.buffers(function_, node->operands[0])) {
        grew_ |= buffers_.insert(id).second;
        reads |= survey_.is_reachable_by_others(id);
      }
    });
  }

  /// A jump that stays inside the loop matters if it can skip something that does.
  bool jump_matters(const Statement& jump) const {
    if (jump.as<Perform>()) return false;
    return is_anything_needed_ || (!jump.as<Continue>() && !target_of(jump, open_));
  }

  /// Says whether any of the block is in the slice.
  bool slice(const Block& block) {
    bool any_matters = false;
    for (auto statement = block.rbegin(); statement != block.rend(); ++statement) {
      bool is_assigned = false;
      for_each_target(*statement, [&](VariableId id) { is_assigned |= variables.contains(id); });
      bool matters = is_assigned || (is_jump(*statement) && jump_matters(*statement));
      if (const auto* access = statement->as<Perform>(); access && accesses_memory(access->op)) {
        for (const BufferId id : survey_.buffers(function_, access->operands[0])) {
          writes |= buffers_.contains(id);
          matters |= buffers_.contains(id);
        }
        observes |= is_assigned && (loop_.as<While>() || !survey_.is_ticket(function_, *access));
      }
      if (const auto* call = statement->as<Call>(); call && (is_assigned || !buffers_.empty())) {
        matters = true;
        reads |= survey_.conduct(call->callee).reads;
        observes |= survey_.conduct(call->callee).observes;
      }
      open_.push_back({&*statement});
      for_each_block(*statement, [&](const Block& nested) { matters |= slice(nested); });
      open_.pop_back();
      if (!matters) continue;
      any_matters = true;
      grew_ |= !std::exchange(is_anything_needed_, true);
      for_each_operand(*statement, [&](const Expr& operand) { need(operand); });
    }
    return any_matters;
  }

  const Survey& survey_;
  FunctionId function_;
  const Statement& loop_;
  std::set<BufferId> buffers_;
  std::vector<Open> open_;
  bool is_anything_needed_ = false;
  bool grew_ = false;
};

/// The variables that one iteration hands to the next.
std::set<VariableId> carried_by(const Statement& loop, const Liveness& liveness) {
  std::set<VariableId> carried;
  const std::span<const Statement> whole(&loop, 1);
  for_each_statement(whole, [&](const Statement& statement) {
    for_each_target(statement, [&](VariableId id) {
      if (liveness.at_latch(loop).contains(id)) carried.insert(id);
    });
  });
  return carried;
}

/// Whether an atomic that leaves its element as it is, or may, looks at the same one in each iteration.
bool watches_one_element(const Statement& loop, std::set<VariableId> changing) {
  const auto changes = [&](const Expr& value) { return reads_any(value, changing); };
  // What an iteration reads before it has assigned it is carried, so one walk in order is enough.
  return any_statement({&loop, 1}, [&](const Statement& statement) {
    bool follows_change = false;
    for_each_operand(statement, [&](const Expr& operand) { follows_change |= changes(operand); });
    if (follows_change) for_each_target(statement, [&](VariableId id) { changing.insert(id); });
    const auto* atomic = statement.as<Perform>();
    if (!performs(statement, Effect::Atomic) || !atomic->result || changes(atomic->operands[1])) return false;
    const bool counts = atomic->op == Op::AtomicAdd || atomic->op == Op::AtomicSub || atomic->op == Op::AtomicInc ||
                        atomic->op == Op::AtomicDec;
    const Node& amount = *atomic->operands[2];
    return !counts || (amount.op == Op::Constant && (is_float(amount.type) ? amount.real == 0 : amount.range.low == 0));
  });
}

bool polls(const Survey& survey, FunctionId function, const Statement& loop, const Liveness& liveness) {
  const Conduct conduct = survey.conduct(function, {&loop, 1});
  if (!conduct.reads) return false;
  if (conduct.fences) return true;
  if (loop.as<For>() && !conduct.observes) return false;
  const ExitSlice slice(survey, function, loop);
  if (slice.observes) return true;
  const std::set<VariableId> carried = carried_by(loop, liveness);
  const bool has_state = std::ranges::any_of(carried, [&](VariableId id) { return slice.variables.contains(id); });
  return (loop.as<While>() && slice.reads && !slice.writes && !has_state) || watches_one_element(loop, carried);
}

std::vector<Statement*> polling_loops(const Survey& survey, FunctionId id, Function& function) {
  std::vector<Statement*> found;
  const Conduct& conduct = survey.conduct(id);
  const auto is_suspect = [&](const Statement& statement) {
    return statement.as<While>() || (statement.as<For>() && (conduct.observes || conduct.fences));
  };
  if (!conduct.reads || !any_statement(function.body, is_suspect)) return found;
  const Liveness liveness(function);
  for_each_statement(function.body, [&](Statement& statement) {
    if (is_suspect(statement) && polls(survey, id, statement, liveness)) found.push_back(&statement);
  });
  return found;
}

}  // namespace

void mark_polling_loops(Module& module) {
  const Survey survey(module);
  for (FunctionId id = 0; id < module.functions.size(); ++id) {
    const std::vector<Statement*> loops = polling_loops(survey, id, module.functions[id]);
    // Inner loops first: a mark moves the statements of the body that it starts.
    for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
      for_each_block(**loop, [&](Block& body) {
        if (body.empty() || !performs(body.front(), Op::Yield))
          body.insert(body.begin(), {Perform{Op::Yield}, (*loop)->span});
      });
    }
  }
}

std::vector<bool> functions_that_may_wait(const Module& module) {
  const Survey survey(module);
  std::vector<bool> waits;
  for (FunctionId id = 0; id < module.functions.size(); ++id) {
    const Conduct& conduct = survey.conduct(id);
    waits.push_back(conduct.meets || conduct.observes || (conduct.fences && conduct.reads));
  }
  return waits;
}

}  // namespace lanewise::passes
