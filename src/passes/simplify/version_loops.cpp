#include "passes/simplify/version_loops.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "analysis/cost.h"
#include "analysis/effects.h"
#include "analysis/linear_form.h"
#include "analysis/liveness.h"
#include "analysis/real_ranges.h"
#include "ir/access.h"
#include "ir/blocks.h"
#include "passes/simplify/simplify.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

/// Sums of a few such numbers stay in 32 bits.
constexpr Interval kPlaces = {0, (1 << 29) - 1};
constexpr double kLargestVersionedLoop = 600, kAllVersionedLoops = 2000;
constexpr int kLeastSaving = 2, kLongestChain = 4, kFewestIterations = 8;

bool may_be_misplaced(const Expr& value) {
  return (value->type == Scalar::Int32 || value->type == Scalar::Int64) && !value->range.within(kPlaces);
}

/// The variables that get an integer that is loaded or made of a float, or a sum with one, and so may hold anything for
/// all that ranges show.
std::set<VariableId> loaded_sums(const Function& function) {
  std::set<VariableId> found;
  const auto is_loaded = [&](const LinearForm::Term& term) {
    return term.value->op == Op::Load || truncates_real(*term.value) ||
           (term.value->op == Op::Variable && found.contains(term.value->id));
  };
  for_each_statement(function.body, [&](const Statement& statement) {
    const auto* assign = statement.as<Assign>();
    if (assign && may_be_misplaced(assign->value) && std::ranges::any_of(LinearForm(assign->value).terms(), is_loaded))
      found.insert(assign->target);
  });
  return found;
}

/// The variables from which `loop` makes its indices, or decides to go on. Those that it hashes are not among them.
std::set<VariableId> index_sources(const Statement& loop) {
  std::set<VariableId> sources;
  const auto add = [&](auto& self, const Expr& value) -> void {
    if (value->op == Op::Variable) sources.insert(value->id);
    if (value->op == Op::Load || value->op == Op::Xor) return;
    for (const Expr& operand : value->operands) self(self, operand);
  };
  for (int round = 0; round < kLongestChain; ++round) {
    for_each_statement(std::span(&loop, 1), [&](const Statement& statement) {
      for_each_access(statement, [&](const Access& access) { add(add, access.offset); });
      bool is_source = statement.as<While>() != nullptr;
      for_each_target(statement, [&](VariableId id) { is_source = sources.contains(id); });
      if (is_source) for_each_operand(statement, [&](const Expr& operand) { add(add, operand); });
    });
  }
  return sources;
}

bool needs_64_bits(const Expr& value) { return value->type == Scalar::Int64 && !value->range.fits(Scalar::Int32); }

/// The operations that each iteration makes because an integer may be negative or wide.
int waste_in(const Statement& loop) {
  const std::set<VariableId> moving = targets_of({&loop, 1});
  int waste = 0;
  for_each_statement(std::span(&loop, 1), [&](const Statement& statement) {
    if (&statement == &loop && loop.as<For>()) return;
    for_each_operand(statement, [&](const Expr& operand) {
      for_each_node(operand, [&](const Expr& node) {
        const bool becomes_real = node->op == Op::Convert && is_float(node->type) && needs_64_bits(node->operands[0]);
        const int cost =
            (node->op == Op::Wrap || becomes_real ? 2 : 0) + (needs_64_bits(node) && !node->operands.empty() ? 1 : 0);
        if (cost > 0 && reads_any(node, moving)) waste += cost;
      });
    });
  });
  return waste;
}

/// Makes copies of one function, which must outlive it, in which some loops have two versions.
class LoopVersioner {
 public:
  LoopVersioner(const Module& module, const CallEffects& calls, const Function& function)
      : module_(module), calls_(calls), original_(function), loaded_(loaded_sums(function)) {
    find_candidates(function.body, false);
  }

  bool has_candidates() const { return !candidates_.empty(); }

  Function versioned() {
    Function function = original_;
    if (has_candidates()) function.body = versioned(original_.body, function);
    return function;
  }

  /// `trial` is what `versioned` gave, simplified. Says whether all have gained.
  bool keep_those_that_gain(const Function& trial) {
    std::map<VariableId, int> wastes;
    for_each_statement(trial.body, [&](const Statement& statement) {
      const auto* branch = statement.as<If>();
      if (branch == nullptr || branch->then_body.empty() || !branch->then_body[0].as<Assign>()) return;
      const auto loop = std::ranges::find_if(branch->then_body, is_loop);
      const VariableId first = branch->then_body[0].as<Assign>()->target;
      if (loop != branch->then_body.end() && first >= original_.variables.size()) wastes[first] = waste_in(*loop);
    });
    return 0 == std::erase_if(candidates_, [&](const auto& entry) {
             const auto left = wastes.find(entry.second.first_twin);
             return left == wastes.end() || waste_in(*entry.first) - left->second < kLeastSaving;
           });
  }

 private:
  struct Candidate {
    std::set<VariableId> guessed;
    bool guesses_start = false, guesses_stop = false;
    VariableId first_twin = 0;  ///< Its usual version starts by assigning this.
  };

  bool find_candidates(const Block& block, bool is_in_scope) {
    bool found = false;
    for (const Statement& statement : block) {
      bool holds_one = false;
      for_each_block(statement, [&](const Block& nested) {
        holds_one |= find_candidates(nested, is_in_scope || statement.as<Scope>());
      });
      found |= holds_one || (is_loop(statement) && consider(statement, is_in_scope));
    }
    return found;
  }

  bool consider(const Statement& loop, bool is_in_scope) {
    const auto* counted = loop.as<For>();
    if (loaded_.empty() && !(counted && (may_be_misplaced(counted->start) || reads_memory(counted->stop))))
      return false;
    if (counted != nullptr && most_iterations(*counted) < kFewestIterations) return false;
    // A return to the end of a scope would pass the assignments after the loop.
    const auto must_stay = [&](const Statement& each) {
      return (is_in_scope && each.as<Return>()) || calls_.may_cooperate(each);
    };
    const double size = code_size(module_, {&loop, 1});
    if (size > std::min(kLargestVersionedLoop, budget_) || any_statement({&loop, 1}, must_stay) ||
        waste_in(loop) < kLeastSaving) {
      return false;
    }
    if (!liveness_) liveness_.emplace(original_);
    Candidate candidate = {index_sources(loop)};
    if (counted != nullptr) {
      const auto is_loaded = [&](const Expr& bound) { return reads_memory(bound) || reads_any(bound, loaded_); };
      // `range(-radius, radius + 1)` is meant to start below zero.
      candidate.guesses_start = may_be_misplaced(counted->start) && counted->start->range.high > 0 &&
                                counted->start->op != Op::Neg &&
                                (counted->start->range.low < 0 || is_loaded(counted->start));
      candidate.guesses_stop = may_be_misplaced(counted->stop) && is_loaded(counted->stop);
    }
    std::erase_if(candidate.guessed,
                  [&](VariableId id) { return !loaded_.contains(id) || !liveness_->before(loop).contains(id); });
    if (candidate.guessed.empty() && !candidate.guesses_start && !candidate.guesses_stop) return false;
    budget_ -= size;
    candidates_.emplace(&loop, std::move(candidate));
    return true;
  }

  Block versioned(const Block& block, Function& function) {
    Block out;
    for (const Statement& statement : block) {
      if (const auto found = candidates_.find(&statement); found != candidates_.end()) {
        append_versions(statement, found->second, function, out);
      } else {
        out.push_back(with_blocks(statement, [&](const Block& nested) { return versioned(nested, function); }));
      }
    }
    return out;
  }

  void append_versions(const Statement& original, Candidate& candidate, Function& function, Block& out) const {
    const Span span = original.span;
    Block loop = {original};
    std::set<VariableId> guessed = candidate.guessed;
    const auto guess_bound = [&](Expr& bound, const char* name) {
      if (bound->op != Op::Variable) {
        const VariableId held = function.add_variable({name, bound->type});
        out.push_back({Assign{held, std::exchange(bound, function.read(held))}, span});
      }
      guessed.insert(bound->id);
    };
    if (candidate.guesses_start) guess_bound(loop[0].as<For>()->start, "first");
    if (candidate.guesses_stop) guess_bound(loop[0].as<For>()->stop, "end");

    // The usual version has variables of its own, which can be narrower.
    If versions = {boolean(true), {}, loop};
    const std::set<VariableId> assigned = targets_of(loop);
    std::map<VariableId, VariableId> twins;
    const auto add_twin = [&](VariableId id, bool is_live) {
      twins[id] = function.add_variable(Variable(function.variables[id]));
      if (is_live) versions.then_body.push_back({Assign{twins[id], function.read(id)}, span});
    };
    for (const VariableId id : guessed) {
      const Expr value = function.read(id);
      for (const auto& [op, limit] : {std::pair(Op::Ge, kPlaces.low), std::pair(Op::Le, kPlaces.high)})
        versions.condition = make(Op::And, {versions.condition, make(op, {value, constant(value->type, limit)})});
      add_twin(id, true);
    }
    versions.condition = make(Op::Usually, {versions.condition});
    candidate.first_twin = twins.begin()->second;
    for (const VariableId id : assigned) {
      if (!twins.contains(id)) add_twin(id, liveness_->before(original).contains(id));
    }
    rename_variables(loop, [&](VariableId id) { return twins.contains(id) ? twins.at(id) : id; });
    append(versions.then_body, std::move(loop));
    for (const VariableId id : assigned) {
      if (liveness_->after(original).contains(id))
        versions.then_body.push_back({Assign{id, function.read(twins.at(id))}, span});
    }
    out.push_back({std::move(versions), span});
  }

  const Module& module_;
  const CallEffects& calls_;
  const Function& original_;
  std::set<VariableId> loaded_;
  std::optional<Liveness> liveness_;
  std::map<const Statement*, Candidate> candidates_;
  double budget_ = kAllVersionedLoops;
};

}  // namespace

bool version_loops(Module& module, const Assumptions& assumptions) {
  const CallEffects calls(module);
  std::vector<LoopVersioner> versioners;
  versioners.reserve(module.functions.size());
  for (const Function& function : module.functions) versioners.emplace_back(module, calls, function);
  const auto has_candidates = [&] { return std::ranges::any_of(versioners, &LoopVersioner::has_candidates); };
  const auto versioned = [&] {
    Module copy = module;
    for (FunctionId id = 0; id < versioners.size(); ++id) copy.functions[id] = versioners[id].versioned();
    simplify(copy, assumptions);
    return copy;
  };
  if (!has_candidates()) return false;
  Module trial = versioned();
  bool all_gain = true;
  for (FunctionId id = 0; id < versioners.size(); ++id)
    all_gain &= versioners[id].keep_those_that_gain(trial.functions[id]);
  if (!has_candidates()) return false;
  module = all_gain ? std::move(trial) : versioned();
  return true;
}

}  // namespace lanewise::passes
