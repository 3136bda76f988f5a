#include "codegen/llvm/gangs.h"

#include "codegen/llvm/expressions.h"
#include "codegen/llvm/refill.h"

namespace lanewise::cpu {

using Layout = analysis::GangLayout::Kind;

namespace {

/// The lanes that lie before `end`, if lane 0 is at `first`.
Mask lanes_before(Builder& b, Value* first, Value* end) {
  Value* left = b.CreateSub(end, first);
  const auto lanes = [&b, left] {
    return b.to_bool(b.CreateICmpSLT(b.steps(b.getInt32Ty()), b.splat(b.CreateTrunc(left, b.getInt32Ty()))));
  };
  return {lanes, b.CreateICmpSGE(left, b.getInt64(b.width())), b.getFalse(), 3};
}

Lanes lane_from_first(Builder& b, const Mask& active) {
  Value* first = b.select_path(
      active.all, Odds::Likely, [&] { return b.getInt32(0); },
      [&] { return b.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, b.bits(active), b.getTrue()); });
  return {b.CreateNeg(first), b.getInt32(1)};
}

}  // namespace

Lanes ask_gang(Context& context, const ir::Perform& perform, const Mask& active) {
  Builder& b = context.builder;
  if (perform.op == ir::Op::LaneFromFirst) return lane_from_first(b, active);
  Value* values = b.vector(evaluate(context, perform.operands[0], active));
  Value* most = Builder::integer(values, static_cast<int64_t>(ir::Interval::of(perform.operands[0]->type).high));
  return {b.CreateIntMinReduce(b.choose(active.lanes(), values, most), true)};
}

void for_each_gang(Context& context, Value* gang_bytes, Value* row_end, llvm::function_ref<void(const Mask&)> body) {
  Builder& b = context.builder;
  const analysis::GangLayout& layout = context.plan.layout;
  const Position outside = context.position;
  std::array<Value*, 3> size = {};
  for (int axis = 0; axis < 3; ++axis) size[axis] = b.CreateZExt(context.block_size(axis), b.getInt64Ty());
  if (layout.kind == Layout::Linear)
    size = {b.CreateMul(b.CreateMul(size[0], size[1]), size[2]), b.getInt64(1), b.getInt64(1)};

  const int along = layout.axis;
  const int middle = layout.across();
  const int tile = context.plan.schedule.tile;
  const int outer = along == 2 ? 1 : 2;
  const auto* known_length = llvm::dyn_cast<llvm::ConstantInt>(size[along]);
  const bool rows_are_full =
      layout.width == 1 || (known_length != nullptr && known_length->getSExtValue() % layout.width == 0);
  Value* start = b.getInt64(0);
  Value* end = size[along];
  if (layout.kind == Layout::Fused) {
    start = b.CreateMul(b.CreateZExt(outside.block[along], b.getInt64Ty()), size[along]);
    end = b.CreateAdd(
        start, b.CreateMul(b.CreateZExt(context.cursor_field(offsetof(Cursor, count), b.getInt32Ty()), b.getInt64Ty()),
                           size[along]));
  }
  Value* gangs_in_row =
      b.CreateUDiv(b.CreateAdd(b.CreateSub(end, start), b.getInt64(layout.width - 1)), b.getInt64(layout.width));
  const auto publish = [&](int axis, Value* index) {
    context.set_cursor_field(offsetof(Cursor, first) + axis * sizeof(int64_t), index);
  };
  for (int axis = 0; axis < 3; ++axis) publish(axis, b.getInt64(0));
  const auto run_along = [&](int axis, Value* from, Value* to, int step, llvm::function_ref<void()> inside) {
    b.repeat(from, to, step, [&](Value* index) {
      context.position.first[axis] = index;
      if (!llvm::isa<llvm::Constant>(index)) publish(axis, index);
      inside();
    });
  };
  const auto run_gang = [&] {
    const std::array<Value*, 3>& first = context.position.first;
    if (gang_bytes != nullptr) {
      Value* row = b.CreateAdd(b.CreateMul(first[outer], size[middle]), first[middle]);
      if (tile > 1) row = b.CreateExactUDiv(row, b.getInt64(tile));
      Value* number = b.CreateAdd(b.CreateMul(row, gangs_in_row),
                                  b.CreateExactUDiv(b.CreateSub(first[along], start), b.getInt64(layout.width)));
      context.position.gang_memory = b.at(outside.gang_memory, b.CreateMul(number, gang_bytes));
    }
    if (context.plan.functions.size() > 1)
      context.set_cursor_field(offsetof(Cursor, this_gang), context.position.gang_memory);
    if (layout.refills) queue_threads(context, b.CreateSub(end, start));
    body(rows_are_full || layout.refills ? b.full_mask() : lanes_before(b, first[along], end));
  };
  Value* last = row_end != nullptr ? b.CreateBinaryIntrinsic(llvm::Intrinsic::smin, end, row_end) : end;
  if (layout.refills) last = b.CreateAdd(start, b.getInt64(1));
  run_along(outer, b.getInt64(0), size[outer], 1, [&] {
    run_along(middle, b.getInt64(0), size[middle], tile,
              [&] { run_along(along, start, last, layout.width, run_gang); });
  });
  context.position = outside;
}

}  // namespace lanewise::cpu
