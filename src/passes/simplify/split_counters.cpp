#include "passes/simplify/split_counters.h"

#include <map>
#include <set>

#include "analysis/liveness.h"
#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// The integers that are part of an offset in `loop` or of its test, and that it assigns once in each iteration, from
/// nothing that changes in it but themselves.
std::vector<VariableId> stepped_indices(const Statement& loop) {
  std::map<VariableId, int> assignments;
  std::set<VariableId> indices;
  const auto add_integers = [&](const Expr& value) {
    for_each_node(value, [&](const Expr& node) {
      if (node->op == Op::Variable && is_integer(node->type)) indices.insert(node->id);
    });
  };
  const std::span whole(&loop, 1);
  for_each_statement(whole, [&](const Statement& statement) {
    for_each_target(statement, [&](VariableId id) { ++assignments[id]; });
    for_each_access(statement, [&](const Access& access) { add_integers(access.offset); });
  });
  if (loop.as<While>()) add_integers(loop.as<While>()->condition);
  std::vector<VariableId> found;
  for_each_block(loop, [&](const Block& body) {
    for (const Statement& statement : body) {
      const auto* step = statement.as<Assign>();
      if (step == nullptr || assignments[step->target] != 1 || !indices.contains(step->target)) continue;
      const auto changes = [&](const Expr& node) {
        return node->op == Op::Load ||
               (node->op == Op::Variable && node->id != step->target && assignments.contains(node->id));
      };
      if (!any_node(step->value, changes)) found.push_back(step->target);
    }
  });
  return found;
}

class CounterSplitter {
 public:
  explicit CounterSplitter(Function& function) : function_(function) {}

  bool run() {
    std::optional<analysis::Liveness> liveness;
    for_each_statement(function_.body, [&](const Statement& statement) {
      if (!is_loop(statement) || !is_uneven(statement)) return;
      for (const VariableId id : stepped_indices(statement)) {
        if (!liveness) liveness.emplace(function_);
        if (liveness->after(statement).contains(id)) counters_[&statement].push_back(id);
      }
    });
    if (counters_.empty()) return false;
    split(function_.body);
    return true;
  }

 private:
  static bool is_uneven(const Statement& loop) { return loop.as<While>() || any_statement({&loop, 1}, is_jump); }

  void split(Block& block) {
    Block out;
    for (Statement& statement : block) {
      for_each_block(statement, [&](Block& nested) { split(nested); });
      const auto counters = counters_.extract(&statement);
      Block loop;
      loop.push_back(std::move(statement));
      for (const VariableId outer : counters ? counters.mapped() : std::vector<VariableId>()) {
        const VariableId inner = function_.add_variable(function_.variables[outer]);
        const Statement hand_out = {Assign{outer, function_.read(inner)}, loop[0].span};
        out.push_back({Assign{inner, function_.read(outer)}, loop[0].span});
        out.push_back(hand_out);
        rename_variables(loop, [&](VariableId id) { return id == outer ? inner : id; });
        for_each_block(loop[0], [&](Block& body) {
          const auto step =
              std::ranges::find_if(body, [&](const Statement& each) { return assigns({&each, 1}, inner); });
          body.insert(step + 1, hand_out);
        });
      }
      append(out, std::move(loop));
    }
    block = std::move(out);
  }

  Function& function_;
  std::map<const Statement*, std::vector<VariableId>> counters_;
};

}  // namespace

bool split_counters(Module& module) {
  bool found = false;
  for (Function& function : module.functions) found |= CounterSplitter(function).run();
  return found;
}

}  // namespace lanewise::passes
