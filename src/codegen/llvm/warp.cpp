#include "codegen/llvm/warp.h"

#include "codegen/llvm/expressions.h"
#include "codegen/llvm/small_tables.h"

namespace lanewise::cpu {

using ir::Op;

namespace {

/// The lane that each lane reads.
Value* source_lanes(Builder& b, Op op, Value* selector) {
  Value* own = b.steps(b.getInt32Ty());
  if (op == Op::Shuffle) return selector;
  if (op == Op::ShuffleXor) return b.CreateXor(own, selector);
  Value* source = op == Op::ShuffleUp ? b.CreateSub(own, selector) : b.CreateAdd(own, selector);
  return b.CreateSelect(b.CreateICmpULT(source, b.splat(b.getInt32(kWarpSize))), source, own);
}

/// Moves all lanes by one distance, with an unaligned load from a copy that has room on both sides.
Value* slide(Builder& b, Op op, Value* values, Value* distance) {
  llvm::Type* element = values->getType()->getScalarType();
  Value* middle = b.CreateGEP(element, b.slot(llvm::ArrayType::get(values->getType(), 3)), b.getInt32(kWarpSize));
  b.CreateAlignedStore(values, middle, llvm::Align(16));
  if (op == Op::ShuffleUp) distance = b.CreateNeg(distance);
  Value* moved = b.CreateAlignedLoad(values->getType(), b.CreateGEP(element, middle, distance), llvm::Align(4));
  return b.CreateSelect(b.CreateICmpULT(b.vector({distance, b.getInt32(1)}), b.splat(b.getInt32(kWarpSize))), moved,
                        values);
}

Value* permute(Builder& b, Value* values, llvm::Constant* sources) {
  return b.CreateShuffleVector(values, values, sources);
}

Lanes shuffle(Builder& b, Op op, const Lanes& value, Lanes selector) {
  Value* values = b.vector(value);
  if (!selector.is_uniform()) selector = {b.vector(selector)};
  selector.value = b.CreateAnd(selector.value, kWarpSize - 1);
  if (op == Op::Shuffle && selector.is_uniform()) return {b.CreateExtractElement(values, selector.value)};
  Value* sources = source_lanes(b, op, b.vector(selector));
  if (auto* known = llvm::dyn_cast<llvm::Constant>(sources)) return {permute(b, values, known)};
  if (selector.is_uniform() && op != Op::ShuffleXor) return {slide(b, op, values, selector.value)};
  if (selector.is_uniform()) {
    for (int bit = 1; bit < kWarpSize; bit *= 2) {
      auto* partners = llvm::cast<llvm::Constant>(source_lanes(b, op, b.splat(b.getInt32(bit))));
      values = b.select_path(
          b.CreateIsNull(b.CreateAnd(selector.value, bit)), Odds::Even, [&] { return values; },
          [&] { return permute(b, values, partners); });
    }
    return {values};
  }
  if (Value* permuted = permute_in_registers(b, values, sources)) return {permuted};
  Value* staged_values = b.stage(values);
  Value* staged_sources = b.stage(sources);
  for (int lane = 0; lane < kWarpSize; ++lane) {
    Value* source = b.lane_of(staged_sources, b.getInt32Ty(), b.getInt64(lane));
    values = b.CreateInsertElement(values, b.lane_of(staged_values, values->getType()->getScalarType(), source), lane);
  }
  return {values};
}

/// For each lane, the bits of the active lanes that hold the same value.
Value* equal_lanes(Builder& b, Value* values, Value* active) {
  llvm::AllocaInst* result = b.slot(b.vector_type(Scalar::UInt32));
  Value* zero = b.splat(b.getInt32(0));
  b.CreateStore(zero, result);
  Value* staged = b.stage(values);
  b.for_each_lane(active, [&](Value* lane) {
    Value* is_equal = b.CreateICmpEQ(values, b.splat(b.lane_of(staged, values->getType()->getScalarType(), lane)));
    Value* bit = b.CreateShl(b.getInt32(1), b.CreateTrunc(lane, b.getInt32Ty()));
    b.CreateStore(b.CreateOr(b.load(result), b.CreateSelect(is_equal, b.splat(bit), zero)), result);
  });
  return b.load(result);
}

}  // namespace

Lanes perform_in_warp(Context& context, const ir::Perform& operation, const Mask& active) {
  Builder& b = context.builder;
  const Op op = operation.op;
  // The lanes of a gang are always in step.
  if (!operation.result) return {};
  if (op == Op::ActiveMask) return {b.bits(active)};
  const Lanes value = evaluate(context, operation.operands[1], active);
  if (is_shuffle(op)) return shuffle(b, op, value, evaluate(context, operation.operands[2], active));

  Lanes named = evaluate(context, operation.operands[0], active);
  if (!named.is_uniform() || op == Op::MatchAny || op == Op::MatchAll) named = {b.vector(named)};
  const auto among_named = [&](Value* bits) {
    return b.CreateAnd(named.value, named.is_uniform() ? bits : b.vector({bits}));
  };
  Value* voters = among_named(b.bits(active));
  if (op == Op::MatchAny || op == Op::MatchAll) {
    Value* equal = among_named(equal_lanes(b, b.vector(value), b.bits(active)));
    return {op == Op::MatchAny ? equal : b.CreateSelect(b.CreateICmpEQ(equal, voters), voters, b.splat(b.getInt32(0)))};
  }
  Value* ayes = b.CreateAnd(voters, among_named(b.bits(b.vector(value))));
  if (op == Op::Ballot) return {ayes};
  if (op == Op::VoteAny) return {b.to_bool(b.CreateIsNotNull(ayes))};
  Value* unanimous = b.CreateICmpEQ(ayes, voters);
  return {b.to_bool(op == Op::VoteAll ? unanimous : b.CreateOr(unanimous, b.CreateIsNull(ayes)))};
}

}  // namespace lanewise::cpu
