#include "codegen/llvm/late_sums.h"

#include <algorithm>

#include "codegen/llvm/sum_log.h"

namespace lanewise::cpu {
namespace {

Value* frame_of(Context& context) { return context.cursor_field(offsetof(Cursor, frame), context.builder.getPtrTy()); }
Value* bytes_of(Context& context, ir::BufferId buffer) { return context.array_bound(buffer, offsetof(ByteRange, end)); }

void for_each_private_array(Context& context, llvm::function_ref<void(ir::BufferId)> body) {
  for (ir::BufferId id = 0; id < context.plan.placements.size(); ++id) {
    context.builder.take_path(sums_privately(context, id), Odds::Even, [&] { body(id); }, [] {});
  }
}

void replay_log(Context& context, ir::BufferId buffer) {
  Builder& b = context.builder;
  const Placement& placement = context.plan.placements[buffer];
  llvm::AllocaInst* count = context.logged_sums.at(buffer);
  b.call_cold("replay_sums", b.getVoidTy(),
              {frame_of(context), context.in_block_memory(*placement.log), b.load(count),
               b.getInt32(static_cast<uint32_t>(*placement.summed))});
  b.CreateStore(b.getInt64(0), count);
}

}  // namespace

Value* sums_privately(Context& context, ir::BufferId buffer) {
  Builder& b = context.builder;
  const Placement& placement = context.plan.placements[buffer];
  if (!placement.has_private_sums) return b.getFalse();
  return b.once([&] {
    Value* threads = b.CreateZExt(context.cursor_field(offsetof(Cursor, count), b.getInt32Ty()), b.getInt64Ty());
    for (int axis = 0; axis < 3; ++axis)
      threads = b.CreateMul(threads, b.CreateZExt(context.block_size(axis), b.getInt64Ty()));
    // The copy pays only if there are more threads than elements to clear and hand in.
    Value* most =
        b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, b.CreateMul(threads, b.getInt64(size_of(*placement.summed) / 2)),
                                b.getInt64(kMostPrivateSumBytes));
    return b.CreateICmpULT(b.CreateSub(bytes_of(context, buffer), b.getInt64(1)), most);
  });
}

Value* private_sums(Context& context, ir::BufferId buffer) {
  return context.in_block_memory(context.plan.placements[buffer].offset);
}

void log_sums(Context& context, ir::BufferId buffer, Value* addresses, Value* terms, Value* lanes) {
  Builder& b = context.builder;
  llvm::AllocaInst* count = context.logged_sums.at(buffer);
  Value* log = context.in_block_memory(*context.plan.placements[buffer].log);
  llvm::Type* type = terms->getType()->getScalarType();
  const auto append = [&](Value* where, Value* what, int entries) {
    Value* used = b.load(count);
    Value* slot = b.CreateGEP(type, b.at(log, int64_t{offsetof(SumLog, terms)}), used);
    b.in_region(b.CreateAlignedStore(where, b.CreateGEP(b.getPtrTy(), log, used), llvm::Align(8)), "log");
    b.in_region(b.CreateAlignedStore(what, slot, llvm::Align(4)), "log");
    b.CreateStore(b.CreateAdd(used, b.getInt64(entries)), count);
  };
  const auto append_some = [&] {
    Value *places = b.stage(addresses), *staged = b.stage(terms);
    b.for_each_lane(
        lanes, [&](Value* lane) { append(b.lane_of(places, b.getPtrTy(), lane), b.lane_of(staged, type, lane), 1); });
  };
  if (terms->getType()->isVectorTy()) {
    b.take_path(
        b.CreateICmpEQ(lanes, b.full_bits()), Odds::Even, [&] { append(addresses, terms, b.width()); }, append_some);
  } else {
    append(addresses, terms, 1);
  }
  b.take_path(
      b.CreateICmpULE(b.load(count), b.getInt64(SumLog::kCapacity - b.width())), Odds::AlmostCertain, [] {},
      [&] { replay_log(context, buffer); });
}

void start_late_sums(Context& context) {
  Builder& b = context.builder;
  for (ir::BufferId id = 0; id < context.plan.placements.size(); ++id) {
    if (context.plan.placements[id].log) b.CreateStore(b.getInt64(0), context.logged_sums[id] = b.slot(b.getInt64Ty()));
  }
  for_each_private_array(context, [&](ir::BufferId id) {
    b.CreateMemSet(private_sums(context, id), b.getInt8(0), bytes_of(context, id), llvm::Align(64));
  });
}

void hand_in_late_sums(Context& context) {
  Builder& b = context.builder;
  for_each_private_array(context, [&](ir::BufferId id) {
    const Placement& placement = context.plan.placements[id];
    Value* frame = placement.log ? frame_of(context) : llvm::Constant::getNullValue(b.getPtrTy());
    b.call_cold("hand_in_sums", b.getVoidTy(),
                {frame, private_sums(context, id), context.input_word(placement.word, b.getPtrTy()),
                 bytes_of(context, id), b.getInt32(size_of(*placement.summed))});
  });
  for (const auto& [id, count] : context.logged_sums) replay_log(context, id);
}

void hand_in_late_sums_if_due(Context& context, Value* is_cancelled) {
  if (context.logged_sums.empty() && std::ranges::none_of(context.plan.placements, &Placement::has_private_sums))
    return;
  Builder& b = context.builder;
  llvm::AllocaInst* visits = b.slot(b.getInt16Ty());
  b.once([&] { return b.CreateStore(b.getInt16(0), visits); });
  Value* count = b.CreateAdd(b.load(visits), b.getInt16(1));
  b.CreateStore(count, visits);
  b.take_path(
      b.CreateAnd(b.CreateIsNotNull(count), b.CreateNot(is_cancelled)), Odds::AlmostCertain, [] {},
      [&] { hand_in_late_sums(context); });
}

}  // namespace lanewise::cpu
