#include "analysis/early_loads.h"

#include <vector>

namespace lanewise::analysis {

using namespace ir;

namespace {

/// The same value, without what is known only where it stands.
Expr as_it_was_before(const Expr& value, const std::set<VariableId>& assigned) {
  if (value->op == Op::Variable) return assigned.contains(value->id) ? nullptr : read(value->id, value->type);
  if (effect_of(value->op) == Effect::Thread) return position(value->op, static_cast<int>(value->id));
  if (value->op == Op::Constant) return value;
  if (value->op != Op::Add && value->op != Op::Sub && value->op != Op::Mul && value->op != Op::Convert) return nullptr;
  std::vector<Expr> operands;
  for (const Expr& operand : value->operands) {
    operands.push_back(is_integer(operand->type) ? as_it_was_before(operand, assigned) : nullptr);
    if (!operands.back()) return nullptr;
  }
  return value->op == Op::Convert ? convert(operands[0], value->type) : make(value->op, std::move(operands));
}

}  // namespace

Expr early_load(const Access& access, const std::set<VariableId>& assigned) {
  Expr offset = as_it_was_before(access.offset, assigned);
  if (!offset) return nullptr;
  offset = make(Op::Max, {offset, constant(offset->type, access.offset->range.low)});
  offset = make(Op::Min, {offset, constant(offset->type, access.offset->range.high)});
  return load(access.type, access.buffer, offset, access.unit, access.site);
}

}  // namespace lanewise::analysis
