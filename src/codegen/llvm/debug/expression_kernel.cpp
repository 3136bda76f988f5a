#include "codegen/llvm/debug/expression_kernel.h"

#include <array>

#include "analysis/usage.h"
#include "ir/blocks.h"
#include "lanewise/error.h"
#include "passes/lower/inline_calls.h"

namespace lanewise::cpu {

using ir::Expr;
using ir::Op;

namespace {

void refuse_effects(const ir::Module& module) {
  const analysis::Usage usage = analysis::usage_of(module);
  if (usage.block_barrier || usage.grid_barrier || usage.warp)
    throw Error("The debugger evaluates one thread at a time, so it cannot meet others at a barrier, shuffle or vote.");
  if (usage.prints) throw Error("An expression in the debugger cannot print.");
  for (ir::BufferId id = 0; id < module.buffers.size(); ++id) {
    const Space space = module.buffers[id].space;
    if (space == Space::Shared)
      throw Error("An expression in the debugger cannot declare a shared array. Use the kernel's name for it.");
    if (space == Space::Global && usage.buffers[id].written)
      throw Error("An expression in the debugger cannot write to an array. Use `set var`.");
  }
}

ir::Statement hook(ExpressionProbe probe, std::vector<Expr> operands) {
  return {ir::Perform{Op::Hook, std::move(operands), {}, static_cast<uint32_t>(probe)}};
}

/// Adds to `out` a test of each index that `value` uses if `guard` holds.
void test_indices(const Expr& value, const Expr& guard, ir::Block& out) {
  const std::vector<Expr>& operands = value->operands;
  for (size_t k = 0; k < operands.size(); ++k) {
    if (!is_lazy(value->op) || k == 0) {
      test_indices(operands[k], guard, out);
      continue;
    }
    const bool if_false = value->op == Op::OrElse || k == 2;
    test_indices(operands[k], make(Op::AndThen, {guard, if_false ? make(Op::Not, {operands[0]}) : operands[0]}), out);
  }
  for (size_t k = 1; value->op == Op::Element && k < operands.size(); k += 3) {
    const Expr &index = operands[k], &extent = operands[k + 1];
    Expr is_bad = make(Op::Ge, {index, convert(extent, index->type)});
    if (is_signed(index->type)) is_bad = make(Op::OrElse, {is_bad, make(Op::Lt, {index, make(Op::Neg, {extent})})});
    ir::Block report = {hook(ExpressionProbe::BadIndex, {index, extent, ir::int64(is_signed(index->type) ? 1 : 0)}),
                        {ir::Return{}}};
    out.push_back({ir::If{make(Op::AndThen, {guard, is_bad}), std::move(report), {}}});
  }
}

void take_position_as_inputs(ir::Module& module) {
  ir::Function& kernel = module.kernel();
  std::array<Expr, kPositionWords> words;
  for (Expr& word : words) {
    module.inputs.push_back({Scalar::Int32, kernel.add_variable({"", Scalar::Int32})});
    module.argument_types.emplace_back(Scalar::Int32);
    module.argument_names.emplace_back("position");
    word = kernel.read(module.inputs.back().id);
  }
  const auto replace = [&](const Expr& node) {
    const auto wide = [&](size_t first) { return convert(words[first + node->id], Scalar::Int64); };
    switch (node->op) {
      case Op::ThreadIdx: return words[node->id];
      case Op::BlockIdx: return words[3 + node->id];
      case Op::BlockDim: return words[6 + node->id];
      case Op::GridDim: return words[9 + node->id];
      case Op::LaneId: return words[12];
      case Op::GlobalIdx: return make(Op::Add, {make(Op::Mul, {wide(3), wide(6)}), wide(0)});
      case Op::GlobalDim: return make(Op::Mul, {wide(9), wide(6)});
      default: return node;
    }
  };
  ir::rewrite_nodes(kernel.body, replace);
  for (size_t id = 1; id < module.functions.size(); ++id) {
    ir::for_each_node(module.functions[id].body, [&](const Expr& node) {
      if (replace(node) != node)
        throw Error("The debugger cannot call a recursive function that asks where its thread is.");
    });
  }
}

}  // namespace

void make_expression_kernel(LoweredExpression& expression) {
  ir::Module& module = expression.module;
  refuse_effects(module);
  ir::rewrite_statements(module.kernel().body, [](ir::Statement statement, ir::Block& out) {
    ir::for_each_operand(statement, [&](const Expr& root) { test_indices(root, ir::boolean(true), out); });
    out.push_back(std::move(statement));
  });
  module.kernel().body.push_back(hook(ExpressionProbe::Result, expression.result.parts));
  passes::inline_calls(module);
  take_position_as_inputs(module);
}

}  // namespace lanewise::cpu
