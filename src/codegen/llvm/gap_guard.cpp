#include "codegen/llvm/gap_guard.h"

#include <algorithm>
#include <span>

#include "analysis/array_arguments.h"
#include "ir/ranges.h"
#include "support/gaps.h"

namespace lanewise::cpu {
namespace {

constexpr int kLevelWords = 4;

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

GapGuard::GapGuard(Context& context, const ir::Access& access, const Mask& active, AccessInfo& info) {
  const ir::BufferId buffer = access.buffer_id();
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
  info_ = info;

  std::span<const ir::Interval> sizes = plan.assumptions.inputs;  // The extents, then the strides.
  if (!sizes.empty()) sizes = sizes.subspan(info.word + 1, size_t{2} * array.ndim);
  if (plan.bounds.bytes(buffer)) {
    std::vector<int64_t> known;
    for (const ir::Interval& size : sizes) known.push_back(static_cast<int64_t>(size.low));
    const Gaps gaps(array.ndim, known.data(), known.data() + array.ndim, array.unit, array.element.size());
    for (const Gap gap : gaps.list()) levels_.push_back(level_of(b, b.getInt64(gap.period), b.getInt64(gap.filled)));
    return;
  }
  const bool has_dense_axis = std::ranges::any_of(sizes.subspan(sizes.size() / 2), [&](ir::Interval stride) {
    return stride.single() && stride.low * array.unit == array.element.size();
  });
  level_count_ = array.ndim - (has_dense_axis ? 1 : 0);
  if (level_count_ == 0) return;
  cursor_ = context.cursor();
  if (!access.in_bounds) indices_ = guard_indices(context, access, active, array, info.word);
  if (access.in_bounds || indices_) found_ = b.slot(llvm::ArrayType::get(b.getInt64Ty(), kLevelWords * level_count_));
  b.once([&]() -> Value* {
    if (found_ != nullptr) return b.CreateStore(b.getInt64(0), found_);
    levels_ = ask_for_levels(b);
    return cursor_;
  });
}

GapGuard::Level GapGuard::level_of(Builder& b, Value* period, Value* filled) const {
  Value* unit = b.getInt64(info_.unit);
  return {b.CreateUDiv(period, unit), b.CreateSDiv(b.CreateSub(filled, b.getInt64(info_.size)), unit)};
}

std::vector<GapGuard::Level> GapGuard::ask_for_levels(Builder& b) const {
  std::vector<Level> levels;
  Value* described = b.constant_data(&info_, sizeof info_);
  for (int depth = level_count_ - 1; depth >= 0; --depth) {
    Value* gap = b.call_host("find_gap", llvm::StructType::get(b.getInt64Ty(), b.getInt64Ty()),
                             {cursor_, described, b.getInt32(depth)});
    Level& level = levels.emplace_back(level_of(b, b.CreateExtractValue(gap, 0), b.CreateExtractValue(gap, 1)));
    level.reciprocal = b.CreateAdd(b.CreateUDiv(b.getInt64(UINT64_MAX), level.period), b.getInt64(1));
    level.inverse =
        b.CreateFDiv(llvm::ConstantFP::get(b.getDoubleTy(), 1), b.CreateSIToFP(level.period, b.getDoubleTy()));
  }
  return levels;
}

std::vector<GapGuard::Level> GapGuard::levels(Builder& b) const {
  if (found_ == nullptr) return levels_;
  const auto word = [&](int index) { return b.CreateConstGEP1_64(b.getInt64Ty(), found_, index); };
  // Volatile, so that these stay out of the registers of the usual path.
  const auto read = [&](int index, llvm::Type* type) { return b.CreateLoad(type, word(index), true); };
  llvm::Type* integer = b.getInt64Ty();
  b.take_path(
      b.CreateIsNotNull(read(0, integer)), Odds::AlmostCertain, [] {},
      [&] {
        int index = 0;
        for (const auto& [period, last, reciprocal, inverse] : ask_for_levels(b)) {
          for (Value* part : {period, last, reciprocal, inverse}) b.CreateStore(part, word(index++), true);
        }
      });
  std::vector<Level> levels;
  for (int at = 0; at < kLevelWords * level_count_; at += kLevelWords)
    levels.push_back({read(at, integer), read(at + 1, integer), read(at + 2, integer), read(at + 3, b.getDoubleTy())});
  return levels;
}

bool GapGuard::is_proved_clear(Builder& b, const ir::Expr& offset, Value* lowest) const {
  const auto* origin = llvm::dyn_cast<llvm::ConstantInt>(lowest);
  Lattice lattice;
  if (origin == nullptr || levels_.empty() || levels_.front().reciprocal != nullptr || !lattice.add(offset, 1))
    return false;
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
  for (const Level& level : levels(b)) {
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
    if (info_.size > info_.element_bytes) clear = b.both(clear, b.CreateIsNotNeg(level.last));
  }
  return clear;
}

Value* GapGuard::lanes_in_gaps(Builder& b, Value* positions) const {
  llvm::Type* type = b.getIntNTy(fits_32_bits_ ? 32 : 64);
  positions = b.CreateTrunc(positions, b.vector_of(type));
  Value* in_gap = llvm::Constant::getNullValue(b.vector_of(b.getInt1Ty()));
  for (const Level& level : levels(b)) {
    Value* period = b.splat(b.CreateTrunc(level.period, type));
    if (level.reciprocal == nullptr || !fits_32_bits_) {
      positions = b.CreateURem(positions, period);
    } else {
      // Processors divide no vectors of integers. In doubles the quotient is exact, once it is moved off the edge.
      const auto real = [&](double value) { return llvm::ConstantFP::get(b.getDoubleTy(), value); };
      Value* middles = b.CreateFAdd(b.CreateUIToFP(positions, b.vector_of(b.getDoubleTy())), b.splat(real(0.5)));
      Value* quotients =
          b.CreateFreeze(b.CreateFPToSI(b.CreateFMul(middles, b.splat(level.inverse)), positions->getType()));
      positions = b.CreateSub(positions, b.CreateMul(quotients, period));
    }
    in_gap = b.CreateOr(in_gap, b.CreateICmpUGT(positions, b.splat(b.CreateTrunc(level.last, type))));
    if (info_.size > info_.element_bytes)
      in_gap = b.CreateOr(in_gap, b.CreateVectorSplat(b.width(), b.CreateIsNeg(level.last)));
  }
  return in_gap;
}

}  // namespace lanewise::cpu
