#include "passes/simplify/saturate_conversions.h"

#include <algorithm>

#include "analysis/real_ranges.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

constexpr Interval kNarrowRange = Interval::of(Scalar::Int32);

bool truncates_float(const Expr& value) { return analysis::truncates_real(*value) && value->type == Scalar::Int64; }

/// Whether an operand of `node` may be saturated, given whether the node itself may.
bool tolerates_saturation(const Node& node, size_t operand, bool is_tolerated) {
  if (node.op == Op::Min || node.op == Op::Max)
    return node.type == Scalar::Int64 && (is_tolerated || node.range.within(kNarrowRange));
  return is_comparison(node.op) && node.operands[operand]->type == Scalar::Int64 &&
         node.operands[1 - operand]->range.within({kNarrowRange.low + 1, kNarrowRange.high - 1});
}

class Saturator {
 public:
  explicit Saturator(Function& function) : function_(function), is_saturated_(function.variables.size()) {}

  void run() {
    for_each_statement(function_.body, [&](const Statement& statement) {
      if (const auto* assign = statement.as<Assign>(); assign && truncates_float(assign->value))
        is_saturated_[assign->target] = true;
    });
    for_each_statement(function_.body, [&](const Statement& statement) {
      for_each_operand(statement, [&](const Expr& operand) { rule_out_reads(operand, false); });
      const auto* assign = statement.as<Assign>();
      if (assign == nullptr || !(truncates_float(assign->value) || assign->value->range.within(kNarrowRange)))
        for_each_target(statement, [&](VariableId id) { is_saturated_[id] = false; });
    });
    for (const VariableId parameter : function_.parameters) is_saturated_[parameter] = false;
    for (const VariableId input : inputs) is_saturated_[input] = false;
    for_each_statement(function_.body, [&](Statement& statement) {
      const bool is_tolerated = statement.as<Assign>() && is_saturated_[statement.as<Assign>()->target];
      for_each_operand(statement, [&](Expr& operand) { operand = saturated(operand, is_tolerated); });
    });
  }

  std::vector<VariableId> inputs;

 private:
  void rule_out_reads(const Expr& value, bool is_tolerated) {
    if (value->op == Op::Variable && !is_tolerated && !value->range.within(kNarrowRange))
      is_saturated_[value->id] = false;
    for (size_t k = 0; k < value->operands.size(); ++k)
      rule_out_reads(value->operands[k], tolerates_saturation(*value, k, is_tolerated));
  }

  /// A value that is known to lie beyond an end of the range now lies at that end.
  static Interval held(Interval range) {
    return {std::clamp(range.low, kNarrowRange.low, kNarrowRange.high),
            std::clamp(range.high, kNarrowRange.low, kNarrowRange.high)};
  }

  Expr saturated(const Expr& value, bool is_tolerated) const {
    if (value->op == Op::Variable && is_saturated_[value->id]) return with_range(value, held(value->range));
    std::vector<Expr> operands = value->operands;
    for (size_t k = 0; k < operands.size(); ++k)
      operands[k] = saturated(operands[k], tolerates_saturation(*value, k, is_tolerated));
    if (is_tolerated && truncates_float(value)) {
      const Expr bounded = make(Op::Max, {operands[0], constant(operands[0]->type, kNarrowRange.low)});
      return convert(convert(bounded, Scalar::Int32), Scalar::Int64);
    }
    if (operands == value->operands) return value;
    const bool is_extreme = value->op == Op::Min || value->op == Op::Max;
    return with_operands(is_extreme && is_tolerated ? with_range(value, value->range.join(held(value->range))) : value,
                         std::move(operands));
  }

  Function& function_;
  std::vector<bool> is_saturated_;
};

}  // namespace

void saturate_conversions(Module& module) {
  for (Function& function : module.functions) {
    bool has_any = false;
    for_each_node(function.body, [&](const Expr& node) { has_any |= truncates_float(node); });
    if (!has_any) continue;
    Saturator saturator(function);
    for (const Input& input : module.inputs) {
      if (&function == &module.kernel() && input.type != Scalar::Buffer) saturator.inputs.push_back(input.id);
    }
    saturator.run();
  }
}

}  // namespace lanewise::passes
