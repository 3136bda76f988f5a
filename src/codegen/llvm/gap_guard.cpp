#include "codegen/llvm/gap_guard.h"

#include <algorithm>
#include <span>

#include "analysis/array_arguments.h"
#include "ir/ranges.h"
#include "support/gaps.h"

namespace lanewise::cpu {
namespace {

/// An offset as `start` plus, for each term, from none to `count` times its `step`.
struct Lattice {
  /// Far enough below 2**63 for sums of terms not to wrap.
  static constexpr ir::Wide kLargest = ir::Wide{1} << 50;
  struct Term {
    ir::Wide step, count;
  };

  ir::Wide start = 0;
  std::vector<Term> terms;

  /// Adds `value * factor`, unless the numbers get too large.
  bool add(const ir::Expr& value, ir::Wide factor) {
    const auto is_moderate = [](ir::Wide number) { return -kLargest < number && number < kLargest; };
    const auto& [low, high] = value->range;
    if (!is_moderate(factor) || !is_moderate(low * factor) || !is_moderate(high * factor)) return false;
    const std::vector<ir::Expr>& operands = value->operands;
    const ir::Op op = value->op;
    const bool is_linear = op == ir::Op::Convert || op == ir::Op::Add || op == ir::Op::Sub || op == ir::Op::Mul;
    if (is_linear && is_integer(operands[0]->type) && !ir::may_wrap(*value)) {
      if (op == ir::Op::Convert) return add(operands[0], factor);
      if (op != ir::Op::Mul) return add(operands[0], factor) && add(operands[1], op == ir::Op::Add ? factor : -factor);
      for (const int side : {0, 1}) {
        if (const auto number = ir::integer_value(operands[side])) return add(operands[1 - side], factor * *number);
      }
    }
    start += low * factor;
    terms.push_back({factor, high - low});
    return true;
  }
};

}  // namespace

GapGuard::GapGuard(Context& context, ir::BufferId buffer, AccessInfo& info) {
  const Plan& plan = context.plan;
  if (plan.assumptions.gapless) return;
  ArrayType array;
  analysis::for_each_array_argument(plan.module.argument_types, [&](const ArrayType& each, size_t word) {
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
      levels_.back().reciprocal =
          b.CreateAdd(b.CreateUDiv(b.getInt64(UINT64_MAX), levels_.back().period), b.getInt64(1));
    }
    return described;
  });
}

bool GapGuard::is_proved_clear(Builder& b, const ir::Expr& offset, Value* lowest) const {
  const auto* origin = llvm::dyn_cast<llvm::ConstantInt>(lowest);
  Lattice lattice;
  if (origin == nullptr || levels_.front().reciprocal != nullptr || !lattice.add(offset, 1)) return false;
  const auto number = [&](ir::Wide value) { return b.getInt64(static_cast<int64_t>(value)); };
  llvm::SmallVector<Walk, 2> walks;
  for (const auto& [step, count] : lattice.terms) walks.push_back({number(step), number(count)});
  const ir::Wide start = lattice.start - origin->getSExtValue();
  return start >= 0 && is_clear(b, number(start), std::move(walks)) == b.getTrue();  // Constants fold.
}

// Any multiple of the period may be taken from a position or a step: the wrong one only makes a clear access look
// doubtful. So an estimate of the quotient will do.
Value* GapGuard::is_clear(Builder& b, Value* start, llvm::SmallVector<Walk, 2> walks) const {
  Value* clear = b.getTrue();
  for (const Level& level : levels_) {
    if (level.reciprocal == nullptr) {
      start = b.CreateURem(start, level.period);
    } else {
      Value* product =
          b.CreateMul(b.CreateZExt(start, b.getInt128Ty()), b.CreateZExt(level.reciprocal, b.getInt128Ty()));
      start = b.CreateSub(start, b.CreateMul(b.CreateTrunc(b.CreateLShr(product, 64), b.getInt64Ty()), level.period));
    }
    Value *low = start, *high = start;
    for (Walk& walk : walks) {
      if (walk.step != b.getInt64(1)) walk.step = b.CreateSRem(walk.step, level.period);
      Value* reach = b.CreateMul(walk.step, walk.count);
      Value* descends = b.CreateIsNeg(walk.step);
      low = b.CreateSelect(descends, b.CreateAdd(low, reach), low);
      high = b.CreateSelect(descends, high, b.CreateAdd(high, reach));
    }
    clear = b.both(clear, b.both(b.CreateICmpULE(low, high), b.CreateICmpULE(high, level.last)));
  }
  return clear;
}

Value* GapGuard::lanes_in_gaps(Builder& b, Value* positions) const {
  llvm::Type* type = b.getIntNTy(fits_32_bits_ ? 32 : 64);
  positions = b.CreateTrunc(positions, b.vector_of(type));
  Value* in_gap = llvm::Constant::getNullValue(b.vector_of(b.getInt1Ty()));
  for (const Level& level : levels_) {
    Value* period = b.splat(b.CreateTrunc(level.period, type));
    if (level.reciprocal == nullptr || !fits_32_bits_) {
      positions = b.CreateURem(positions, period);
    } else {
      // Processors divide no vectors of integers. In doubles the quotient is exact, once it is moved off the edge.
      const auto real = [&](double value) { return llvm::ConstantFP::get(b.getDoubleTy(), value); };
      Value* inverse = b.once([&] { return b.CreateFDiv(real(1), b.CreateSIToFP(level.period, b.getDoubleTy())); });
      Value* middles = b.CreateFAdd(b.CreateUIToFP(positions, b.vector_of(b.getDoubleTy())), b.splat(real(0.5)));
      Value* quotients = b.CreateFreeze(b.CreateFPToSI(b.CreateFMul(middles, b.splat(inverse)), positions->getType()));
      positions = b.CreateSub(positions, b.CreateMul(quotients, period));
    }
    in_gap = b.CreateOr(in_gap, b.CreateICmpUGT(positions, b.splat(b.CreateTrunc(level.last, type))));
  }
  return in_gap;
}

}  // namespace lanewise::cpu
