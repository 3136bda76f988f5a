#include "codegen/llvm/gap_guard.h"

#include <algorithm>
#include <span>

#include "passes/array_arguments.h"
#include "support/gaps.h"

namespace lanewise::cpu {

GapGuard::GapGuard(Context& context, ir::BufferId buffer, AccessInfo& info) {
  const Plan& plan = context.plan;
  if (plan.assumptions.gapless) return;
  ArrayType array;
  passes::for_each_array_argument(plan.module.argument_types, [&](const ArrayType& each, size_t word) {
    if (plan.module.inputs[word].id == buffer) array = each;
  });
  if (!Gaps::are_reachable(array)) return;

  info.axes = array.ndim;
  info.stride_unit = array.unit;
  info.element_bytes = array.element.size();
  fits_32_bits_ = plan.assumptions.small_arrays && info.unit == array.unit;
  Builder& b = context.builder;
  const auto add_level = [&](Value* period, Value* filled) {
    Value* unit = b.getInt64(info.unit);
    levels_.push_back({b.CreateUDiv(period, unit), b.CreateSDiv(b.CreateSub(filled, b.getInt64(info.size)), unit)});
  };

  std::span<const ir::Interval> sizes = plan.assumptions.inputs;  // The extents, then the strides.
  if (!sizes.empty()) sizes = sizes.subspan(info.word + 1, size_t{2} * array.ndim);
  if (plan.bounds.bytes(buffer)) {
    std::vector<int64_t> known;
    for (const ir::Interval& size : sizes) known.push_back(static_cast<int64_t>(size.low));
    const Gaps gaps(array.ndim, known.data(), known.data() + array.ndim, array.unit, array.element.size());
    for (const Gap gap : gaps.list()) add_level(b.getInt64(gap.period), b.getInt64(gap.filled));
    return;
  }
  const bool has_dense_axis = std::ranges::any_of(sizes.subspan(sizes.size() / 2), [&](ir::Interval stride) {
    return stride.single() && stride.low * array.unit == array.element.size();
  });
  b.once([&] {
    Value* described = b.constant_data(&info, sizeof info);
    for (int level = array.ndim - (has_dense_axis ? 2 : 1); level >= 0; --level) {
      Value* gap = b.call_host("find_gap", llvm::StructType::get(b.getInt64Ty(), b.getInt64Ty()),
                               {context.cursor(), described, b.getInt32(level)});
      add_level(b.CreateExtractValue(gap, 0), b.CreateExtractValue(gap, 1));
    }
    return described;
  });
}

Value* GapGuard::is_clear(Builder& b, Value* start, llvm::SmallVector<Walk, 2> walks) const {
  Value* clear = b.getTrue();
  for (const Level& level : levels_) {
    start = b.CreateURem(start, level.period);
    Value *low = start, *high = start;
    for (Walk& walk : walks) {
      walk.step = b.CreateSRem(walk.step, level.period);
      Value* reach = b.CreateMul(walk.step, walk.count);
      Value* descends = b.CreateIsNeg(walk.step);
      low = b.CreateSelect(descends, b.CreateAdd(low, reach), low);
      high = b.CreateSelect(descends, high, b.CreateAdd(high, reach));
    }
    clear = b.both(clear, b.both(b.CreateIsNotNeg(low), b.CreateICmpSLE(high, level.last)));
  }
  return clear;
}

Value* GapGuard::lanes_in_gaps(Builder& b, Value* positions) const {
  llvm::Type* type = b.getIntNTy(fits_32_bits_ ? 32 : 64);
  positions = b.CreateTrunc(positions, b.vector_of(type));
  Value* in_gap = llvm::Constant::getNullValue(b.vector_of(b.getInt1Ty()));
  for (const Level& level : levels_) {
    positions = b.CreateURem(positions, b.splat(b.CreateTrunc(level.period, type)));
    in_gap = b.CreateOr(in_gap, b.CreateICmpUGT(positions, b.splat(b.CreateTrunc(level.last, type))));
  }
  return in_gap;
}

}  // namespace lanewise::cpu
