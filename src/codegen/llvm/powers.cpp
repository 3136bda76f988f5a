#include "codegen/llvm/powers.h"

#include <llvm/Analysis/VectorUtils.h>

#include <array>
#include <cmath>
#include <limits>

#include "codegen/llvm/maths/call.h"

namespace lanewise::cpu {
namespace {

/// None takes more than two roundings.
constexpr std::array kUsualExponents = {2.0, 3.0, -1.0, 0.5, 1.5, -0.5};

Value* real(Value* model, double value) { return llvm::ConstantFP::get(model->getType(), value); }

Value* usual_power(Builder& b, Value* x, double exponent) {
  Value* result = x;
  int factors = static_cast<int>(std::abs(exponent)) - 1;
  if (exponent != std::trunc(exponent)) {
    // These powers of -0 and of minus infinity are those of 0 and of infinity.
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    x = b.CreateSelect(b.CreateFCmpOEQ(x, real(x, -kInfinity)), real(x, kInfinity), b.CreateFAdd(x, real(x, 0)));
    result = b.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, x);
    ++factors;
  }
  for (; factors > 0; --factors) result = b.CreateFMul(result, x);
  return exponent < 0 ? b.CreateFDiv(real(x, 1), result) : result;
}

/// `otherwise` where `y`, a scalar or a vector, is not usual.
Value* with_usual_powers(Builder& b, Value* x, Value* y, Value* otherwise) {
  for (const double exponent : kUsualExponents)
    otherwise = b.CreateSelect(b.CreateFCmpOEQ(y, real(y, exponent)), usual_power(b, x, exponent), otherwise);
  return otherwise;
}

/// True of the usual exponents and of few others: at most one bit of the fraction is set, the highest.
Value* is_round(Builder& b, Value* y) {
  const bool is_double = y->getType()->getScalarSizeInBits() == 64;
  Value* bits = b.CreateBitCast(y, Builder::like(y, is_double ? b.getInt64Ty() : b.getInt32Ty()));
  return b.CreateIsNull(b.CreateShl(bits, is_double ? 13 : 10));
}

}  // namespace

Value* power(Builder& b, Value* x, Value* y, const Mask& active) {
  const auto general = [&] { return call_math(b, ir::Op::Pow, {x, y}, active); };
  if (Value* common = y->getType()->isVectorTy() ? llvm::getSplatValue(y) : y) {
    Value* is_usual = b.getFalse();
    for (const double exponent : kUsualExponents)
      is_usual = b.either(is_usual, b.CreateFCmpOEQ(common, real(common, exponent)));
    return b.select_path(is_usual, Odds::Even, [&] { return with_usual_powers(b, x, common, x); }, general);
  }
  Value* result = general();
  return b.select_path(
      b.CreateNot(b.any(is_round(b, y), active)), Odds::Likely, [&] { return result; },
      [&] { return with_usual_powers(b, x, y, result); });
}

}  // namespace lanewise::cpu
