#include "codegen/llvm/private_sums.h"

#include <algorithm>

namespace lanewise::cpu {
namespace {

Value* bytes_of(Context& context, ir::BufferId buffer) { return context.array_bound(buffer, offsetof(ByteRange, end)); }

void for_each_private_array(Context& context, llvm::function_ref<void(ir::BufferId)> body) {
  for (ir::BufferId id = 0; id < context.plan.placements.size(); ++id) {
    context.builder.take_path(sums_privately(context, id), Odds::Even, [&] { body(id); }, [] {});
  }
}

}  // namespace

Value* sums_privately(Context& context, ir::BufferId buffer) {
  Builder& b = context.builder;
  const int size = context.plan.placements[buffer].summed;
  if (size == 0) return b.getFalse();
  return b.once([&] {
    Value* threads = b.CreateZExt(context.cursor_field(offsetof(Cursor, count), b.getInt32Ty()), b.getInt64Ty());
    for (int axis = 0; axis < 3; ++axis)
      threads = b.CreateMul(threads, b.CreateZExt(context.block_size(axis), b.getInt64Ty()));
    // The copy pays only if there are more threads than elements to clear and hand in.
    Value* most = b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, b.CreateMul(threads, b.getInt64(size / 2)),
                                          b.getInt64(kMostPrivateSumBytes));
    return b.CreateICmpULT(b.CreateSub(bytes_of(context, buffer), b.getInt64(1)), most);
  });
}

Value* private_sums(Context& context, ir::BufferId buffer) {
  return context.in_block_memory(context.plan.placements[buffer].offset);
}

void clear_private_sums(Context& context) {
  Builder& b = context.builder;
  for_each_private_array(context, [&](ir::BufferId id) {
    b.CreateMemSet(private_sums(context, id), b.getInt8(0), bytes_of(context, id), llvm::Align(64));
  });
}

void hand_in_private_sums(Context& context) {
  Builder& b = context.builder;
  for_each_private_array(context, [&](ir::BufferId id) {
    const Placement& placement = context.plan.placements[id];
    b.call_host("hand_in_sums", b.getVoidTy(),
                {private_sums(context, id), context.input_word(placement.word, b.getPtrTy()), bytes_of(context, id),
                 b.getInt32(placement.summed)});
  });
}

void hand_in_private_sums_if_due(Context& context, Value* is_cancelled) {
  if (std::ranges::none_of(context.plan.placements, &Placement::summed)) return;
  Builder& b = context.builder;
  llvm::AllocaInst* visits = b.slot(b.getInt16Ty());
  b.once([&] { return b.CreateStore(b.getInt16(0), visits); });
  Value* count = b.CreateAdd(b.load(visits), b.getInt16(1));
  b.CreateStore(count, visits);
  b.take_path(
      b.CreateAnd(b.CreateIsNotNull(count), b.CreateNot(is_cancelled)), Odds::AlmostCertain, [] {},
      [&] { hand_in_private_sums(context); });
}

}  // namespace lanewise::cpu
