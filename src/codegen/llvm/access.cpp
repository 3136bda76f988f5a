#include "codegen/llvm/access.h"

#include <array>
#include <bit>

#include "analysis/linear_form.h"
#include "codegen/llvm/expressions.h"
#include "ir/addresses.h"
#include "ir/blocks.h"
#include "ir/ranges.h"
#include "support/text.h"

namespace lanewise::cpu {

using analysis::Shape;
using ir::Expr;
using ir::Op;

namespace {

/// A smaller output is better kept in the caches, whatever the schedule says.
constexpr int64_t kNeverStreamedBytes = int64_t{1} << 20;
/// Lanes that are no further apart cannot wrap round between two that are inside an array.
constexpr int64_t kLongestStride = int64_t{1} << 40;

std::optional<int64_t> known(Value* value) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(value);
  return constant != nullptr ? std::optional(constant->getSExtValue()) : std::nullopt;
}

Value* plus(Builder& b, Value* x, Value* y) { return known(x) == 0 ? y : known(y) == 0 ? x : b.CreateAdd(x, y); }
Value* times(Builder& b, Value* x, Value* y) {
  if (known(x) == 1 || known(y) == 0) return y;
  return known(y) == 1 || known(x) == 0 ? x : b.CreateMul(x, y);
}

/// The most that a sum of products can be, if each of its narrow indices is read as a uint32. Nothing if a part may be
/// negative or huge.
std::optional<ir::Wide> highest_with_unsigned_indices(const Expr& term) {
  if (term->op == Op::Wrap)
    return term->operands[0]->range.fits(Scalar::Int32) ? std::optional(ir::Wide{UINT32_MAX}) : std::nullopt;
  if (term->op == Op::Convert && size_of(term->type) == 8 && is_signed(term->operands[0]->type) &&
      term->operands[0]->op == Op::Wrap)
    return highest_with_unsigned_indices(term->operands[0]);
  const bool has_index = any_node(term, [](const Expr& node) { return node->op == Op::Wrap; });
  if (!has_index) return term->range.low >= 0 ? std::optional(term->range.high) : std::nullopt;
  if ((term->op != Op::Add && term->op != Op::Mul) || size_of(term->type) != 8) return std::nullopt;
  const std::optional<ir::Wide> x = highest_with_unsigned_indices(term->operands[0]);
  const std::optional<ir::Wide> y = highest_with_unsigned_indices(term->operands[1]);
  if (!x || !y || *x > INT64_MAX || *y > INT64_MAX) return std::nullopt;
  const ir::Wide highest = term->op == Op::Add ? *x + *y : *x * *y;
  return highest <= INT64_MAX ? std::optional(highest) : std::nullopt;
}

/// Whether the blocks along one of the axes of `block` all have this `offset`, as far as its positions show.
bool ignores_an_axis(const Expr& offset, Dim3 block) {
  std::array<bool, 3> is_read = {};
  for_each_node(offset, [&](const Expr& node) {
    if (node->op == Op::GlobalIdx || node->op == Op::BlockIdx) is_read.at(node->id) = true;
  });
  return (block.x > 1 && !is_read[0]) || (block.y > 1 && !is_read[1]) || (block.z > 1 && !is_read[2]);
}

}  // namespace

Access::Access(Context& context, const ir::Access& access, const Mask& active)
    : context_(context),
      b_(context.builder),
      active_(active),
      info_{.word = -1,
            .site = access.site,
            .scale = static_cast<uint32_t>(access.unit),
            .kind = !access.writes() ? AccessInfo::Kind::Load
                    : access.reads() ? AccessInfo::Kind::Atomic
                                     : AccessInfo::Kind::Store,
            .size = static_cast<uint8_t>(access.width()),
            .unit = static_cast<uint8_t>(access.unit)},
      element_(b_.type(access.type == Scalar::Bool ? Scalar::UInt8 : access.type)),
      space_(context.plan.module.buffers[access.buffer_id()].space),
      is_guarded_already_(access.in_bounds),
      offsets_(access.offset->range),
      first_(b_.getInt64(0)),
      stride_(b_.getInt64(0)),
      guess_holds_(b_.getTrue()) {
  if (const auto copy = context.plan.row_sites.find(access.site); copy != context.plan.row_sites.end()) {
    info_.site = copy->second.site;
    info_.row = copy->second.row;
  }
  find_bounds(access.buffer_id());
  is_same_in_other_gangs_ = ignores_an_axis(access.offset, context.plan.assumptions.block.value_or(Dim3()));
  if (space_ == Space::Global) gaps_ = GapGuard(context, access, active, info_);
  is_proved_ = context.plan.bounds.contain(access);
  if (is_proved_ && has_gaps() && gaps_.is_proved_clear(b_, access.offset, lowest_)) gaps_ = {};
  reads_indices_as_unsigned_ = b_.width() == 1 && !is_proved_ && known(lowest_) == 0 &&
                               (known(count_) ? *known(count_) <= INT32_MAX : has_small_array_) &&
                               highest_with_unsigned_indices(access.offset).has_value();
  // In the steps of a scan, the stride grows as lanes drop out, and would take those far outside the array.
  const bool is_sparse = space_ == Space::Shared && !active.is_full() && !is_guarded_already_ &&
                         context.divergence.shape_unless_wrapped(access.offset).kind == Shape::Kind::Strided;
  is_sparse ? add_varying(access.offset, evaluate(context, access.offset, active), b_.getInt64(1))
            : add_term(access.offset, b_.getInt64(1));
  if (varying_ == nullptr) return;
  if (info_.kind != AccessInfo::Kind::Atomic && !is_sparse) guess_contiguous();
  guess_narrow();
}

/// Guesses that each part of the offset is so small that all can be multiplied out and added in 32 bits.
void Access::guess_narrow() {
  Value* const stride = stride_;
  const std::vector<Speculation> speculations = speculations_;
  stop_speculating();
  const int64_t largest = INT32_MAX / (std::ssize(terms_) + (known(stride) != 0 ? 1 : 0));
  const bool is_small = known(count_) ? *known(count_) <= largest : has_small_array_;
  if (varying_->getType()->getScalarSizeInBits() == 32 || !is_small || is_proved_ || info_.lane_bytes != 0) return;

  llvm::Type* word = b_.getInt32Ty();
  // LLVM moves a division of doubles out of loops, and not one of integers.
  const auto limit_for = [&](Value* factor) {
    llvm::Type* real = b_.getDoubleTy();
    Value* size = b_.CreateSIToFP(b_.CreateSelect(b_.CreateIsNull(factor), b_.getInt64(1), factor), real);
    size = b_.CreateSelect(b_.CreateIsNeg(factor), b_.CreateFNeg(size), size);
    return b_.CreateFPToSI(b_.CreateFDiv(llvm::ConstantFP::get(real, static_cast<double>(largest)), size), word);
  };
  const auto doubt = [&](Value* lanes) {
    doubts_ = doubts_ != nullptr ? b_.CreateOr(doubts_, b_.to_bool(lanes)) : b_.to_bool(lanes);
  };
  Value* sum = b_.vector({b_.getInt32(0), b_.CreateTrunc(stride, word)});
  for (const VaryingTerm& term : terms_) {
    Value* low = b_.CreateTrunc(term.vector, b_.vector_of(word));
    if (low != term.vector) {
      Value* high = b_.CreateTrunc(b_.CreateLShr(term.vector, 32), low->getType());
      doubt(b_.CreateICmpNE(high, b_.CreateAShr(low, 31)));
    }
    Value* limit = limit_for(term.factor);
    const ir::Interval range = term.range.fits(Scalar::Int64) ? term.range : ir::Interval::of(Scalar::Int64);
    const bool is_alone = known(limit) == INT32_MAX && known(term.factor) == 1;
    if (!is_alone && range.high > known(limit).value_or(0)) doubt(b_.CreateICmpSGT(low, b_.splat(limit)));
    if (!is_alone && range.low < -known(limit).value_or(0)) doubt(b_.CreateICmpSLT(low, b_.splat(b_.CreateNeg(limit))));
    sum = b_.CreateAdd(sum,
                       known(term.factor) == 1 ? low : b_.CreateMul(low, b_.splat(b_.CreateTrunc(term.factor, word))));
  }
  const int64_t longest = largest / b_.width();
  guess_holds_ = b_.both(all_hold(speculations),
                         b_.CreateICmpULE(b_.CreateAdd(stride, b_.getInt64(longest)), b_.getInt64(2 * longest)));
  exact_ = std::exchange(varying_, sum);
}

Value* Access::all_hold(std::span<const Speculation> speculations) {
  Value* hold = b_.getTrue();
  for (const Speculation& speculation : speculations) {
    if (speculation.is_tested_by_bounds) continue;
    const int64_t reach = *known(speculation.index.stride) * (b_.width() - 1);
    Value* least = b_.getInt64(std::max<int64_t>(-reach, 0));
    hold = b_.both(hold, b_.CreateICmpULT(b_.CreateSub(speculation.index.value, least), b_.getInt64(int64_t{1} << 62)));
  }
  return hold;
}

/// As in `if is_inner: a[i - 1]`, where the lane with -1 is idle.
Value* Access::hold_in_active_lanes() {
  const auto [lowest, highest] = outermost_lanes();
  Value* hold = b_.getTrue();
  for (const Speculation& speculation : speculations_) {
    const auto& [first, stride] = speculation.index;
    Value* least = b_.CreateAdd(first, b_.CreateMul(stride, *known(stride) < 0 ? highest : lowest));
    hold = b_.both(hold, b_.CreateICmpULT(least, b_.getInt64(int64_t{1} << 62)));
  }
  return hold;
}

std::pair<Value*, Value*> Access::outermost_lanes() {
  if (active_.is_full()) return {b_.getInt64(0), b_.getInt64(b_.width() - 1)};
  Value* lanes = b_.CreateZExt(b_.bits(active_), b_.getInt64Ty());
  return {b_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, lanes, b_.getFalse()),
          b_.CreateXor(b_.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, lanes, b_.getFalse()), 63)};
}

/// Guesses that one part of the offset counts up by 1 and that all others are the same in every lane.
void Access::guess_contiguous() {
  if (info_.lane_bytes != 0 || info_.unit != info_.size) return;
  if (!std::all_of(terms_.begin(), terms_.end(), [](const VaryingTerm& term) { return term.may_be_regular; })) return;
  // A view's columns may be any distance apart.
  const bool takes_any_step = info_.axes != 0 && info_.kind == AccessInfo::Kind::Load && terms_.size() == 1;
  const auto counting = std::find_if(terms_.rbegin(), terms_.rend(), [&](const VaryingTerm& term) {
    return known(term.factor) == 1 || takes_any_step;
  });
  const bool counts_already = known(stride_) == 1;
  if (!counts_already && (known(stride_) != 0 || counting == terms_.rend())) return;
  Access run = *this;
  Value* differs = b_.splat(b_.getFalse());
  Value* has_room = b_.getTrue();
  for (const VaryingTerm& term : terms_) {
    Value* first = b_.CreateExtractElement(term.vector, uint64_t{0});
    const bool counts = !counts_already && &term == &*counting;
    Value* expected = b_.vector({first, counts ? llvm::ConstantInt::get(first->getType(), 1) : nullptr});
    differs = b_.either(differs, b_.to_bool(b_.CreateICmpNE(term.vector, expected)));
    if (counts && term.may_wrap) has_room = b_.CreateICmpSLE(first, b_.getInt32(INT32_MAX - b_.width()));
    run.first_ = plus(b_, run.first_, times(b_, b_.CreateSExt(first, b_.getInt64Ty()), term.factor));
  }
  run.stride_ = counts_already ? stride_ : counting->factor;
  run.varying_ = nullptr;
  run.is_proved_ = false;
  run.guess_holds_ = b_.both(has_room, b_.CreateNot(b_.any(differs, active_)));
  contiguous_ = std::make_shared<Access>(std::move(run));
}

void Access::find_bounds(ir::BufferId id) {
  Plan& plan = context_.plan;
  const ir::Buffer& buffer = plan.module.buffers[id];
  const Placement& placement = plan.placements[id];

  Value* begin = b_.getInt64(0);
  Value* end = b_.getInt64(buffer.bytes);
  region_ = cat("buffer ", id);
  may_be_near_ = buffer.name != ir::kAllMemoryName && !plan.module.options.debuggable;
  info_.bytes = buffer.is_dynamic ? -1 : buffer.bytes;
  if (space_ == Space::Global) {
    info_.word = placement.word;
    base_ = context_.input_word(placement.word, b_.getPtrTy());
    if (!placement.ascends) begin = context_.array_bound(id, offsetof(ByteRange, begin));
    end = context_.array_bound(id, offsetof(ByteRange, end));
    has_small_array_ = plan.assumptions.small_arrays && info_.unit >= placement.unit;
    is_streamed_ = placement.is_streamed;
    if (!plan.assumptions.disjoint) region_ = "global";
  } else if (buffer.is_dynamic) {
    base_ = context_.cursor_field(offsetof(Cursor, dynamic_shared), b_.getPtrTy());
    end = context_.frame_field(offsetof(Frame, dynamic_shared_bytes), b_.getInt64Ty());
  } else if (space_ == Space::Shared) {
    base_ = context_.in_block_memory(placement.offset);
  } else if (space_ == Space::Local) {
    base_ = b_.at(context_.position.gang_memory, static_cast<int64_t>(placement.offset));
    info_.lane_bytes = placement.interleaved != 0 ? placement.interleaved : llvm::alignTo(buffer.bytes, 8);
    if (placement.interleaved != 0) info_.scale *= b_.width();
    if (b_.width() == 1) info_.lane_bytes = 0;
  } else {
    Value*& data = plan.constants[id];
    if (data == nullptr) data = b_.constant_data(buffer.contents.data(), buffer.contents.size());
    base_ = data;
    end = b_.getInt64(info_.bytes = static_cast<int64_t>(buffer.contents.size()));
  }
  count_ = b_.once([&] {
    const int shift = std::countr_zero(static_cast<unsigned>(info_.unit));
    lowest_ = b_.CreateAShr(b_.CreateAdd(begin, b_.getInt64(info_.unit - 1)), shift);
    Value* count = b_.CreateSub(b_.CreateAShr(b_.CreateAdd(end, b_.getInt64(info_.unit - info_.size)), shift), lowest_);
    return b_.CreateSelect(b_.CreateIsNeg(count), b_.getInt64(0), count);
  });
}

/// Adds `term * factor` to the offset, in 64 bits, keeping uniform, linear and varying parts apart.
void Access::add_term(const Expr& term, Value* factor) {
  if (term->op == Op::Constant && known(factor)) {
    info_.constant += static_cast<uint64_t>(term->range.low) * *known(factor);
    return;
  }
  if (add_parts(term, factor)) return;
  const Lanes lanes = evaluate(context_, term, active_);
  if (Value* base = exact_base(context_, term, lanes)) {
    first_ = plus(b_, first_, times(b_, base, factor));
    if (lanes.is_uniform()) return;
    const Shape shape = context_.divergence.shape(term);
    stride_ = plus(b_, stride_,
                   times(b_, shape.kind == Shape::Kind::Affine ? b_.getInt64(shape.stride) : lanes.stride, factor));
    return;
  }
  const Shape shape = context_.divergence.shape(term);
  if (size_of(term->type) != 4 || shape.kind != Shape::Kind::Affine) return add_varying(term, lanes, factor);
  // A 32-bit index, such as C's `y * n + x`, is taken not to wrap between the first lane and the last.
  Value* base = b_.CreateIntCast(lanes.value, b_.getInt64Ty(), is_signed(term->type));
  first_ = plus(b_, first_, times(b_, base, factor));
  stride_ = plus(b_, stride_, times(b_, b_.getInt64(shape.stride), factor));
  expect_no_overflow(base, shape.stride, term->type, b_.getInt64(int64_t{1} << 32), factor);
}

void Access::expect_no_overflow(Value* base, int64_t stride, Scalar type, Value* jump, Value* factor) {
  const ir::Interval limits = ir::Interval::of(type);
  const bool rises = stride > 0;
  Value* limit = b_.getInt64(static_cast<int64_t>(rises ? limits.high : limits.low));
  const Lanes room = {rises ? b_.CreateSub(limit, base) : b_.CreateSub(base, limit), b_.getInt64(-std::abs(stride))};
  speculations_.push_back({room, times(b_, rises ? b_.CreateNeg(jump) : jump, factor)});
}

void Access::add_varying(const Expr& term, const Lanes& lanes, Value* factor) {
  const bool is_narrow = term->range.fits(Scalar::Int32);
  const bool sign = is_signed(term->type) && term->range.low < 0;
  Value* vector = b_.CreateIntCast(b_.vector(lanes), b_.vector_type(is_narrow ? Scalar::Int32 : Scalar::Int64), sign);
  const bool cannot_wrap = !is_narrow || term->range.low >= INT32_MIN + kWarpSize;
  may_be_near_ &= !context_.divergence.shape(term).jumps;
  terms_.push_back(
      {vector, factor, term->range, context_.divergence.shape(term).kind != Shape::Kind::Scattered, !cannot_wrap});
  add_vector(known(factor) == 1 ? vector : b_.CreateIntCast(vector, b_.vector_type(Scalar::Int64), sign), factor);
}

bool Access::add_parts(const Expr& term, Value* factor) {
  const analysis::Divergence& divergence = context_.divergence;
  const std::vector<Expr>& operands = term->operands;
  if (operands.empty() || !is_integer(operands[0]->type)) return false;
  const bool is_wide = size_of(term->type) == 8;
  if (term->op != Op::Wrap && ir::may_wrap(*term) && !(is_wide && size_of(operands[0]->type) == 8)) return false;
  // Strides that cancel, as in `t - laneid`, might not be seen to once they are multiplied out.
  const auto is_uniform = [&](const Expr& value) { return divergence.shape(value).is_uniform(); };
  if (is_uniform(term) && !std::all_of(operands.begin(), operands.end(), is_uniform)) return false;
  // Narrow vector arithmetic is cheaper whole than in wide parts.
  const bool may_be_step =
      info_.axes != 0 && term->op == Op::Mul && divergence.shape(term).kind != Shape::Kind::Scattered;
  if (!is_wide && term->op != Op::Convert && !may_be_step && divergence.shape_unless_wrapped(term).is_varying())
    return add_common_parts(term, factor);
  const auto uniform_value = [&](const Expr& value) {
    return exact_base(context_, value, evaluate(context_, value, active_));
  };
  switch (term->op) {
    case Op::Convert: add_term(operands[0], factor); return true;
    case Op::Add:
    case Op::Sub:
      add_term(operands[0], factor);
      add_term(operands[1], term->op == Op::Add ? factor : b_.CreateNeg(factor));
      return true;
    case Op::Mul: {
      const int fixed = divergence.shape(operands[1]).is_uniform() && operands[0]->op != Op::Constant ? 1 : 0;
      if (!divergence.shape(operands[fixed]).is_uniform()) return false;
      add_term(operands[1 - fixed], times(b_, factor, uniform_value(operands[fixed])));
      return true;
    }
    case Op::Wrap: {
      const Shape shape = divergence.shape(operands[0]);
      if (shape.kind != Shape::Kind::Affine || !divergence.shape(operands[1]).is_uniform()) return false;
      // Lanes that share an index also share the cost of wrapping it.
      if (shape.is_uniform() && (b_.width() > 1 || info_.kind == AccessInfo::Kind::Atomic)) return false;
      const bool may_overflow = !is_wide && !analysis::base_is_signed(*operands[0], shape.stride, b_.width());
      if (may_overflow && operands[0]->type != Scalar::Int32) return false;
      Value* base = may_overflow ? b_.CreateSExt(evaluate(context_, operands[0], active_).value, b_.getInt64Ty())
                                 : uniform_value(operands[0]);
      const Lanes index = {base, b_.getInt64(shape.stride)};
      const bool is_unsigned = reads_indices_as_unsigned_ && operands[0]->range.fits(Scalar::Int32);
      Value* extent = uniform_value(operands[1]);
      if (is_unsigned) extent = b_.CreateSub(extent, b_.getInt64(int64_t{1} << 32));
      first_ = plus(b_, first_, times(b_, is_unsigned ? b_.CreateAnd(index.value, UINT32_MAX) : index.value, factor));
      stride_ = plus(b_, stride_, times(b_, index.stride, factor));
      speculations_.push_back({index, times(b_, extent, factor), is_unsigned});
      // A lane that overflows changes its sign, and with that whether the extent is added.
      if (may_overflow)
        expect_no_overflow(base, shape.stride, Scalar::Int32, b_.CreateSub(b_.getInt64(int64_t{1} << 32), extent),
                           factor);
      return true;
    }
    default: return false;
  }
}

bool Access::add_common_parts(const Expr& term, Value* factor) {
  if (term->type != Scalar::Int32 || ir::reads_memory(term) || info_.lane_bytes != 0) return false;
  const analysis::LinearForm form(term);
  const auto is_common = [&](const auto& part) {
    return is_proved_ && context_.divergence.shape(part.value).is_uniform();
  };
  if (form.constant() == 0 && std::ranges::none_of(form.terms(), is_common)) return false;
  Expr own = ir::constant(Scalar::Int32, 0);
  for (const auto& part : form.terms()) {
    if (is_common(part)) continue;
    if (!part.value->range.fits(Scalar::Int32) || !ir::Interval::of(Scalar::Int32).contains(part.factor)) return false;
    const Expr product = make(Op::Mul, {convert(part.value, Scalar::Int32), ir::constant(Scalar::Int32, part.factor)});
    own = make(Op::Add, {own, product});
    if ((product->op == Op::Mul && ir::may_wrap(*product)) || (own->op == Op::Add && ir::may_wrap(*own))) return false;
  }
  if (!context_.divergence.shape(own).is_varying()) return false;
  add_term(ir::int64(static_cast<int64_t>(form.constant())), factor);
  for (const auto& part : form.terms()) {
    if (is_common(part)) add_term(part.value, times(b_, factor, b_.getInt64(static_cast<int64_t>(part.factor))));
  }
  add_varying(own, evaluate(context_, own, active_), factor);
  return true;
}

void Access::add_vector(Value* vector, Value* factor) {
  llvm::Type* wide = b_.vector_type(Scalar::Int64);
  if (known(factor) != 1) vector = b_.CreateMul(vector, b_.splat(factor));
  varying_ = varying_ == nullptr ? vector : b_.CreateAdd(b_.CreateSExt(varying_, wide), b_.CreateSExt(vector, wide));
}

void Access::stop_speculating() {
  if (exact_ != nullptr) {
    varying_ = std::exchange(exact_, nullptr);
    doubts_ = nullptr;
    guess_holds_ = b_.getTrue();
  }
  for (const Speculation& speculation : std::exchange(speculations_, {})) {
    add_vector(b_.CreateAnd(b_.CreateAShr(b_.vector(speculation.index), 63), b_.splat(speculation.correction)),
               b_.getInt64(1));
  }
  if (varying_ != nullptr && known(stride_) != 0)
    add_vector(b_.steps(b_.getInt64Ty()), std::exchange(stride_, b_.getInt64(0)));
}

std::optional<int64_t> Access::known_stride() const { return known(stride_); }

std::optional<int64_t> Access::element_stride() const {
  const std::optional<int64_t> stride = known_stride();
  if (!is_linear() || !stride || std::abs(*stride) > INT32_MAX) return std::nullopt;
  const int64_t bytes = *stride * info_.scale + info_.lane_bytes;
  return bytes % info_.size == 0 ? std::optional(bytes / info_.size) : std::nullopt;
}

bool Access::make_room_for_idle_lanes(int64_t stride) {
  constexpr int64_t kWidestMargin = 16 << 10;
  if (space_ != Space::Shared || active_.is_full() || stride == 0 || std::abs(stride) > kWidestMargin) return false;
  const int64_t reach = std::abs(stride) * info_.scale * (b_.width() - 1) + info_.size;
  if (reach <= int64_t{kPadding}) return true;
  if (reach > kWidestMargin || context_.plan.module.options.debuggable) return false;
  context_.plan.margin_bytes = std::max<uint64_t>(context_.plan.margin_bytes, llvm::alignTo(reach, 64));
  return true;
}

Value* Access::linear_is_inside() {
  const std::optional<int64_t> stride = known_stride();
  if (is_proved_ && (active_.is_full() || stride == 0)) return b_.getTrue();
  const bool has_room = stride && make_room_for_idle_lanes(*stride);
  if (is_proved_ && has_room) return b_.getTrue();
  if (stride && std::abs(*stride) < kLongestStride) {
    // All that is known on entry goes into two numbers, which leaves a subtraction and a comparison.
    const int64_t reach = *stride * (b_.width() - 1);
    Value* lowest =
        b_.once([&] { return b_.CreateSub(lowest_, b_.getInt64(info_.constant + std::min<int64_t>(reach, 0))); });
    Value* count = b_.once(
        [&] { return b_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, count_, b_.getInt64(std::abs(reach))); });
    Value* all_inside = b_.CreateICmpULT(b_.CreateSub(first_, lowest), count);
    if (!has_room) return all_inside;
    return b_.select_path(
        all_inside, Odds::Likely, [&] { return b_.getTrue(); }, [&] { return active_lanes_are_inside(); });
  }
  Value* start = position();
  Value* finish = b_.CreateAdd(start, b_.CreateMul(stride_, b_.getInt64(b_.width() - 1)));
  return b_.both(has_moderate_stride(), b_.both(b_.CreateICmpULT(start, count_), b_.CreateICmpULT(finish, count_)));
}

Value* Access::has_moderate_stride() {
  return b_.CreateICmpULT(b_.CreateAdd(stride_, b_.getInt64(kLongestStride)), b_.getInt64(2 * kLongestStride));
}

Value* Access::active_lanes_are_inside() {
  if (is_proved_) return b_.getTrue();
  const auto is_inside = [&](Value* lane) {
    return b_.CreateICmpULT(b_.CreateAdd(position(), times(b_, lane, stride_)), count_);
  };
  const auto [lowest, highest] = outermost_lanes();
  Value* lowest_is_inside = is_inside(lowest);
  return b_.CreateAnd(lowest_is_inside, is_inside(highest));
}

Value* Access::is_safe_in_active_lanes() {
  const bool repeats = context_.open_loops > 0 || context_.block_loop != nullptr || is_same_in_other_gangs_;
  if (!repeats || active_.is_full() || space_ != Space::Global || has_gaps() || context_.hooks || !is_linear() ||
      known_stride() == 0)
    return b_.getFalse();
  Value* is_inside = b_.both(has_moderate_stride(), active_lanes_are_inside());
  return speculations_.empty() ? is_inside : b_.both(is_inside, hold_in_active_lanes());
}

Value* Access::is_safe_to_store() {
  return b_.select_path(
      is_safe(), Odds::AlmostCertain, [&] { return b_.getTrue(); }, [&] { return is_safe_in_active_lanes(); });
}

Value* Access::position() const { return b_.CreateSub(plus(b_, first_, b_.getInt64(info_.constant)), lowest_); }

Value* Access::misses_gaps(llvm::SmallVector<GapGuard::Walk, 2> walks) {
  if (known_stride() == 0) return gaps_.is_clear(b_, position(), std::move(walks));
  const auto [lowest, highest] = outermost_lanes();
  walks.push_back({stride_, b_.CreateSub(highest, lowest)});
  return gaps_.is_clear(b_, plus(b_, position(), times(b_, lowest, stride_)), std::move(walks));
}

Value* Access::is_safe_up_to(Access& last, Value* steps) {
  if (!is_linear() || !last.is_linear()) return b_.getFalse();
  if (!has_gaps()) return b_.both(is_safe(), last.is_safe());
  if (const auto &here = gaps_.indices(), &there = last.gaps_.indices(); here && there) {
    return b_.both(b_.both(is_within_bounds(), last.is_within_bounds()),
                   b_.both(here->holds_in_all_lanes, there->holds_in_all_lanes));
  }
  Value* distance = b_.CreateSub(last.position(), position());
  Value* step = b_.CreateSDiv(distance, b_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, steps, b_.getInt64(1)));
  Value* ends_are_safe = b_.both(is_safe(), last.is_safe());
  return b_.both(ends_are_safe, b_.both(b_.CreateICmpEQ(stride_, last.stride_), misses_gaps({{step, steps}})));
}

Value* Access::is_safe() {
  Value* is_inside = is_within_bounds();
  if (!has_gaps() || (is_linear() && is_guarded_already_)) return is_inside;
  const auto by_remainders = [&] {
    if (is_linear()) return misses_gaps({});
    Value* positions = b_.CreateAdd(b_.CreateSExt(varying_, b_.vector_type(Scalar::Int64)), b_.splat(position()));
    return b_.CreateNot(b_.any(gaps_.lanes_in_gaps(b_, positions), active_));
  };
  const std::optional<IndexGuard>& indices = gaps_.indices();
  if (!indices) return b_.both(is_inside, by_remainders());
  const auto yes = [&] { return b_.getTrue(); };
  return b_.select_path(b_.both(is_inside, indices->holds_in_all_lanes), Odds::AlmostCertain, yes, [&] {
    return b_.both(is_inside,
                   b_.select_path(indices->holds_in_active_lanes(), Odds::AlmostCertain, yes, by_remainders));
  });
}

Value* Access::is_within_bounds() {
  if (is_linear()) {
    if (is_guarded_already_) return b_.getTrue();
    Value* safe = b_.both(guess_holds_, linear_is_inside());
    const bool has_idle_lanes = !active_.is_full() && !speculations_.empty() && known_stride() != 0;
    if (!has_idle_lanes) return b_.both(safe, all_hold(speculations_));
    return b_.both(safe, b_.select_path(
                             all_hold(speculations_), Odds::AlmostCertain, [&] { return b_.getTrue(); },
                             [&] { return hold_in_active_lanes(); }));
  }
  if (is_proved_) return b_.getTrue();
  Value* lowest = b_.CreateSub(lowest_, plus(b_, first_, b_.getInt64(info_.constant)));
  Value* outside = nullptr;
  if (varying_->getType()->getScalarSizeInBits() == 32) {
    Value* low = b_.clamp_to_int32(lowest);
    Value* length = b_.CreateSub(b_.clamp_to_int32(b_.CreateAdd(lowest, count_)), low);
    outside = b_.CreateICmpUGE(known(low) == 0 ? varying_ : b_.CreateSub(varying_, b_.splat(low)), b_.splat(length));
  } else {
    outside = b_.CreateICmpUGE(b_.CreateSub(varying_, b_.splat(lowest)), b_.splat(count_));
  }
  if (doubts_ != nullptr) outside = b_.CreateOr(b_.to_bool(outside), doubts_);
  return b_.both(guess_holds_, b_.CreateNot(b_.any(outside, active_)));
}

Value* Access::should_stream() {
  if (!is_streamed_ || b_.width() * info_.size < kCacheLineBytes) return b_.getFalse();
  Value* misalignment = b_.once([&] {
    const int64_t least = known(count_) ? kNeverStreamedBytes : b_.target().processor().least_streamed_bytes();
    Value* is_large = b_.CreateICmpSGE(count_, b_.getInt64(least / info_.unit));
    return b_.CreateSelect(is_large, b_.getInt64(0), b_.getInt64(1));
  });
  return b_.CreateIsNull(
      b_.CreateAnd(b_.CreateOr(b_.CreatePtrToInt(address(), b_.getInt64Ty()), misalignment), kCacheLineBytes - 1));
}

Value* Access::address() const {
  Value* scale = b_.getInt64(info_.scale);
  return b_.at(b_.at(base_, times(b_, first_, scale)), times(b_, b_.getInt64(info_.constant), scale));
}

std::optional<Access> Access::narrowed() const {
  const bool is_small = known(count_) ? *known(count_) <= INT32_MAX : has_small_array_;
  if (is_linear() || varying_->getType()->getScalarSizeInBits() == 32 || !is_small || info_.lane_bytes != 0)
    return std::nullopt;
  Access narrow = *this;
  narrow.varying_ = element_indices(b_.getInt32Ty());
  narrow.first_ = b_.getInt64(0);
  narrow.info_.constant = 0;
  return narrow;
}

std::function<Value*(Value*)> Access::addresses(bool all_lanes) {
  if (std::optional<Access> narrow = narrowed()) return narrow->addresses(all_lanes);
  Value* start = address();
  Value* distance = plus(b_, times(b_, stride_, b_.getInt64(info_.scale)), b_.getInt64(info_.lane_bytes));
  if (is_linear()) return [&b = b_, start, distance](Value* lane) { return b.at(start, times(b, lane, distance)); };
  Value* offsets = varying_;
  llvm::Type* type = offsets->getType()->getScalarType();
  if (all_lanes && !active_.is_full()) {
    // An active lane is inside, so the lowest offset that the type can hold is too.
    Value* lowest = b_.CreateSub(lowest_, plus(b_, first_, b_.getInt64(info_.constant)));
    offsets = b_.choose(active_.lanes(), offsets, b_.splat(type->isIntegerTy(32) ? b_.clamp_to_int32(lowest) : lowest));
  }
  return [&b = b_, start, distance, type, scale = info_.scale, staged = b_.stage(offsets)](Value* lane) {
    Value* offset = b.CreateSExt(b.lane_of(staged, type, lane), b.getInt64Ty());
    return b.at(b.at(start, times(b, offset, b.getInt64(scale))), times(b, lane, distance));
  };
}

Value* Access::address_vector() {
  if (std::optional<Access> narrow = narrowed()) return narrow->address_vector();
  // One scalar base and a vector of 32-bit indices is the form that the gather instructions take.
  if (const std::optional<int64_t> stride = element_stride(); stride && std::abs(*stride) < INT32_MAX / kWarpSize) {
    return b_.CreateGEP(element_, address(), b_.steps(b_.getInt32Ty(), *stride));
  }
  Value* offsets = is_linear() ? b_.vector({b_.getInt64(0), stride_}) : varying_;
  if (info_.lane_bytes == 0) return b_.CreateGEP(llvm::ArrayType::get(b_.getInt8Ty(), info_.scale), address(), offsets);
  llvm::Type* type = offsets->getType()->getScalarType();
  if (known(first_) != 0 || info_.constant != 0) offsets = b_.CreateSExt(offsets, b_.vector_of(type = b_.getInt64Ty()));
  Value* bytes = b_.CreateMul(offsets, b_.splat(llvm::ConstantInt::get(type, info_.scale)));
  return b_.at(address(), b_.CreateAdd(bytes, b_.steps(type, info_.lane_bytes)));
}

Value* Access::element_offsets() { return info_.lane_bytes == 0 && info_.scale == info_.size ? varying_ : nullptr; }

std::optional<Access::Nearby> Access::as_nearby() const {
  if (!may_be_near_ || is_linear() || info_.lane_bytes != 0 || has_gaps()) return std::nullopt;
  if (const std::optional<Access> narrow = narrowed()) return narrow->as_nearby();
  if (varying_->getType()->getScalarSizeInBits() != 32) return std::nullopt;
  const auto is_inside = [&b = b_, origin = position(), count = count_, info = info_](Value* offset, int bytes) {
    Value* room = b.once([&] {
      return b.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, count, b.getInt64((bytes - info.size) / info.unit));
    });
    return b.CreateICmpULT(b.CreateAdd(origin, offset), room);
  };
  return Nearby{address(), varying_, info_.unit, is_inside};
}

std::optional<Access::Table> Access::as_table() const {
  if (info_.lane_bytes != 0 || info_.scale != info_.size || known(lowest_) != 0 || has_gaps() || is_linear())
    return std::nullopt;
  if (known(count_) > 0) return Table{*known(count_), b_.getTrue()};
  if (!offsets_.within({0, INT32_MAX})) return std::nullopt;
  const auto reach = static_cast<int64_t>(offsets_.high + 1);
  return Table{reach, b_.CreateICmpSGE(count_, b_.getInt64(reach))};
}

ir::Interval Access::local_elements() const {
  const bool is_interleaved = info_.lane_bytes == info_.size && info_.scale == uint32_t{info_.size} * b_.width();
  return is_interleaved && !is_linear() ? offsets_.meet({0, info_.bytes / info_.size - 1}) : ir::Interval{1, 0};
}

Value* Access::element_indices(llvm::Type* type) const {
  Value* start = b_.CreateTrunc(plus(b_, first_, b_.getInt64(info_.constant)), type);
  return b_.CreateAdd(b_.CreateTrunc(varying_, b_.vector_of(type)), b_.splat(start));
}

Value* Access::take_slow_path() {
  Access exact = *this;
  exact.stop_speculating();
  AccessInfo info = info_;
  if (exact.varying_ != nullptr) {
    info.offset_size = exact.varying_->getType()->getScalarSizeInBits() / 8;
    b_.CreateAlignedStore(exact.varying_, b_.at(context_.cursor(), offsetof(Cursor, offsets)), llvm::Align(64));
  }
  const auto call = context_.plan.module.options.debuggable ? &Builder::call_host : &Builder::call_cold;
  return (b_.*call)(
      "access_lanes", b_.getInt32Ty(),
      {context_.cursor(), b_.constant_data(&info, sizeof info), b_.bits(active_), base_, first_, exact.stride_});
}

}  // namespace lanewise::cpu
