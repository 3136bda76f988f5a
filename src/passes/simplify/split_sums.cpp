#include "passes/simplify/split_sums.h"

#include <algorithm>
#include <map>

#include "analysis/cost.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

constexpr double kFewestTerms = 4;

/// What a loop does with a variable.
struct Sum {
  double reach = 0, terms = 0;  ///< The most that its terms can add up to, and their number.
  bool is_wide = false, has_other_uses = false;
};

/// The term that `statement` adds to a 64-bit variable or takes from it. Else null.
Expr term_of(const Statement& statement) {
  const auto* assign = statement.as<Assign>();
  if (assign == nullptr || assign->value->type != Scalar::Int64) return nullptr;
  const Node& value = *assign->value;
  const bool steps = (value.op == Op::Add || value.op == Op::Sub) && value.operands[0]->op == Op::Variable &&
                     value.operands[0]->id == assign->target;
  return steps ? value.operands[1] : nullptr;
}

void survey_sums(std::span<const Statement> block, double runs, std::map<VariableId, Sum>& sums) {
  const auto note_reads = [&](const Expr& value) {
    for_each_node(value, [&](const Expr& node) {
      if (node->op == Op::Variable) sums[node->id].has_other_uses = true;
    });
  };
  for (const Statement& statement : block) {
    if (const Expr term = term_of(statement)) {
      Sum& sum = sums[statement.as<Assign>()->target];
      sum.reach += runs * static_cast<double>(std::max(-term->range.low, term->range.high));
      sum.terms += runs;
      sum.is_wide |= !statement.as<Assign>()->value->range.fits(Scalar::Int32);
      note_reads(term);
      continue;
    }
    for_each_operand(statement, note_reads);
    for_each_target(statement, [&](VariableId id) { sums[id].has_other_uses = true; });
    const double iterations = statement.as<For>() ? static_cast<double>(analysis::most_iterations(*statement.as<For>()))
                              : is_loop(statement) ? analysis::kUnboundedCost
                                                   : 1;
    for_each_block(statement, [&](const Block& nested) { survey_sums(nested, runs * iterations, sums); });
  }
}

/// A return to the end of an outer scope would pass the assignments after the loop.
bool may_leave_scopes(std::span<const Statement> block, uint32_t open_scopes) {
  return std::ranges::any_of(block, [&](const Statement& statement) {
    bool leaves = statement.as<Return>() && statement.as<Return>()->outward >= open_scopes;
    for_each_block(statement, [&](const Block& nested) {
      leaves |= may_leave_scopes(nested, open_scopes + (statement.as<Scope>() ? 1 : 0));
    });
    return leaves;
  });
}

bool split_sums_in(Function& function, Block& block) {
  bool found = false;
  Block out;
  for (Statement& statement : block) {
    std::map<VariableId, Sum> sums;
    if (statement.as<For>() && !may_leave_scopes({&statement, 1}, 0)) survey_sums({&statement, 1}, 1, sums);
    Block after;
    for (const auto& [id, sum] : sums) {
      if (!sum.is_wide || sum.has_other_uses || sum.terms < kFewestTerms || !(sum.reach < INT32_MAX)) continue;
      // `bound_growth` finds the range of a sum that starts at a constant.
      if (value_after(out, id)) continue;
      const VariableId part = function.add_variable({"part", Scalar::Int64});
      out.push_back({Assign{part, int64(0)}, statement.span});
      for_each_statement(statement.as<For>()->body, [&](Statement& step) {
        const Expr term = term_of(step);
        if (term && step.as<Assign>()->target == id)
          step.node = Assign{part, make(step.as<Assign>()->value->op, {function.read(part), term})};
      });
      after.push_back({Assign{id, make(Op::Add, {function.read(id), function.read(part)})}, statement.span});
      found = true;
    }
    for_each_block(statement, [&](Block& nested) { found |= split_sums_in(function, nested); });
    out.push_back(std::move(statement));
    append(out, std::move(after));
  }
  block = std::move(out);
  return found;
}

}  // namespace

bool split_sums(Module& module) {
  bool found = false;
  for (Function& function : module.functions) found |= split_sums_in(function, function.body);
  return found;
}

}  // namespace lanewise::passes
