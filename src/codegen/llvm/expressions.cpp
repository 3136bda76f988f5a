#include "codegen/llvm/expressions.h"

#include "analysis/speculation.h"
#include "codegen/llvm/arithmetic.h"
#include "codegen/llvm/memory.h"
#include "ir/ranges.h"

namespace lanewise::cpu {

using analysis::is_cheap;
using analysis::Shape;
using ir::Expr;
using ir::Op;

namespace {

Value* constant(Builder& b, const ir::Node& node) {
  if (is_float(node.type)) return llvm::ConstantFP::get(b.type(node.type), node.real);
  return b.CreateTrunc(b.getInt64(static_cast<uint64_t>(node.range.low)), b.type(node.type));
}

Value* stride_of(const Lanes& lanes) {
  return lanes.is_uniform() ? llvm::Constant::getNullValue(lanes.value->getType()) : lanes.stride;
}

/// An operation whose result the analysis found not to vary freely: it is done on bases and strides.
Lanes compute_linear(Context& context, const Expr& value, llvm::ArrayRef<Lanes> operands, const Mask& active) {
  Builder& b = context.builder;
  const ir::Node& node = *value;
  const Shape shape = context.divergence.shape(value);
  llvm::SmallVector<Value*, 3> bases;
  llvm::SmallVector<Value*, 3> strides;
  for (const Lanes& operand : operands) {
    bases.push_back(operand.value);
    strides.push_back(stride_of(operand));
  }
  Lanes result;
  if (node.op == Op::Convert && !operands[0].is_uniform()) {
    const bool widens = size_of(node.type) > size_of(node.operands[0]->type);
    result.value =
        b.CreateTrunc(widens ? exact_base(context, node.operands[0], operands[0]) : bases[0], b.type(node.type));
  } else {
    result.value = compute(b, node, bases, active);
  }
  if (shape.is_uniform()) return result;
  if (shape.kind == Shape::Kind::Affine) {
    result.stride = b.CreateTrunc(b.getInt64(shape.stride), b.type(node.type));
  } else if (node.op == Op::Convert) {
    result.stride = b.CreateTrunc(strides[0], b.type(node.type));
  } else {
    // A factor, a shift count or a condition applies to the stride as it does to the base.
    const bool first_is_uniform = context.divergence.shape(node.operands[0]).is_uniform();
    if (node.op == Op::Select || (node.op == Op::Mul && first_is_uniform)) {
      strides[0] = bases[0];
    } else if (node.op == Op::Mul || node.op == Op::Shl) {
      strides[1] = bases[1];
    }
    result.stride = compute(b, node, strides, active);
  }
  return result;
}

/// `value` as a vector, evaluated only if some of `wanted` is set.
Value* evaluate_if_wanted(Context& context, const Expr& value, const Mask& wanted) {
  Builder& b = context.builder;
  llvm::AllocaInst* result = b.slot(b.vector_type(value->type));
  b.CreateStore(llvm::Constant::getNullValue(result->getAllocatedType()), result);
  BasicBlock* done = b.block("evaluated");
  b.CreateStore(b.vector(evaluate(context, value, b.enter(wanted, done))), result);
  b.resume(done);
  return b.load(result);
}

/// A select or a short circuit that must not, or should not, evaluate an operand that it does not need.
Lanes evaluate_lazily(Context& context, const Expr& value, const Mask& active) {
  Builder& b = context.builder;
  const std::vector<Expr>& operands = value->operands;
  const Expr yes = value->op == Op::OrElse ? ir::boolean(true) : operands[1];
  const Expr no = value->op == Op::AndThen ? ir::boolean(false) : operands.back();
  if (context.divergence.shape(operands[0]).is_uniform()) {
    const Shape shape = context.divergence.shape(value);
    llvm::AllocaInst* stride = shape.is_varying() || shape.is_uniform() ? nullptr : b.slot(b.type(value->type));
    const auto arm = [&](const Expr& chosen) {
      const Lanes lanes = evaluate(context, chosen, active);
      if (stride != nullptr) b.CreateStore(stride_of(lanes), stride);
      return shape.is_varying() ? b.vector(lanes) : lanes.value;
    };
    Value* result = b.select_path(
        evaluate(context, operands[0], active).value, Odds::Even, [&] { return arm(yes); }, [&] { return arm(no); });
    return {result, stride != nullptr ? b.load(stride) : nullptr};
  }
  const Mask condition = test(context, operands[0], active);
  const auto arm = [&](const Expr& chosen, const Mask& when) {
    return is_cheap(chosen) ? b.vector(evaluate(context, chosen, active))
                            : evaluate_if_wanted(context, chosen, b.both(active, when));
  };
  Value* first = arm(yes, condition);
  Value* second = arm(no, b.opposite(condition));
  if (value->op == Op::AndThen) return {b.both(condition.lanes(), first)};
  if (value->op == Op::OrElse) return {b.either(condition.lanes(), second)};
  return {b.select_path(
      condition.all, Odds::Even, [&] { return first; }, [&] { return b.choose(condition.lanes(), first, second); })};
}

bool compares_affine_values(Context& context, const ir::Node& node) {
  if (!is_comparison(node.op) || !is_integer(node.operands[0]->type)) return false;
  return std::all_of(node.operands.begin(), node.operands.end(), [&](const Expr& operand) {
    const Shape shape = context.divergence.shape(operand);
    return shape.kind == Shape::Kind::Affine && operand->range.within(ir::kAddable) &&
           analysis::base_is_signed(*operand, shape.stride, context.builder.width());
  });
}

/// The difference of two affine values is monotone, so its two ends decide whether all lanes agree.
Mask compare_affine_values(Context& context, const ir::Node& node, const Mask& active) {
  Builder& b = context.builder;
  const bool swapped = node.op == Op::Gt || node.op == Op::Ge;
  std::array<Value*, 2> bases = {};
  for (int k = 0; k < 2; ++k)
    bases[k] = exact_base(context, node.operands[k], evaluate(context, node.operands[k], active));
  int64_t stride =
      context.divergence.shape(node.operands[0]).stride - context.divergence.shape(node.operands[1]).stride;
  if (swapped) {
    std::swap(bases[0], bases[1]);
    stride = -stride;
  }
  // The comparison is now of `lane * stride` with `bound`.
  Value* bound = b.CreateSub(bases[1], bases[0]);
  if (node.op == Op::Le || node.op == Op::Ge) bound = b.CreateAdd(bound, b.getInt64(1));
  Value* lowest = b.getInt64(std::min<int64_t>(stride * (b.width() - 1), 0));
  Value* highest = b.getInt64(std::max<int64_t>(stride * (b.width() - 1), 0));
  const bool is_ordering = node.op != Op::Eq && node.op != Op::Ne;
  const ir::Interval left = node.operands[0]->range, right = node.operands[1]->range;
  const ir::Wide gap = std::max(right.high - left.low, left.high - right.low) + 1;
  const bool is_narrow = analysis::whole_gang_range({-gap, gap}, stride, b.width()).fits(Scalar::Int32);
  const auto lanes = [&b, stride, bound, is_ordering, is_narrow] {
    Value* narrow = is_narrow ? b.CreateTrunc(bound, b.getInt32Ty()) : b.clamp_to_int32(bound);
    return b.to_bool(b.CreateICmp(is_ordering ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_EQ,
                                  b.steps(b.getInt32Ty(), stride), b.splat(narrow)));
  };
  if (is_ordering) return {lanes, b.CreateICmpSLT(highest, bound), b.CreateICmpSGE(lowest, bound), 4};
  const Mask equal = {lanes, b.getFalse(), b.CreateICmpUGT(b.CreateSub(bound, lowest), b.CreateSub(highest, lowest)),
                      4};
  return node.op == Op::Eq ? equal : b.opposite(equal);
}

/// Each test remembers the allocation that it last met, and asks the host only about addresses outside that.
Value* test_reachable(Builder& b, const Lanes& address, const Lanes& bytes, bool is_varying, const Mask& active) {
  llvm::Type* word = b.getInt64Ty();
  llvm::AllocaInst* found = b.slot(llvm::ArrayType::get(word, 2));
  b.once([&] { return b.CreateStore(llvm::Constant::getNullValue(found->getAllocatedType()), found); });
  Value* is_known = b.getFalse();
  if (bytes.is_uniform()) {
    Value* room = b.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, b.CreateLoad(word, b.at(found, int64_t{8})),
                                          b.CreateSub(bytes.value, b.getInt64(1)));
    const auto spread = [&](const Lanes& lanes) { return is_varying ? b.vector(lanes) : lanes.value; };
    Value* offset = b.CreateSub(spread(address), spread({b.CreateLoad(word, found)}));
    is_known = b.CreateNot(b.any(b.CreateICmpUGE(offset, spread({room})), active));
  }
  if (!is_varying) {
    return b.select_path(
        is_known, Odds::AlmostCertain, [&] { return b.getTrue(); },
        [&] {
          return b.CreateIsNotNull(b.call_cold("is_reachable", b.getInt32Ty(), {address.value, bytes.value, found}));
        });
  }
  return b
      .mask_of_bits(b.select_path(
          is_known, Odds::AlmostCertain, [&] { return b.full_bits(); },
          [&] {
            return b.call_cold("reachable_lanes", b.getInt32Ty(),
                               {b.stage(b.vector(address)), b.stage(b.vector(bytes)), b.bits(active), found});
          }))
      .lanes();
}

}  // namespace

Value* exact_base(Context& context, const Expr& value, const Lanes& lanes) {
  Builder& b = context.builder;
  if (lanes.is_varying()) return nullptr;
  if (size_of(value->type) == 8) return lanes.value;
  if (lanes.is_uniform()) return b.CreateIntCast(lanes.value, b.getInt64Ty(), is_signed(value->type));
  const Shape shape = context.divergence.shape(value);
  if (shape.kind != Shape::Kind::Affine) return nullptr;
  const std::optional<bool> sign = analysis::base_is_signed(*value, shape.stride, b.width());
  return sign ? b.CreateIntCast(lanes.value, b.getInt64Ty(), *sign) : nullptr;
}

Lanes evaluate(Context& context, const Expr& value, const Mask& active) {
  Builder& b = context.builder;
  const ir::Node& node = *value;
  if (node.op == Op::Constant) return {constant(b, node)};
  if (node.op == Op::Variable) return context.read(node.id);
  if (node.operands.empty()) return context.coordinate(node);
  if (node.op == Op::Load) return load(context, node, active);
  if (node.op == Op::InWholeGang) return {test(context, node.operands[0], b.full_mask()).all};
  if (node.op == Op::Address)
    return {b.CreatePtrToInt(context.input_word(context.plan.placements[node.operands[0]->id].word, b.getPtrTy()),
                             b.getInt64Ty())};
  if (node.op == Op::Distance) {
    const auto address = [&](const Expr& buffer) {
      return b.CreatePtrToInt(context.input_word(context.plan.placements[buffer->id].word, b.getPtrTy()),
                              b.getInt64Ty());
    };
    return {b.CreateSub(address(node.operands[1]), address(node.operands[0]))};
  }
  if (!context.hooks && analysis::chooses_between_loads(node)) {
    const auto apart = [&] { return evaluate_lazily(context, value, active).value; };
    if (Value* chosen = load_either(context, node, active, apart)) return {chosen};
  }
  if (is_lazy(node.op) && !std::all_of(node.operands.begin() + 1, node.operands.end(), is_cheap))
    return evaluate_lazily(context, value, active);

  llvm::SmallVector<Lanes, 3> operands;
  for (const Expr& operand : node.operands) operands.push_back(evaluate(context, operand, active));
  if (node.op == Op::Reachable)
    return {test_reachable(b, operands[0], operands[1], context.divergence.shape(value).is_varying(), active)};
  if (!context.divergence.shape(value).is_varying()) return compute_linear(context, value, operands, active);
  // Only AVX-512 converts vectors of 64-bit integers.
  if (node.op == Op::Convert && is_float(node.type) && is_integer(node.operands[0]->type) &&
      size_of(node.operands[0]->type) == 8 && node.operands[0]->range.fits(Scalar::Int32)) {
    for (Value** part : {&operands[0].value, &operands[0].stride}) {
      if (*part != nullptr) *part = b.CreateTrunc(*part, Builder::like(*part, b.getInt32Ty()));
    }
  }
  llvm::SmallVector<Value*, 3> vectors;
  for (const Lanes& operand : operands) vectors.push_back(b.vector(operand));
  return {compute(b, node, vectors, active)};
}

Mask test(Context& context, const Expr& condition, const Mask& active) {
  Builder& b = context.builder;
  const ir::Node& node = *condition;
  if (context.divergence.shape(condition).is_varying()) {
    if (node.op == Op::Usually) return test(context, node.operands[0], active);
    if (node.op == Op::Not) return b.opposite(test(context, node.operands[0], active));
    const bool is_and = node.op == Op::And || node.op == Op::AndThen;
    if (node.op == Op::And || node.op == Op::Or || ((is_and || node.op == Op::OrElse) && is_cheap(node.operands[1]))) {
      const Mask first = test(context, node.operands[0], active);
      const Mask second = test(context, node.operands[1], active);
      return is_and ? b.both(first, second) : b.either(first, second);
    }
    // Once lanes have dropped out the vector is needed anyway, and narrow values give it most cheaply as they are.
    const bool is_thinned = !active.is_full() && active.cost == 0;
    if (compares_affine_values(context, node) && (!is_thinned || size_of(node.operands[0]->type) == 8))
      return compare_affine_values(context, node, active);
  }
  return b.mask_of(evaluate(context, condition, active).value);
}

}  // namespace lanewise::cpu
