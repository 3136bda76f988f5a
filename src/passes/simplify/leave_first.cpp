#include "passes/simplify/leave_first.h"

#include <optional>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "analysis/speculation.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

constexpr size_t kFewestArms = 3, kMostArms = 8;

bool only_picks(const If& branch) {
  return analysis::is_cheap(branch.condition) && analysis::is_better_unconditional(branch.then_body);
}

/// The variable that each arm does nothing but set to a small integer, and the next integer after those. Nothing if
/// there is none.
std::optional<Assign> spare_code(std::span<If* const> chain) {
  std::optional<Assign> spare;
  for (const If* link : chain) {
    const auto* pick = link->then_body.size() == 1 ? link->then_body[0].as<Assign>() : nullptr;
    if (pick == nullptr || (spare && spare->target != pick->target) || !is_integer(pick->value->type) ||
        pick->value->op != Op::Constant || pick->value->range.high >= INT8_MAX)
      return std::nullopt;
    const Wide next = pick->value->range.high + 1;
    if (!spare || next > spare->value->range.high) spare = {pick->target, constant(pick->value->type, next)};
  }
  return spare;
}

/// Makes each comparison once: the last arm picks a code of its own.
void leave_by_code(Function& function, std::span<If* const> chain, const Assign& spare, Span span, Block& out) {
  const VariableId code = function.add_variable(Variable(function.variables[spare.target]));
  Expr picked = spare.value;
  for (const If* link : std::views::reverse(chain))
    picked = make(Op::Select, {link->condition, link->then_body[0].as<Assign>()->value, picked});
  out.push_back({Assign{code, picked}, span});
  out.push_back({If{make(Op::Eq, {function.read(code), spare.value}), std::move(chain.back()->else_body), {}}, span});
  out.push_back({Assign{spare.target, function.read(code)}, span});
}

void leave_first_in(Function& function, Block& block) {
  Block out;
  for (Statement& statement : block) {
    std::vector<If*> chain;
    for (If* link = statement.as<If>(); link != nullptr && only_picks(*link) && chain.size() < kMostArms;) {
      chain.push_back(link);
      link = link->else_body.size() == 1 ? link->else_body[0].as<If>() : nullptr;
    }
    if (chain.size() >= kFewestArms && !chain.back()->else_body.empty() && is_jump(chain.back()->else_body.back())) {
      if (const std::optional<Assign> spare = spare_code(chain)) {
        leave_first_in(function, chain.back()->else_body);
        leave_by_code(function, chain, *spare, statement.span, out);
        continue;
      }
      Expr stays = boolean(false);
      for (const If* link : chain) stays = make(Op::Or, {stays, link->condition});
      out.push_back({If{make(Op::Not, {stays}), std::move(chain.back()->else_body), {}}, statement.span});
      Block last = std::move(chain.back()->then_body);
      chain[chain.size() - 2]->else_body = std::move(last);
    }
    for_each_block(statement, [&](Block& nested) { leave_first_in(function, nested); });
    out.push_back(std::move(statement));
  }
  block = std::move(out);
}

}  // namespace

void leave_first(Module& module) {
  for (Function& function : module.functions) leave_first_in(function, function.body);
}

}  // namespace lanewise::passes
