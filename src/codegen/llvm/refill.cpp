#include "codegen/llvm/refill.h"

namespace lanewise::cpu {
namespace {

Value* count_bits(Builder& b, Value* bits) { return b.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, bits); }

}  // namespace

void queue_threads(Context& context, Value* count) {
  Builder& b = context.builder;
  context.queue = {b.slot(b.getInt32Ty()), b.slot(b.vector_type(Scalar::Int32)), b.CreateTrunc(count, b.getInt32Ty())};
  b.CreateStore(b.getInt32(0), context.queue.taken);
  b.CreateStore(b.splat(b.getInt32(0)), context.queue.held);
}

Lanes use_thread_queue(Context& context, const ir::Perform& perform, const Mask& active) {
  Builder& b = context.builder;
  const auto& [taken_slot, held, count] = context.queue;
  Value* taken = b.load(taken_slot);
  Value* bits = b.bits(active);
  if (perform.op == ir::Op::WantsThreads) {
    const auto idle = std::max<int>(static_cast<int>(perform.operands[0]->range.low) * b.width() / 8, 1);
    Value* most_active = b.CreateSelect(b.CreateICmpSLT(taken, count), b.getInt32(b.width() - idle), b.getInt32(0));
    return {b.CreateICmpULE(count_bits(b, bits), most_active)};
  }
  Value* ones = b.splat(b.getInt32(1));
  Value* lower_lanes = b.CreateSub(b.CreateShl(ones, b.steps(b.getInt32Ty())), ones);
  Value* numbers = b.CreateAdd(b.splat(taken), count_bits(b, b.CreateAnd(b.splat(bits), lower_lanes)));
  b.CreateStore(b.CreateAdd(taken, count_bits(b, bits)), taken_slot);
  Value* all_numbers = b.choose(active.lanes(), numbers, b.load(held));
  b.CreateStore(all_numbers, held);
  context.set_cursor_field(offsetof(Cursor, threads), all_numbers);
  return {b.CreateSelect(b.CreateICmpSLT(numbers, b.splat(count)), numbers, b.splat(b.getInt32(-1)))};
}

}  // namespace lanewise::cpu
