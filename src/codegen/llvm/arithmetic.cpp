#include "codegen/llvm/arithmetic.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

#include <algorithm>
#include <cmath>

#include "codegen/llvm/division.h"
#include "codegen/llvm/maths/call.h"
#include "codegen/llvm/powers.h"
#include "codegen/llvm/wide_floats.h"

namespace lanewise::cpu {

using ir::Op;
namespace intrinsic = llvm::Intrinsic;

namespace {

Value* compare(Builder& b, Op op, Scalar type, Value* x, Value* y) {
  using enum llvm::CmpInst::Predicate;
  const auto by = [&](auto of_floats, auto of_signed, auto of_unsigned) {
    return b.to_bool(b.CreateCmp(is_float(type) ? of_floats : is_signed(type) ? of_signed : of_unsigned, x, y));
  };
  switch (op) {
    case Op::Eq: return by(FCMP_OEQ, ICMP_EQ, ICMP_EQ);
    case Op::Ne: return by(FCMP_UNE, ICMP_NE, ICMP_NE);
    case Op::Lt: return by(FCMP_OLT, ICMP_SLT, ICMP_ULT);
    case Op::Le: return by(FCMP_OLE, ICMP_SLE, ICMP_ULE);
    case Op::Gt: return by(FCMP_OGT, ICMP_SGT, ICMP_UGT);
    default: return by(FCMP_OGE, ICMP_SGE, ICMP_UGE);
  }
}

Value* saturate(Builder& b, Value* value, Scalar from, Scalar to) {
  const int bits = std::max(16, 8 * size_of(to));
  llvm::Type* type = Builder::like(value, b.getIntNTy(bits));
  const auto real = [&](double number) { return llvm::ConstantFP::get(value->getType(), number); };
  const auto whole = [&](const llvm::APInt& number) { return llvm::ConstantInt::get(type, number); };
  const bool sign = is_signed(to);
  const double limit = std::ldexp(1.0, sign ? bits - 1 : bits);
  Value* result = sign ? b.CreateFPToSI(value, type) : b.CreateFPToUI(value, type);
  result = b.CreateSelect(b.CreateFCmpOGT(value, real(sign ? -limit : 0)), result,
                          whole(sign ? llvm::APInt::getSignedMinValue(bits) : llvm::APInt(bits, 0)));
  result = b.CreateSelect(b.CreateFCmpOGE(value, real(limit)),
                          whole(sign ? llvm::APInt::getSignedMaxValue(bits) : llvm::APInt::getMaxValue(bits)), result);
  const bool nan_is_zero = bits <= 32 && from != Scalar::Float64;
  result = b.CreateSelect(b.CreateFCmpUNO(value, value),
                          whole(nan_is_zero ? llvm::APInt(bits, 0) : llvm::APInt::getSignMask(bits)), result);
  return b.CreateTrunc(result, Builder::like(value, b.type(to)));
}

Value* float_to_integer(Builder& b, Value* value, Scalar from, Scalar to, const Mask& active) {
  if (from == Scalar::Float16) value = b.CreateFPExt(value, Builder::like(value, b.getFloatTy()));
  if (to != Scalar::Int64 || !value->getType()->isVectorTy()) return saturate(b, value, from, to);
  // Nearly all values are small, and those need no saturating and half as many registers.
  Value* is_large =
      b.CreateFCmpUGE(b.CreateUnaryIntrinsic(intrinsic::fabs, value), llvm::ConstantFP::get(value->getType(), 0x1p31));
  return b.select_path(
      b.CreateNot(b.any(is_large, active)), Odds::AlmostCertain,
      [&] {
        return b.CreateSExt(b.CreateFreeze(b.CreateFPToSI(value, b.vector_type(Scalar::Int32))), b.vector_type(to));
      },
      [&] { return saturate(b, value, from, to); });
}

Value* convert(Builder& b, const ir::Node& node, Value* value, const Mask& active) {
  const Scalar from = node.operands[0]->type;
  const Scalar to = node.type;
  if (to == Scalar::Bool) return compare(b, Op::Ne, from, value, llvm::Constant::getNullValue(value->getType()));
  llvm::Type* type = Builder::like(value, b.type(to));
  if (is_float(from) && node.exact) return b.CreateFreeze(b.CreateFPToSI(value, type));
  if (const ir::Node& real = *node.operands[0]; to == Scalar::Int32 && from != Scalar::Float16 && is_float(from) &&
                                                real.op == Op::Max && real.operands[1]->op == Op::Constant &&
                                                real.operands[1]->real >= INT32_MIN) {
    // It is neither too low nor a NaN.
    if (node.range.high < INT32_MAX) return b.CreateFreeze(b.CreateFPToSI(value, type));
    Value* is_large = b.CreateFCmpOGE(value, llvm::ConstantFP::get(value->getType(), 0x1p31));
    return b.CreateSelect(is_large, llvm::ConstantInt::get(type, INT32_MAX), b.CreateFPToSI(value, type));
  }
  if (is_float(from)) return is_float(to) ? b.CreateFPCast(value, type) : float_to_integer(b, value, from, to, active);
  if (from == Scalar::Bool) value = b.from_bool(value);
  const ir::Interval range = node.operands[0]->range;
  // LLVM knows that the upper half of a zero extension is 0, which makes a vector product cheap.
  if (is_integer(to)) return b.CreateIntCast(value, type, is_signed(from) && range.low < 0);
  const bool sign =
      from != Scalar::Bool &&
      range.within(ir::Interval::of(static_cast<Scalar>(static_cast<int>(from) - (is_unsigned(from) ? 4 : 0))));
  if (!sign) return b.CreateUIToFP(value, type);
  const bool has_instruction =
      !type->isVectorTy() || value->getType()->getScalarSizeInBits() < 64 || b.vector_bits() == 512;
  if (has_instruction || to == Scalar::Float16) return b.CreateSIToFP(value, type);
  if (to == Scalar::Float64) return b.wide_to_double(value, true);
  // Rounding twice is rounding once while the double is exact.
  Value* is_large = b.CreateIsNotNull(b.CreateLShr(b.CreateAdd(value, Builder::integer(value, int64_t{1} << 52)), 53));
  return b.select_path(
      b.CreateNot(b.any(is_large, active)), Odds::AlmostCertain,
      [&] { return b.CreateFPTrunc(b.wide_to_double(value, true), type); },
      [&] { return b.CreateSIToFP(value, type); });
}

Value* shift(Builder& b, const ir::Node& node, Value* x, Value* count) {
  const int bits = 8 * size_of(node.type);
  const bool fills_with_sign = node.op == Op::Shr && is_signed(node.type) && node.operands[0]->range.low < 0;
  Value* last = Builder::integer(x, bits - 1);
  // These forms are what the vector instructions do by themselves with a count that is too great.
  const bool is_short = node.operands[1]->range.within({0, bits - 1});
  Value* small = is_short ? b.CreateAnd(count, last) : count;
  if (fills_with_sign)
    return b.CreateAShr(x, is_short ? small : b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, count, last));
  Value* result = node.op == Op::Shl ? b.CreateShl(x, small) : b.CreateLShr(x, small);
  if (is_short) return result;
  return b.CreateSelect(b.CreateICmpULT(count, Builder::integer(x, bits)), result, Builder::integer(x, 0));
}

/// One instruction multiplies vectors of halves. LLVM finds it by these patterns, even if a loop does not change them.
Value* product(Builder& b, const ir::Node& node, Value* x, Value* y) {
  const auto both_fit = [&](Scalar half) {
    return x->getType()->isVectorTy() && size_of(node.type) == 8 && node.operands[0]->range.fits(half) &&
           node.operands[1]->range.fits(half);
  };
  if (both_fit(Scalar::UInt32)) return b.CreateMul(b.CreateAnd(x, UINT32_MAX), b.CreateAnd(y, UINT32_MAX));
  const auto signed_half = [&](Value* value) { return b.CreateAShr(b.CreateShl(value, 32), 32); };
  return both_fit(Scalar::Int32) ? b.CreateMul(signed_half(x), signed_half(y)) : b.CreateMul(x, y);
}

Value* high_product(Builder& b, Value* x, Value* y, bool sign) {
  const unsigned bits = x->getType()->getScalarSizeInBits();
  llvm::Type* wide = Builder::like(x, b.getIntNTy(2 * bits));
  return b.CreateTrunc(b.CreateLShr(b.CreateMul(b.CreateIntCast(x, wide, sign), b.CreateIntCast(y, wide, sign)), bits),
                       x->getType());
}

Value* compute_integer(Builder& b, const ir::Node& node, Value* x, Value* y, const Mask& active) {
  const bool sign = is_signed(node.type);
  switch (node.op) {
    case Op::Add: return b.CreateAdd(x, y);
    case Op::Sub: return b.CreateSub(x, y);
    case Op::Mul: return product(b, node, x, y);
    case Op::Neg: return b.CreateNeg(x);
    case Op::Abs: return sign ? b.CreateBinaryIntrinsic(intrinsic::abs, x, b.getFalse()) : x;
    case Op::Min: return b.CreateBinaryIntrinsic(sign ? intrinsic::smin : intrinsic::umin, x, y);
    case Op::Max: return b.CreateBinaryIntrinsic(sign ? intrinsic::smax : intrinsic::umax, x, y);
    case Op::FloorDiv:
    case Op::Quotient:
    case Op::Mod:
    case Op::Remainder: return divide(b, node, x, y, active);
    case Op::MulHigh: return high_product(b, x, y, sign);
    case Op::And:
    case Op::AndThen: return b.CreateAnd(x, y);
    case Op::Or:
    case Op::OrElse: return b.CreateOr(x, y);
    case Op::Xor: return b.CreateXor(x, y);
    case Op::Not: return b.CreateNot(x);
    case Op::Shl:
    case Op::Shr: return shift(b, node, x, y);
    case Op::PopCount: return b.CreateUnaryIntrinsic(intrinsic::ctpop, x);
    case Op::LeadingZeros: return b.CreateBinaryIntrinsic(intrinsic::ctlz, x, b.getFalse());
    case Op::FindFirstSet:
      return b.CreateSelect(
          b.CreateIsNull(x), x,
          b.CreateAdd(b.CreateBinaryIntrinsic(intrinsic::cttz, x, b.getFalse()), Builder::integer(x, 1)));
    case Op::ReverseBits: return b.CreateUnaryIntrinsic(intrinsic::bitreverse, x);
    case Op::Wrap: return b.CreateAdd(x, b.CreateAnd(y, b.CreateAShr(x, 8 * size_of(node.type) - 1)));
    default: llvm_unreachable("not an operation on integers");
  }
}

/// Both orders of the processor's instruction, which differ only for two zeros. LLVM would make branches or blends of
/// the same written with comparisons.
Value* scalar_extreme(Builder& b, bool is_least, Value* x, Value* y) {
  const bool is_double = x->getType()->isDoubleTy();
  const intrinsic::ID pick = is_double ? (is_least ? intrinsic::x86_sse2_min_sd : intrinsic::x86_sse2_max_sd)
                                       : (is_least ? intrinsic::x86_sse_min_ss : intrinsic::x86_sse_max_ss);
  llvm::Type* type = llvm::FixedVectorType::get(x->getType(), is_double ? 2 : 4);
  const auto pick_bits = [&](Value* first, Value* second) {
    Value* picked = b.CreateIntrinsic(
        pick, {}, {b.CreateInsertElement(type, first, uint64_t{0}), b.CreateInsertElement(type, second, uint64_t{0})});
    return b.CreateBitCast(picked, llvm::VectorType::getInteger(llvm::cast<llvm::VectorType>(type)));
  };
  const auto of_numbers = [&] {
    Value* joined =
        b.CreateBinOp(is_least ? llvm::Instruction::Or : llvm::Instruction::And, pick_bits(x, y), pick_bits(y, x));
    return b.CreateExtractElement(b.CreateBitCast(joined, type), uint64_t{0});
  };
  return b.select_path(b.CreateFCmpORD(x, y), Odds::AlmostCertain, of_numbers,
                       [&] { return b.CreateSelect(b.CreateFCmpUNO(x, x), y, x); });
}

/// The processor's instruction, which gives `y` for a tie or a NaN.
Value* first_if_beyond(Builder& b, bool is_least, Value* x, Value* y) {
  return b.CreateSelect(is_least ? b.CreateFCmpOLT(x, y) : b.CreateFCmpOGT(x, y), x, y);
}

Value* vector_extreme(Builder& b, bool is_least, Value* x, Value* y) {
  Value* second = b.CreateSelect(b.CreateFCmpUNO(y, y), x, y);
  Value* chosen = first_if_beyond(b, is_least, x, second);
  llvm::Type* bits = Builder::like(x, b.getIntNTy(x->getType()->getScalarSizeInBits()));
  Value* ties = b.CreateSExt(b.CreateFCmpOEQ(x, second), bits);
  x = b.CreateBitCast(x, bits);
  chosen = b.CreateBitCast(chosen, bits);
  return b.CreateBitCast(is_least ? b.CreateOr(chosen, b.CreateAnd(ties, x))
                                  : b.CreateAnd(chosen, b.CreateNot(b.CreateAnd(ties, b.CreateNot(x)))),
                         y->getType());
}

/// Arithmetic gives no signalling NaN, unless it is folded away.
bool may_signal(const ir::Node& value) {
  const auto is_neutral = [](const ir::Expr& operand) {
    return operand->op == Op::Constant && (operand->real == 0 || std::abs(operand->real) == 1);
  };
  const Op op = value.op;
  return (op != Op::Add && op != Op::Sub && op != Op::Mul && op != Op::Fma && op != Op::Div && op != Op::Sqrt) ||
         std::ranges::any_of(value.operands, is_neutral);
}

/// LLVM leaves open which of two zeros it takes, and chooses by the width. A GPU counts -0 as less than 0.
Value* extreme(Builder& b, const ir::Node& node, Value* x, Value* y) {
  const bool is_least = node.op == Op::Min;
  for (size_t k = 0; k < 2; ++k) {
    const ir::Node& bound = *node.operands[k];
    if (bound.op != Op::Constant) continue;
    if (bound.real != 0) return b.CreateBinaryIntrinsic(is_least ? intrinsic::minnum : intrinsic::maxnum, x, y);
    Value* zero = k == 0 ? x : y;
    Value* other = k == 0 ? y : x;
    const bool wins_tie = std::signbit(bound.real) == is_least;
    using enum llvm::CmpInst::Predicate;
    const auto is_beyond = is_least ? (wins_tie ? FCMP_OLT : FCMP_OLE) : (wins_tie ? FCMP_OGT : FCMP_OGE);
    return b.CreateSelect(b.CreateFCmp(is_beyond, other, zero), other, zero);
  }
  if (!x->getType()->isVectorTy()) return scalar_extreme(b, is_least, x, y);
  if (fills_wide_registers(b, x)) {
    // Of a signalling NaN and itself, the instruction makes a quiet one.
    const auto quiet = [&](const ir::Expr& source, Value* value) {
      return may_signal(*source) ? wide_extreme(b, is_least, value, value) : value;
    };
    Value* first = quiet(node.operands[0], x);
    return wide_extreme(b, is_least, first, quiet(node.operands[1], y));
  }
  // Against a number that all lanes share, and that is not 0, the instruction alone is right.
  if (llvm::getSplatValue(x) != nullptr) std::swap(x, y);
  Value* common = llvm::getSplatValue(y);
  return b.select_path(
      common != nullptr ? b.CreateFCmpONE(common, llvm::ConstantFP::get(common->getType(), 0)) : b.getFalse(),
      Odds::Likely, [&] { return first_if_beyond(b, is_least, x, y); },
      [&] { return vector_extreme(b, is_least, x, y); });
}

/// An unrolled table of directions gives many factors of 1 and -1, and a sum is quicker than a fused product.
Value* fused(Builder& b, const ir::Node& node, llvm::ArrayRef<Value*> operands) {
  for (size_t k = 0; k < 2; ++k) {
    const ir::Node& factor = *node.operands[k];
    if (factor.op != Op::Constant || std::abs(factor.real) != 1) continue;
    return factor.real > 0 ? b.CreateFAdd(operands[2], operands[1 - k]) : b.CreateFSub(operands[2], operands[1 - k]);
  }
  return b.CreateIntrinsic(intrinsic::fma, {operands[0]->getType()}, operands);
}

Value* compute_float(Builder& b, const ir::Node& node, llvm::ArrayRef<Value*> operands, const Mask& active) {
  Value* x = operands.front();
  Value* y = operands.back();
  switch (node.op) {
    case Op::Add: return b.CreateFAdd(x, y);
    case Op::Sub: return b.CreateFSub(x, y);
    case Op::Mul:
    case Op::RoundedMul: return b.CreateFMul(x, y);
    case Op::Div: return b.CreateFDiv(x, y);
    case Op::Neg: return b.CreateFNeg(x);
    case Op::Abs: return b.CreateUnaryIntrinsic(intrinsic::fabs, x);
    case Op::Min:
    case Op::Max: return extreme(b, node, x, y);
    case Op::Fma: return fused(b, node, operands);
    case Op::Sqrt: return b.CreateUnaryIntrinsic(intrinsic::sqrt, x);
    case Op::Floor: return b.CreateUnaryIntrinsic(intrinsic::floor, x);
    case Op::Ceil: return b.CreateUnaryIntrinsic(intrinsic::ceil, x);
    case Op::Trunc: return b.CreateUnaryIntrinsic(intrinsic::trunc, x);
    case Op::Rint: return b.CreateUnaryIntrinsic(intrinsic::rint, x);
    case Op::Round: return b.CreateUnaryIntrinsic(intrinsic::round, x);
    case Op::CopySign: return b.CreateBinaryIntrinsic(intrinsic::copysign, x, y);
    case Op::Pow: return power(b, x, y, active);
    default: return call_math(b, node.op, operands, active);
  }
}

}  // namespace

Value* compute(Builder& b, const ir::Node& node, llvm::ArrayRef<Value*> operands, const Mask& active) {
  if (is_comparison(node.op)) return compare(b, node.op, node.operands[0]->type, operands[0], operands[1]);
  if (node.op == Op::Usually) return operands[0];
  if (node.op == Op::Select) return b.choose(operands[0], operands[1], operands[2]);
  if (node.op == Op::Convert ||
      (node.op == Op::Bitcast && (node.type == Scalar::Bool || node.operands[0]->type == Scalar::Bool))) {
    return convert(b, node, operands[0], active);
  }
  if (node.op == Op::Bitcast) return b.CreateBitCast(operands[0], Builder::like(operands[0], b.type(node.type)));
  if (!is_float(node.type)) return compute_integer(b, node, operands.front(), operands.back(), active);
  if (node.type != Scalar::Float16) return compute_float(b, node, operands, active);
  // Each result is rounded to half precision once: a double holds a fused product and sum closely enough.
  llvm::Type* wide = Builder::like(operands[0], node.op == Op::Fma ? b.getDoubleTy() : b.getFloatTy());
  llvm::SmallVector<Value*, 3> widened;
  for (Value* operand : operands) widened.push_back(b.CreateFPExt(operand, wide));
  return b.CreateFPTrunc(compute_float(b, node, widened, active), operands[0]->getType());
}

}  // namespace lanewise::cpu
