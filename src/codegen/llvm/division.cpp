#include "codegen/llvm/division.h"

#include <llvm/Analysis/VectorUtils.h>

#include <bit>

namespace lanewise::cpu {

using ir::Op;

namespace {

/// No processor divides vectors of integers, so those go through floats wherever these are exact enough.
class Divider {
 public:
  Divider(Builder& b, const ir::Node& node, Value* x, Value* y, const Mask& active)
      : b_(b),
        node_(node),
        x_(x),
        y_(y),
        active_(active),
        dividends_(node.operands[0]->range),
        divisors_(node.operands[1]->range),
        is_signed_(is_signed(node.type)),
        wants_quotient_(node.op == Op::Quotient || node.op == Op::FloorDiv),
        is_positive_(node.op == Op::Quotient || node.op == Op::Remainder || !is_signed_ ||
                     (dividends_.low >= 0 && divisors_.low >= 0)) {}

  Value* emit() { return wants_quotient_ || !is_signed_ ? divide() : modulo(); }

 private:
  Value* number(int64_t value) const { return Builder::integer(x_, value); }
  bool is_vector() const { return x_->getType()->isVectorTy(); }
  bool is_by_constant() const { return node_.operands[1]->op == Op::Constant; }
  /// The divisor of a narrow vector, if all lanes share it.
  Value* common_divisor() const {
    return node_.type == Scalar::Int32 && is_vector() ? llvm::getSplatValue(y_) : nullptr;
  }

  /// `(i + 1) % n` and the like nearly always need one addition or subtraction at most, and no division.
  Value* modulo() {
    const bool is_near = divisors_.low > 0 && dividends_.within({-divisors_.low, 2 * divisors_.low - 1});
    const bool is_quick = (is_by_constant() && !(is_vector() && size_of(node_.type) == 8)) ||
                          (is_positive_ && common_divisor() != nullptr);
    const Op source = node_.operands[0]->op;
    const bool may_be_near = source != Op::Mul && source != Op::Shr && source != Op::Xor && source != Op::And;
    if (!is_near && (is_quick || !may_be_near)) return divide();
    Value* near = b_.CreateSub(x_, b_.CreateSelect(b_.CreateICmpSGE(x_, y_), y_, number(0)));
    if (!is_positive_) near = b_.CreateAdd(near, b_.CreateSelect(b_.CreateIsNeg(x_), y_, number(0)));
    if (is_near) return near;
    Value* is_far = b_.CreateICmpSGE(near, y_);
    if (!is_positive_) is_far = b_.CreateOr(is_far, b_.CreateIsNeg(near));
    return b_.select_path(
        b_.CreateNot(b_.any(is_far, active_)), Odds::Even, [&] { return near; }, [&] { return divide(); });
  }

  Value* divide() {
    // In a step of its own: LLVM tries a division on each arm of a select, and one zero poisons a whole constant
    // vector.
    Value* is_refused = is_positive_ && is_signed_ ? b_.CreateICmpSLE(y_, number(0)) : b_.CreateIsNull(y_);
    Value* y = b_.CreateSelect(is_refused, number(1), y_);
    Value* result = nullptr;
    if (is_vector() && size_of(node_.type) == 8) {
      result = divide_wide(y);
    } else if (is_positive_) {
      result = divide_positive(y);
    } else if (is_vector() || is_by_constant()) {
      result = divide_signed(y);
    } else {
      result = b_.select_path(
          b_.CreateIsNotNeg(b_.CreateOr(x_, y)), Odds::Likely, [&] { return divide_positive(y); },
          [&] { return divide_signed(y); });
    }
    const bool may_be_zero = node_.op == Op::FloorDiv && divisors_.contains(0);
    return may_be_zero ? b_.CreateSelect(is_refused, number(0), result) : result;
  }

  Value* rest(Value* quotient, Value* y) const { return b_.CreateSub(x_, b_.CreateMul(quotient, y)); }
  Value* from_quotient(Value* quotient, Value* y) const { return wants_quotient_ ? quotient : rest(quotient, y); }

  /// From a quotient that may have been rounded up.
  Value* from_near_quotient(Value* quotient, Value* y) const {
    Value* remainder = rest(quotient, y);
    Value* is_over = is_positive_ || divisors_.low >= 0
                         ? b_.CreateIsNeg(remainder)
                         : b_.CreateAnd(b_.CreateIsNotNull(remainder), b_.CreateIsNeg(b_.CreateXor(remainder, y)));
    return wants_quotient_ ? b_.CreateAdd(quotient, b_.CreateSExt(is_over, x_->getType()))
                           : b_.CreateAdd(remainder, b_.CreateSelect(is_over, y, number(0)));
  }

  Value* divide_exactly(Value* y) const { return wants_quotient_ ? b_.CreateUDiv(x_, y) : b_.CreateURem(x_, y); }

  Value* divide_positive(Value* y) {
    if (!is_vector() || is_by_constant()) return divide_exactly(y);
    if (Value* common = common_divisor()) return from_quotient(quotient_by_common(common), y);
    // With a dividend under 2**23, a float32 quotient is never rounded up to the next whole number.
    const bool fits_float = node_.type == Scalar::Int32 && dividends_.high < 1 << 23;
    return from_quotient(quotient_in(fits_float ? Scalar::Float32 : Scalar::Float64, y), y);
  }

  Value* divide_signed(Value* y) {
    // The smallest number over -1 gives 0, as a zero divisor does.
    Value* smallest = number(static_cast<int64_t>(ir::Interval::of(node_.type).low));
    Value* overflows = b_.both(b_.CreateICmpEQ(y, number(-1)), b_.CreateICmpEQ(x_, smallest));
    y = b_.CreateSelect(overflows, number(1), y);
    const bool is_narrow_vector = is_vector() && size_of(node_.type) < 8 && !is_by_constant();
    Value* result = from_near_quotient(is_narrow_vector ? quotient_in(Scalar::Float64, y) : b_.CreateSDiv(x_, y), y);
    return wants_quotient_ ? b_.CreateSelect(overflows, number(0), result) : result;
  }

  /// Rounded towards 0.
  Value* quotient_in(Scalar real, Value* y) const {
    const auto convert = [&](Value* value) {
      return is_signed_ ? b_.CreateSIToFP(value, b_.vector_type(real)) : b_.CreateUIToFP(value, b_.vector_type(real));
    };
    Value* quotient = b_.CreateFDiv(convert(x_), convert(y));
    return b_.CreateFreeze(is_signed_ ? b_.CreateFPToSI(quotient, x_->getType())
                                      : b_.CreateFPToUI(quotient, x_->getType()));
  }

  /// Multiplies by a reciprocal, which all lanes share. Half more than the dividend is at least `0.5 / y` away from a
  /// whole quotient, and two roundings move it by less than that.
  Value* quotient_by_common(Value* y) {
    constexpr int kMostInFloat = (1 << 21) - 1;
    y = b_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, y, b_.getInt32(1));
    const auto divide_in = [&](llvm::Type* real) {
      llvm::Type* reals = b_.vector_of(real);
      // Converting a scalar would wait for whatever last wrote the rest of its register.
      Value* reciprocal = b_.CreateFDiv(llvm::ConstantFP::get(reals, 1), b_.CreateSIToFP(b_.splat(y), reals));
      Value* middle = b_.CreateFAdd(b_.CreateSIToFP(x_, reals), llvm::ConstantFP::get(reals, 0.5));
      return b_.CreateFreeze(b_.CreateFPToSI(b_.CreateFMul(middle, reciprocal), x_->getType()));
    };
    Value* is_small = dividends_.high <= kMostInFloat
                          ? b_.getTrue()
                          : b_.CreateNot(b_.any(b_.CreateICmpSGT(x_, number(kMostInFloat)), b_.full_mask()));
    return b_.select_path(
        is_small, Odds::Even, [&] { return divide_in(b_.getFloatTy()); }, [&] { return divide_in(b_.getDoubleTy()); });
  }

  /// Four roundings move a quotient under 2**49 by less than a half, so the nearest integer is one of its neighbours.
  Value* divide_wide(Value* y) {
    const auto by_lanes = [&] { return is_positive_ ? divide_exactly(y) : divide_signed(y); };
    // A multiplication for each lane does better than a path that large quotients would not take.
    if (is_by_constant() && (std::has_single_bit(static_cast<uint64_t>(divisors_.low)) ||
                             (!is_signed_ && dividends_.high >> 49 >= divisors_.low)))
      return by_lanes();
    llvm::Type* reals = b_.vector_type(Scalar::Float64);
    const auto real = [&](double value) { return llvm::ConstantFP::get(reals, value); };
    // A small integer is the low bits of its sum with this, which converts it without AVX-512.
    Value* magic = real(0x1.8p52);
    Value* magic_bits = b_.CreateBitCast(magic, x_->getType());
    const auto convert = [&](Value* value, ir::Interval range) {
      if (b_.vector_bits() == 512 || !range.within({-(ir::Wide{1} << 50), ir::Wide{1} << 50}))
        return b_.wide_to_double(value, is_signed_);
      return b_.CreateFSub(b_.CreateBitCast(b_.CreateAdd(value, magic_bits), reals), magic);
    };
    Value* dividend = convert(x_, dividends_);
    Value* divisor = convert(y, divisors_);
    Value* quotient =
        is_by_constant() ? b_.CreateFMul(dividend, b_.CreateFDiv(real(1), divisor)) : b_.CreateFDiv(dividend, divisor);
    Value* is_large = b_.CreateFCmpUGE(b_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, quotient), real(0x1p49));
    // The sign of the remainder must show which neighbour it is.
    if (divisors_.high > INT64_MAX) is_large = b_.CreateOr(is_large, b_.CreateIsNeg(y));
    const bool is_small =
        dividends_.within({1 - (ir::Wide{1} << 49), (ir::Wide{1} << 49) - 1}) && divisors_.high <= INT64_MAX;
    const auto by_doubles = [&] {
      return from_near_quotient(
          b_.CreateSub(b_.CreateBitCast(b_.CreateFAdd(quotient, magic), x_->getType()), magic_bits), y);
    };
    return b_.select_path(is_small ? b_.getTrue() : b_.CreateNot(b_.any(is_large, active_)), Odds::Likely, by_doubles,
                          by_lanes);
  }

  Builder& b_;
  const ir::Node& node_;
  Value *x_, *y_;
  const Mask& active_;
  ir::Interval dividends_, divisors_;
  bool is_signed_, wants_quotient_;
  bool is_positive_;  ///< No active lane has a negative operand.
};

}  // namespace

Value* divide(Builder& b, const ir::Node& node, Value* x, Value* y, const Mask& active) {
  return Divider(b, node, x, y, active).emit();
}

}  // namespace lanewise::cpu
