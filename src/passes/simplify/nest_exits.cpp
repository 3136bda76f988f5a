#include "passes/simplify/nest_exits.h"

#include "analysis/effects.h"
#include "ir/blocks.h"
#include "ir/exits.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// Each makes the code after it one level deeper.
constexpr int kMostNestedExits = 64;

/// It would take a flag, and a test of that in each loop around it.
bool returns_from_loop(const Statement& statement) {
  return is_loop(statement) && any_statement({&statement, 1}, [](const Statement& each) { return each.as<Return>(); });
}

}  // namespace

void nest_exits(Module& module) {
  const analysis::CallEffects calls(module);
  const auto cooperates = [&](const Statement& each) { return calls.may_cooperate(each); };
  for (Function& function : module.functions) {
    int exits = 0;
    for_each_statement(function.body,
                       [&](const Statement& each) { exits += each.as<Continue>() || each.as<Return>() ? 1 : 0; });
    if (exits > kMostNestedExits) continue;
    if (!any_statement(function.body, cooperates) && !any_statement(function.body, returns_from_loop)) {
      remove_returns(function);
      if (&function == &module.kernel()) function.body.pop_back();
    }
    for_each_statement(function.body, [&](Statement& statement) {
      if (is_loop(statement) && !any_statement({&statement, 1}, cooperates))
        for_each_block(statement, [&](Block& body) { remove_continues(function, body); });
    });
  }
}

}  // namespace lanewise::passes
