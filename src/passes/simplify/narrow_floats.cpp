#include "passes/simplify/narrow_floats.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// Whether the result is one of its float operands, give or take the sign. It may then be rounded before or after.
bool picks(Op op) { return op == Op::Select || op == Op::Min || op == Op::Max || op == Op::Neg || op == Op::Abs; }

enum class Constants : uint8_t { Exact, Rounded };

/// A float64 as a float32 with the same value, or null. With `Constants::Rounded`, as what it is rounded to.
Expr as_float32(const Expr& value, Constants constants = Constants::Exact) {
  if (value->op == Op::Constant) {
    Expr narrow = convert(value, Scalar::Float32);
    // Which of two zeros is the less is not the same on all devices.
    return narrow->real == value->real || (constants == Constants::Rounded && narrow->real != 0) ? narrow : nullptr;
  }
  if (value->op == Op::Convert) {
    const Expr& from = value->operands[0];
    const bool is_exact = is_float(from->type) || from->range.within({-(1 << 24), 1 << 24});
    return is_exact ? convert(from, Scalar::Float32) : nullptr;
  }
  const bool makes_whole = value->op == Op::Floor || value->op == Op::Ceil || value->op == Op::Trunc;
  if (!picks(value->op) && !makes_whole) return nullptr;
  std::vector<Expr> operands = value->operands;
  for (Expr& operand : operands) {
    if (operand->type == Scalar::Float64) operand = as_float32(operand, makes_whole ? Constants::Exact : constants);
    if (!operand) return nullptr;
  }
  return make(value->op, std::move(operands));
}

/// No float32 lies between a bound that is none and its neighbours, so one of those orders all in the same way.
Expr bound_as_float32(const Node& comparison, size_t side) {
  const Expr& bound = comparison.operands[side];
  constexpr float kLargest = std::numeric_limits<float>::max();
  if (bound->op != Op::Constant || comparison.op == Op::Eq || comparison.op == Op::Ne ||
      !(std::abs(bound->real) >= std::numeric_limits<float>::min() && std::abs(bound->real) <= kLargest)) {
    return nullptr;
  }
  const bool rounds_up = (comparison.op == Op::Lt || comparison.op == Op::Ge) == (side == 1);
  const auto nearest = static_cast<float>(bound->real);
  const bool is_right = rounds_up ? nearest >= bound->real : nearest <= bound->real;
  return real_constant(Scalar::Float32, is_right ? nearest : std::nextafter(nearest, rounds_up ? kLargest : -kLargest));
}

/// As if the variables that `is_narrow` marks were float32 already.
Expr with_narrow_reads(const Expr& value, const std::vector<bool>& is_narrow) {
  return rewrite_nodes(value, [&](const Expr& node) {
    const bool changes = node->op == Op::Variable && node->type == Scalar::Float64 && is_narrow[node->id];
    return changes ? convert(read(node->id, Scalar::Float32), Scalar::Float64) : node;
  });
}

std::vector<bool> narrow_variables(const Module& module, const Function& function) {
  constexpr int kMostRounds = 8;
  std::vector<bool> is_narrow(function.variables.size());
  // One that is only given constants gains nothing.
  for_each_statement(function.body, [&](const Statement& statement) {
    const auto* assign = statement.as<Assign>();
    if (assign && assign->value->type == Scalar::Float64 && assign->value->op != Op::Constant)
      is_narrow[assign->target] = true;
  });
  for (const VariableId parameter : function.parameters) is_narrow[parameter] = false;
  for (const Input& input : module.inputs) {
    if (&function == &module.kernel() && input.type != Scalar::Buffer) is_narrow[input.id] = false;
  }
  for (int round = 0; round < kMostRounds; ++round) {
    bool has_changed = false;
    for_each_statement(function.body, [&](const Statement& statement) {
      const auto* assign = statement.as<Assign>();
      for_each_target(statement, [&](VariableId id) {
        if (!is_narrow[id] || (assign && as_float32(with_narrow_reads(assign->value, is_narrow)))) return;
        is_narrow[id] = false;
        has_changed = true;
      });
    });
    if (!has_changed) return is_narrow;
  }
  return {};
}

}  // namespace

Expr avoid_float64(const Expr& value) {
  const bool rounds = value->op == Op::Convert && value->type == Scalar::Float32;
  const Expr& operation = rounds ? value->operands[0] : value;
  if (rounds && operation->type == Scalar::Float64) {
    if (Expr narrow = as_float32(operation, Constants::Rounded)) return narrow;
  }
  // One basic operation gives the same with one rounding as with two, since a double has over twice the bits.
  const bool is_basic = has(operation->op, Trait::Arithmetic) || operation->op == Op::Sqrt;
  if (rounds ? !is_basic : !is_comparison(operation->op)) return value;
  std::vector<Expr> operands;
  for (const Expr& operand : operation->operands) {
    Expr narrow = operand->type == Scalar::Float64 ? as_float32(operand) : nullptr;
    if (!narrow && !rounds && operand->type == Scalar::Float64) narrow = bound_as_float32(*operation, operands.size());
    if (!narrow) return value;
    operands.push_back(std::move(narrow));
  }
  return make(operation->op, std::move(operands));
}

bool narrow_floats(Module& module) {
  bool found = false;
  for (Function& function : module.functions) {
    const std::vector<bool> is_narrow = narrow_variables(module, function);
    if (std::ranges::count(is_narrow, true) == 0) continue;
    found = true;
    for (VariableId id = 0; id < is_narrow.size(); ++id) {
      if (is_narrow[id]) function.variables[id].type = Scalar::Float32;
    }
    for_each_statement(function.body, [&](Statement& statement) {
      for_each_operand(statement, [&](Expr& operand) { operand = with_narrow_reads(operand, is_narrow); });
      if (auto* assign = statement.as<Assign>(); assign && is_narrow[assign->target])
        assign->value = as_float32(assign->value);
    });
  }
  return found;
}

}  // namespace lanewise::passes
