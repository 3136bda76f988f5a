// The statements that hand a whole gang to the host, or to a recursive function.
#include <algorithm>
#include <vector>

#include "codegen/llvm/expressions.h"
#include "codegen/llvm/statements.h"

namespace lanewise::cpu {

using ir::Expr;
using ir::Statement;

void StatementEmitter::emit_print(const ir::Perform& print) {
  llvm::Type* row = b_.vector_type(Scalar::UInt64);
  Value* words = b_.slot(llvm::ArrayType::get(row, print.operands.size()));
  std::vector<Scalar> types;
  for (const Expr& operand : print.operands) {
    Value* values = b_.vector(evaluate(context_, operand, active_));
    values = operand->type == Scalar::Bool ? b_.CreateZExt(values, row) : b_.CreateBitCast(values, row);
    b_.CreateAlignedStore(values, b_.CreateConstGEP1_64(row, words, types.size()), llvm::Align(8));
    types.push_back(operand->type);
  }
  b_.call_host("print_lanes", b_.getVoidTy(),
               {context_.cursor(), b_.getInt32(print.site), b_.bits(active_), words,
                b_.constant_data(types.data(), types.size()), b_.getInt32(types.size())});
}

void StatementEmitter::emit_hook(const Statement& statement) {
  const ir::Perform& hook = *statement.as<ir::Perform>();
  llvm::Type* row = b_.vector_type(Scalar::UInt64);
  Value* words = b_.slot(llvm::ArrayType::get(row, std::max<size_t>(hook.operands.size(), 1)));
  b_.CreateLifetimeStart(words);  // Lets the thousands of hooks of a large kernel share one place on the stack.
  for (size_t k = 0; k < hook.operands.size(); ++k) {
    const Scalar type = hook.operands[k]->type;
    Value* values = b_.vector(evaluate(context_, hook.operands[k], active_));
    if (type == Scalar::Bool) values = b_.from_bool(values);
    if (is_float(type)) values = b_.CreateBitCast(values, b_.vector_of(b_.getIntNTy(8 * size_of(type))));
    b_.CreateAlignedStore(b_.CreateIntCast(values, row, is_signed(type)), b_.CreateConstGEP1_64(row, words, k),
                          llvm::Align(8));
  }
  b_.call_host("call_hook", b_.getVoidTy(), {context_.cursor(), b_.getInt32(hook.site), b_.bits(active_), words});
  if (hook.result)
    context_.assign(statement, *hook.result, {b_.CreateAlignedLoad(row, words, llvm::Align(8))}, active_);
  b_.CreateLifetimeEnd(words);
}

void StatementEmitter::emit_call(const Statement& statement) {
  const ir::Call& call = *statement.as<ir::Call>();
  const size_t slots = std::max(call.arguments.size(), call.results.size());
  Value* passed = b_.slot(llvm::ArrayType::get(b_.getInt8Ty(), slots * kCallSlotBytes));
  int64_t offset = 0;
  for (const Expr& argument : call.arguments) {
    b_.CreateAlignedStore(b_.vector(evaluate(context_, argument, active_)), b_.at(passed, offset), llvm::Align(1));
    offset += kCallSlotBytes;
  }
  Value* returned = b_.CreateCall(context_.plan.functions[call.callee], {context_.cursor(), b_.bits(active_), passed});
  active_ = b_.enter(b_.mask_of_bits(returned), next_waiting(0, finished_));
  offset = 0;
  for (const ir::VariableId result : call.results) {
    llvm::Type* type = b_.vector_type(context_.function.variables[result].type);
    context_.assign(statement, result, {b_.CreateAlignedLoad(type, b_.at(passed, offset), llvm::Align(1))}, active_);
    offset += kCallSlotBytes;
  }
}

}  // namespace lanewise::cpu
