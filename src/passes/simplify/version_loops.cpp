#include "passes/simplify/version_loops.h"

#include "analysis/cost.h"
#include "analysis/effects.h"
#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

constexpr double kLargestVersionedLoop = 400;

bool wraps_rising_counter(const For& loop) {
  bool wraps = false;
  for_each_node(loop.body, [&](const Expr& node) {
    if (node->op != Op::Wrap) return;
    const Expr& index = node->operands[0]->op == Op::Convert ? node->operands[0]->operands[0] : node->operands[0];
    wraps |= index->op == Op::Variable && index->id == loop.counter;
  });
  return wraps && loop.step->range.low > 0 && loop.start->range.low < 0 && loop.start->range.high >= 0;
}

}  // namespace

bool version_loops(Module& module) {
  const analysis::CallEffects calls(module);
  const auto must_stay = [&](const Statement& each) { return is_loop(each) || calls.may_cooperate(each); };
  bool found = false;
  for (Function& function : module.functions) {
    rewrite_statements(function.body, [&](Statement statement, Block& out) {
      auto* loop = statement.as<For>();
      if (loop == nullptr || any_statement(loop->body, must_stay) || !wraps_rising_counter(*loop) ||
          analysis::code_size(module, loop->body) > kLargestVersionedLoop) {
        return out.push_back(std::move(statement));
      }
      found = true;
      const Expr first = function.read(function.add_variable({"first", loop->start->type}));
      out.push_back({Assign{first->id, std::exchange(loop->start, first)}, statement.span});
      out.push_back({If{make(Op::Ge, {first, constant(first->type, 0)}), {statement}, {statement}}, statement.span});
    });
  }
  return found;
}

}  // namespace lanewise::passes
