#include "passes/waiting/converge.h"

#include <algorithm>
#include <utility>

#include "analysis/call_graph.h"
#include "analysis/usage.h"
#include "ir/blocks.h"
#include "passes/lower/inline_calls.h"
#include "passes/lower/resolve_buffers.h"
#include "passes/simplify/split_variables.h"
#include "passes/waiting/make_resumable.h"
#include "passes/waiting/mark_polling_loops.h"
#include "passes/waiting/will_resume.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

bool raises(const Statement& statement) { return statement.as<Perform>() && is_jump(statement); }

/// Turns a last `if` with barriers in one arm into an early return from the other, which barriers do not wait for.
void return_early(Block& body) {
  if (!body.empty() && body.back().as<Return>()) body.pop_back();
  while (!body.empty() && body.back().as<If>()) {
    If& branch = *body.back().as<If>();
    const bool waits_in_then = any_statement(branch.then_body, is_barrier);
    if (waits_in_then == any_statement(branch.else_body, is_barrier)) return;
    if (waits_in_then) {
      branch.condition = make(Op::Not, {branch.condition});
      std::swap(branch.then_body, branch.else_body);
    }
    branch.then_body.push_back({Return{}, body.back().span});
    append(body, std::exchange(branch.else_body, {}));
  }
}

Module flattened(Module module, const std::vector<bool>& kept) {
  inline_calls(module, kept);
  return_early(module.kernel().body);
  split_variables(module);
  return module;
}

}  // namespace

bool resume_if_needed(Module& module, const Assumptions& assumptions) {
  const Usage usage = usage_of(module);
  if (!usage.block_barrier && !usage.warp && !usage.atomic && !usage.fence) return false;
  Module whole = flattened(module, {});
  if (!will_resume(whole, assumptions)) return false;
  resolve_buffers(whole);
  mark_polling_loops(whole);
  make_resumable(whole, BlockScheduling::ByDevice);
  module = std::move(whole);
  return true;
}

bool converge(Module& module, Branching branching) {
  std::vector<bool> kept(module.functions.size());
  bool must_change =
      any_statement(module.kernel().body, [](const Statement& statement) { return statement.as<Scope>(); });
  for (const FunctionId id : call_graph(module).callees_first) {
    const Block& body = module.functions[id].body;
    must_change |= id != 0 && any_statement(body, raises);
    kept[id] = !any_statement(body, [&](const Statement& statement) {
      const auto* call = statement.as<Call>();
      return call ? !kept[call->callee]
                  : raises(statement) || is_barrier(statement) || performs(statement, Effect::Warp);
    });
  }
  if (kept[0]) return false;
  Module changed = flattened(module, kept);
  if (!predicate(changed, branching) && !must_change) return false;
  module = std::move(changed);
  return true;
}

}  // namespace lanewise::passes
