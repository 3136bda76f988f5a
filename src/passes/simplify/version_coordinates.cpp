#include "passes/simplify/version_coordinates.h"

#include <map>
#include <set>

#include "analysis/cost.h"
#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

constexpr double kLargestVersion = 1500;

/// The variable that `index` is, give or take a constant.
std::optional<VariableId> variable_near(const Expr& index) {
  const bool is_shifted = (index->op == Op::Add || index->op == Op::Sub) && index->operands[1]->op == Op::Constant;
  const Expr& bare = is_shifted ? index->operands[0] : index;
  return bare->op == Op::Variable ? std::optional(bare->id) : std::nullopt;
}

/// For each of `coordinates` that `statements` wrap, a bound on its axis.
std::map<VariableId, Wide> wrapped_in(std::span<const Statement> statements, const std::set<VariableId>& coordinates) {
  std::map<VariableId, Wide> extents;
  const auto note = [&](const Expr& node) {
    const std::optional<VariableId> id = node->op == Op::Wrap ? variable_near(node->operands[0]) : std::nullopt;
    if (id && coordinates.contains(*id)) extents[*id] = std::max(extents[*id], node->operands[1]->range.high);
  };
  for_each_statement(statements, [&](const Statement& statement) {
    for_each_operand(statement, [&](const Expr& operand) { for_each_node(operand, note); });
  });
  return extents;
}

bool version_block(const Module& module, Block& block) {
  std::set<VariableId> coordinates;
  for (auto statement = block.begin(); statement != block.end(); ++statement) {
    if (!coordinates.empty() && !wrapped_in({statement, 1}, coordinates).empty()) {
      Block rest(statement, block.end());
      const auto cooperates = [](const Statement& each) {
        return each.as<Call>() || (each.as<Perform>() && !access_of(each));
      };
      if (analysis::code_size(module, rest) > kLargestVersion || any_statement(rest, cooperates)) return false;
      Expr is_inside = boolean(true);
      for (const auto& [id, extent] : wrapped_in(rest, coordinates)) {
        const Expr value = module.kernel().read(id);
        const Expr end = constant(value->type, std::min<Wide>(extent, 1 << 30));
        is_inside =
            make(Op::And, {is_inside, make(Op::And, {make(Op::Ge, {value, int64(0)}), make(Op::Lt, {value, end})})});
      }
      statement->node = If{is_inside, rest, rest};
      block.erase(statement + 1, block.end());
      return true;
    }
    bool found = false;
    for_each_block(*statement, [&](Block& nested) { found = found || version_block(module, nested); });
    if (found) return true;
    const auto* assign = statement->as<Assign>();
    const auto is_coordinate = [&](const Expr& node) {
      return node->op == Op::Convert ? is_float(node->operands[0]->type) && is_integer(node->type)
                                     : node->op == Op::Variable && coordinates.contains(node->id);
    };
    if (assign && assign->value->type == Scalar::Int64 && any_node(assign->value, is_coordinate))
      coordinates.insert(assign->target);
  }
  return false;
}

}  // namespace

void version_coordinates(Module& module) {
  // The new branch would hide that threads stay together.
  const bool converge = any_statement(module.kernel().body, [](const Statement& statement) {
    return statement.as<Perform>() && converges(statement.as<Perform>()->op);
  });
  if (!converge) version_block(module, module.kernel().body);
}

}  // namespace lanewise::passes
