#include "passes/pointers/low_zeros.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "ir/walk.h"

namespace lanewise::passes {

using namespace ir;

namespace {

constexpr int kMostZeros = 8;

int zeros_of_constant(Wide value) { return std::min(std::countr_zero(static_cast<uint64_t>(value)), kMostZeros); }

}  // namespace

LowZeros::LowZeros(const Module& module, const Function& function)
    : module_(module), variables_(function.variables.size(), kMostZeros) {
  std::vector<const Assign*> assignments;
  for (const VariableId parameter : function.parameters) variables_[parameter] = 0;
  for (const Input& input : module.inputs) {
    if (&function == &module.kernel() && input.type != Scalar::Buffer) variables_[input.id] = 0;
  }
  for_each_statement(function.body, [&](const Statement& statement) {
    if (const auto* assign = statement.as<Assign>()) return assignments.push_back(assign);
    for_each_target(statement, [&](VariableId id) { variables_[id] = 0; });
  });
  for (bool fell = true; fell;) {
    fell = false;
    for (const Assign* assign : assignments) {
      int& zeros = variables_[assign->target];
      const int now = zeros == 0 ? 0 : std::min(zeros, of(assign->value));
      fell |= std::exchange(zeros, now) != now;
    }
  }
}

int LowZeros::of(const Expr& value) const {
  const std::vector<Expr>& operands = value->operands;
  if (!is_integer(value->type)) return 0;
  switch (value->op) {
    case Op::Constant: return zeros_of_constant(value->range.low);
    case Op::Variable: return value->id < variables_.size() ? variables_[value->id] : 0;
    case Op::Address: return zeros_of_constant(module_.buffers[operands[0]->id].alignment);
    case Op::Neg:
    case Op::Convert: return of(operands[0]);
    case Op::Add:
    case Op::Sub:
    case Op::Or:
    case Op::Xor: return std::min(of(operands[0]), of(operands[1]));
    case Op::Select: return std::min(of(operands[1]), of(operands[2]));
    case Op::And: return std::max(of(operands[0]), of(operands[1]));
    case Op::Mul: return std::min(of(operands[0]) + of(operands[1]), kMostZeros);
    case Op::Shl:
      return static_cast<int>(
          std::clamp<Wide>(of(operands[0]) + std::max<Wide>(operands[1]->range.low, 0), 0, kMostZeros));
    default: return 0;
  }
}

Expr LowZeros::divide(const Expr& value, int shift) const {
  const std::vector<Expr>& operands = value->operands;
  const auto divides = [&](const Expr& part) { return of(part) >= shift; };
  if (shift == 0) return value;
  if (value->op == Op::Select)
    return make(Op::Select, {operands[0], divide(operands[1], shift), divide(operands[2], shift)});
  if ((value->op == Op::Add || value->op == Op::Sub) && divides(operands[0]) && divides(operands[1]))
    return make(value->op, {divide(operands[0], shift), divide(operands[1], shift)});
  if (value->op == Op::Mul && operands[1]->op == Op::Constant) {
    const int taken = std::min(of(operands[1]), shift);
    return make(Op::Mul, {divide(operands[0], shift - taken), divide(operands[1], taken)});
  }
  return make(Op::Shr, {value, int64(shift)});
}

}  // namespace lanewise::passes
