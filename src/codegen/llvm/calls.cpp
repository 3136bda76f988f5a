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

void StatementEmitter::emit_tap(const Statement& statement) {
  const ir::Perform& tap = *statement.as<ir::Perform>();
  llvm::Type* pointer = b_.getPtrTy();
  Value* taps = context_.frame_field(offsetof(Frame, taps), pointer);
  Value* self = b_.CreateLoad(pointer, b_.CreateConstGEP1_64(pointer, taps, tap.site));
  Value* lanes = b_.bits(active_);
  Value* thread = b_.getInt32(0);
  for (int axis = 2; axis >= 0; --axis) {
    thread = b_.CreateAdd(b_.CreateMul(thread, context_.block_size(axis)),
                          b_.CreateTrunc(context_.position.first[axis], b_.getInt32Ty()));
  }
  Value* lowest = b_.CreateZExt(b_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, lanes, b_.getTrue()), b_.getInt64Ty());
  const Lanes words = evaluate(context_, tap.operands[1], active_);
  Value* word = words.is_uniform() ? words.value : b_.CreateExtractElement(b_.vector(words), lowest);
  const auto call = [&](size_t field, llvm::ArrayRef<Value*> positions) -> Value* {
    llvm::SmallVector<Value*> arguments = {self, lanes, thread, word};
    arguments.append(positions.begin(), positions.end());
    llvm::SmallVector<llvm::Type*> types;
    for (Value* argument : arguments) types.push_back(argument->getType());
    llvm::CallInst* result = b_.CreateCall(llvm::FunctionType::get(b_.getInt1Ty(), types, false),
                                           b_.CreateLoad(pointer, b_.at(self, static_cast<int64_t>(field))), arguments);
    result->setDoesNotThrow();
    return result;
  };
  const Lanes position = evaluate(context_, tap.operands[0], active_);
  Value* answer = nullptr;
  if (position.is_varying()) {
    // Many are contiguous after all, such as an index that might have been negative.
    Value* staged = b_.stage(position.value);
    const Lanes run = {b_.CreateSub(b_.lane_of(staged, b_.getInt64Ty(), lowest), lowest), b_.getInt64(1)};
    answer = b_.select_path(
        b_.any(b_.CreateICmpNE(position.value, b_.vector(run)), active_), Odds::Even,
        [&] { return call(offsetof(Tap, scattered), {staged}); },
        [&] { return call(offsetof(Tap, linear), {run.value, run.stride}); });
  } else {
    answer = call(offsetof(Tap, linear), {position.value, position.is_uniform() ? b_.getInt64(0) : position.stride});
  }
  if (tap.result) context_.assign(statement, *tap.result, {answer}, active_);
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
