#include "passes/lower/debug_marks.h"

#include <algorithm>

#include "analysis/call_graph.h"
#include "ir/blocks.h"
#include "passes/lower/inline_calls.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

bool is_line(const Statement& statement) { return statement.as<Perform>() && statement.as<Perform>()->op == Op::Line; }

Statement line(FunctionId function, bool returns, Span span) {
  return {Perform{Op::Line, {int64(function), boolean(returns)}}, span};
}

/// Whether `statement` only moves a name to the type that it has in a loop.
bool is_retyping(const Function& function, const Statement& statement) {
  const auto* assign = statement.as<Assign>();
  if (assign == nullptr || function.variables[assign->target].name.empty()) return false;
  const Expr& source = assign->value->op == Op::Convert ? assign->value->operands[0] : assign->value;
  return source->op == Op::Variable && function.variables[source->id].name == function.variables[assign->target].name;
}

/// Names then mean the same at a loop's first line as between its iterations.
void retype_before_headers(const Function& function, Block& block) {
  for (auto mark = block.begin(); mark != block.end(); ++mark) {
    for_each_block(*mark, [&](Block& nested) { retype_before_headers(function, nested); });
    if (!is_line(*mark)) continue;
    const auto end =
        std::find_if_not(mark + 1, block.end(), [&](const Statement& next) { return is_retyping(function, next); });
    if (end != block.end() && end->as<For>() && end->span == mark->span) mark = std::rotate(mark, mark + 1, end);
  }
}

void mark_continues(Block& block, const Statement& mark) {
  for (auto statement = block.begin(); statement != block.end(); ++statement) {
    if (statement->as<Continue>()) {
      statement = block.insert(statement, mark) + 1;
    } else if (statement->as<If>()) {
      for_each_block(*statement, [&](Block& nested) { mark_continues(nested, mark); });
    }
  }
}

void expose_loop(Function& function, FunctionId id, For& loop, Span span) {
  // A loop that the front end made for one statement, such as a slice's assignment, has no lines inside.
  if (!any_statement(loop.body, is_line)) return;
  if (!function.variables[loop.counter].name.empty()) {
    const VariableId shown = std::exchange(loop.counter, function.add_variable({"", loop.start->type}));
    loop.body.insert(loop.body.begin(), {Assign{shown, function.read(loop.counter)}, span});
  }
  mark_continues(loop.body, line(id, true, span));
  if (!is_jump(loop.body.back())) loop.body.push_back(line(id, true, span));
}

/// An offset that is known to be the same in all lanes would let them update memory at once, and a watchpoint could not
/// tell them apart.
void hide_offset(Function& function, Perform& atomic, Span span, Block& out) {
  Expr& offset = atomic.operands[1];
  const VariableId saved = function.add_variable({"", offset->type});
  out.push_back({Assign{saved, std::exchange(offset, function.read(saved))}, span});
}

}  // namespace

void complete_debug_marks(Module& module) {
  for (FunctionId id = 0; id < module.functions.size(); ++id) {
    Function& function = module.functions[id];
    retype_before_headers(function, function.body);
    rewrite_statements(function.body, [&](Statement statement, Block& out) {
      if (is_line(statement)) statement = line(id, false, statement.span);
      if (auto* loop = statement.as<For>()) expose_loop(function, id, *loop, statement.span);
      if (performs(statement, Effect::Atomic)) hide_offset(function, *statement.as<Perform>(), statement.span, out);
      out.push_back(std::move(statement));
    });
    // A body such as `pass` still needs a place to stop.
    if (!any_statement(function.body, is_line))
      function.body.insert(function.body.begin(), line(id, false, function.span));
    Perform enter{Op::Enter, {int64(id)}};
    for (const Local& local : function.locals)
      enter.operands.insert(enter.operands.end(), local.parts.begin(), local.parts.end());
    function.body.insert(function.body.begin(), {std::move(enter), function.span});
  }
}

void inline_waiting_calls(Module& module) {
  std::vector<bool> kept(module.functions.size(), true);
  for (const FunctionId id : call_graph(module).callees_first) {
    rewrite_statements(module.functions[id].body, [&](Statement statement, Block& out) {
      const auto* perform = statement.as<Perform>();
      const bool is_inlined = statement.as<Call>() && !kept[statement.as<Call>()->callee];
      const bool may_wait = (perform && converges(perform->op)) || performs(statement, Effect::Atomic) ||
                            performs(statement, Effect::Fence);
      if (is_inlined || may_wait || (perform && perform->op == Op::Await)) kept[id] = false;
      out.push_back(std::move(statement));
      if (is_inlined) out.push_back(line(id, true, out.back().span));
    });
  }
  inline_calls(module, kept);
}

void remove_line_marks(Module& module) {
  for (Function& function : module.functions) {
    rewrite_statements(function.body, [](Statement statement, Block& out) {
      if (!is_line(statement)) out.push_back(std::move(statement));
    });
  }
}

void remove_debugger_hooks(Module& module) {
  module.options.debuggable = false;
  remove_line_marks(module);
  for (Function& function : module.functions) {
    rewrite_statements(function.body, [](Statement statement, Block& out) {
      if (!statement.as<Perform>() || statement.as<Perform>()->op != Op::Breakpoint)
        out.push_back(std::move(statement));
    });
  }
}

}  // namespace lanewise::passes
