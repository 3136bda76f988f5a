#include "analysis/early_values.h"

#include <vector>

namespace lanewise::analysis {

using namespace ir;

Expr early_value(const Expr& value, const std::set<VariableId>& assigned) {
  if (value->op == Op::Variable) return assigned.contains(value->id) ? nullptr : read(value->id, value->type);
  if (effect_of(value->op) == Effect::Thread) return position(value->op, static_cast<int>(value->id));
  if (value->op == Op::Constant) return value;
  const Op op = value->op;
  if (op != Op::Add && op != Op::Sub && op != Op::Neg && op != Op::Mul && op != Op::Convert) return nullptr;
  std::vector<Expr> operands;
  for (const Expr& operand : value->operands) {
    operands.push_back(is_integer(operand->type) ? early_value(operand, assigned) : nullptr);
    if (!operands.back()) return nullptr;
  }
  return value->op == Op::Convert ? convert(operands[0], value->type) : make(value->op, std::move(operands));
}

Expr early_load(const Access& access, const std::set<VariableId>& assigned) {
  Expr offset = early_value(access.offset, assigned);
  if (!offset) return nullptr;
  offset = make(Op::Max, {offset, constant(offset->type, access.offset->range.low)});
  offset = make(Op::Min, {offset, constant(offset->type, access.offset->range.high)});
  return load(access.type, access.buffer, offset, access.unit, access.site);
}

}  // namespace lanewise::analysis
