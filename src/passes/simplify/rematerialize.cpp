#include "passes/simplify/rematerialize.h"

#include "analysis/liveness.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

constexpr int kMostNodes = 16;

bool is_recomputable(const Node& node) {
  switch (node.op) {
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Neg:
    case Op::And:
    case Op::Shl:
    case Op::Shr:
    case Op::Convert: return is_integer(node.type);
    case Op::Quotient:
    case Op::Remainder: return node.operands[1]->op == Op::Constant;
    default: return node.operands.empty();
  }
}

bool is_position(const Expr& value, Op op, uint32_t axis) {
  const Expr& bare = value->op == Op::Convert && value->type == Scalar::Int64 ? value->operands[0] : value;
  return bare->op == op && bare->id == axis;
}

/// `blockIdx * blockDim + threadIdx` in any order is `GlobalIdx`, which lets gangs run on across the edges of blocks.
Expr as_global_index(const Expr& sum) {
  if (sum->op != Op::Add || sum->type != Scalar::Int64) return sum;
  for (uint32_t choice = 0; choice < 12; ++choice) {
    const uint32_t axis = choice / 4;
    const Node& product = *sum->operands[choice & 1];
    if (product.op == Op::Mul && is_position(sum->operands[~choice & 1], Op::ThreadIdx, axis) &&
        is_position(product.operands[choice >> 1 & 1], Op::BlockIdx, axis) &&
        is_position(product.operands[~choice >> 1 & 1], Op::BlockDim, axis)) {
      return position(Op::GlobalIdx, static_cast<int>(axis));
    }
  }
  return sum;
}

}  // namespace

void rematerialize(Module& module) {
  Function& kernel = module.kernel();
  const VariableSet read_on_entry = Liveness(kernel).at_entry();
  std::vector<int> assignments(kernel.variables.size());
  for_each_statement(kernel.body, [&](const Statement& statement) {
    for_each_target(statement, [&](VariableId id) { ++assignments[id]; });
  });
  std::vector<Expr> formulas(kernel.variables.size());
  for_each_statement(kernel.body, [&](Statement& statement) {
    for_each_operand(statement, [&](Expr& operand) {
      operand = rewrite_nodes(operand, [&](const Expr& node) {
        return node->op == Op::Variable && formulas[node->id] ? formulas[node->id] : as_global_index(node);
      });
    });
    const auto* assign = statement.as<Assign>();
    if (assign == nullptr || assignments[assign->target] != 1 || read_on_entry.contains(assign->target)) return;
    int size = 0;
    const bool is_unsuitable = any_node(assign->value, [&](const Expr& node) {
      return ++size > kMostNodes || !is_recomputable(*node) || (node->op == Op::Variable && assignments[node->id] != 0);
    });
    if (!is_unsuitable) formulas[assign->target] = assign->value;
  });
}

}  // namespace lanewise::passes
