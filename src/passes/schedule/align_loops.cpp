#include "passes/schedule/align_loops.h"

#include <set>

#include "analysis/divergence.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

/// One that a lane may leave early could take many more steps.
bool can_be_aligned(const Statement& statement) {
  const auto* loop = statement.as<For>();
  return loop != nullptr && loop->start->op != Op::Constant && is_constant(loop->step, 1) &&
         is_signed(loop->step->type) && !any_statement(loop->body, [](const Statement& each) {
           return (is_jump(each) && !each.as<Continue>()) || may_cooperate(each);
         });
}

}  // namespace

bool may_align_loops(const Module& module) { return any_statement(module.kernel().body, can_be_aligned); }

bool align_loops(Module& module, const Assumptions& assumptions) {
  Function& kernel = module.kernel();
  const Divergence among_threads(module, 0, std::nullopt, assumptions.block);
  std::set<VariableId> counters, others;
  for_each_statement(kernel.body, [&](const Statement& statement) {
    const auto* loop = statement.as<For>();
    if (loop == nullptr) return;
    const bool is_ragged = can_be_aligned(statement) && !among_threads.shape(loop->start).is_uniform() &&
                           among_threads.shape(loop->stop).is_uniform() && !reads_memory(loop->stop);
    (is_ragged ? counters : others).insert(loop->counter);
  });
  std::erase_if(counters, [&](VariableId id) { return others.contains(id); });
  if (counters.empty()) return false;
  rewrite_statements(kernel.body, [&](Statement statement, Block& out) {
    if (auto* loop = statement.as<For>(); loop != nullptr && counters.contains(loop->counter)) {
      const auto variable = [&](const char* name) {
        return with_range(kernel.read(kernel.add_variable({name, loop->start->type})), loop->start->range);
      };
      const Expr own = variable("start"), least = variable("least");
      out.push_back({Assign{own->id, std::exchange(loop->start, least)}, statement.span});
      out.push_back({Perform{.op = Op::LeastInGang, .operands = {own}, .result = least->id}, statement.span});
      const Expr counter = with_range(kernel.read(loop->counter), own->range.join(loop->stop->range));
      Block body = std::exchange(loop->body, {});
      loop->body.push_back({If{make(Op::Ge, {counter, own}), std::move(body), {}}, statement.span});
    }
    out.push_back(std::move(statement));
  });
  return true;
}

}  // namespace lanewise::passes
