#include "codegen/llvm/inline_math.h"

#include <cmath>
#include <numbers>
#include <span>

namespace lanewise::cpu {

using ir::Op;

namespace {

#include "codegen/llvm/polynomials.inc"

using Coefficients = std::span<const double>;

struct Format {
  int fraction_bits, bias;
  double largest_exponent;  ///< Past this, on either side, exp is 0 or infinite.
  double largest_angle;     ///< Up to this, three terms of pi / 2 reduce an angle accurately.
  Coefficients exp, log, sin, cos;
  /// Each is a sum of terms that the format holds exactly.
  std::array<double, 2> ln2;
  std::array<double, 3> half_pi;
};

constexpr Format kFloat32 = {23,
                             127,
                             105,
                             1e5,
                             kExp32,
                             kLog32,
                             kSin32,
                             kCos32,
                             {0x1.62e43p-1, -0x1.05c61p-29},
                             {0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50}};
constexpr Format kFloat64 = {52,
                             1023,
                             746,
                             1e9,
                             kExp64,
                             kLog64,
                             kSin64,
                             kCos64,
                             {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56},
                             {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110}};

class Functions {
 public:
  Functions(Builder& builder, llvm::Type* type)
      : b_(builder),
        real_(type),
        integer_(type->getWithNewType(builder.getIntNTy(type->getScalarSizeInBits()))),
        format_(type->getScalarType()->isFloatTy() ? kFloat32 : kFloat64) {}

  Value* exp(Value* x) {
    const auto [n, rest] = split_exponent(at_most(at_least(x, -format_.largest_exponent), format_.largest_exponent));
    // In two halves, so that each is a normal number even where the result is not.
    const Rounded half = round_product(n.value, 0.5);
    Value* mantissa = b_.CreateFAdd(rest, number(1));
    return b_.CreateFMul(b_.CreateFMul(mantissa, power_of_two(half.bits)),
                         power_of_two(b_.CreateSub(n.bits, half.bits)));
  }

  Value* tanh(Value* x) {
    Value* magnitude = at_most(abs(x), 20);
    const auto [n, rest] = split_exponent(b_.CreateFAdd(magnitude, magnitude));
    Value* scale = power_of_two(n.bits);
    Value* expm1 = fma(rest, scale, b_.CreateFSub(scale, number(1)));
    return with_sign_of(b_.CreateFDiv(expm1, b_.CreateFAdd(expm1, number(2))), x);
  }

  Value* log(Value* x) {
    // x = 2**n * (1 + f), with 1 + f between the square roots of 1/2 and 2.
    const int boost = format_.fraction_bits;
    Value* is_tiny = b_.CreateFCmpOLT(x, number(std::ldexp(1, 1 - format_.bias)));
    Value* normal = bits_of(b_.CreateSelect(is_tiny, b_.CreateFMul(x, number(std::ldexp(1, boost))), x));
    Value* lowest = bits_of(number(std::numbers::sqrt2 / 2));
    Value* moved = b_.CreateAdd(normal, b_.CreateSub(bits_of(number(1)), lowest));
    Value* f =
        b_.CreateFSub(from_bits(b_.CreateAdd(b_.CreateAnd(moved, (uint64_t{1} << boost) - 1), lowest)), number(1));
    // The exponent becomes a float as the last bits of a large one.
    const double large = std::ldexp(1, boost);
    Value* n =
        b_.CreateFSub(from_bits(b_.CreateOr(b_.CreateLShr(moved, boost), bits_of(number(large)))),
                      b_.CreateSelect(is_tiny, number(large + format_.bias + boost), number(large + format_.bias)));
    Value* s = b_.CreateFDiv(f, b_.CreateFAdd(f, number(2)));
    Value* square = b_.CreateFMul(s, s);
    Value* result = fma(s, fma(square, polynomial(format_.log, square), b_.CreateFNeg(f)), f);
    result = fma(n, number(format_.ln2[0]), fma(n, number(format_.ln2[1]), result));
    result = b_.CreateSelect(b_.CreateFCmpOLT(x, number(INFINITY)), result, x);
    Value* undefined = b_.CreateSelect(b_.CreateFCmpOEQ(x, number(0)), number(-INFINITY), number(NAN));
    return b_.CreateSelect(b_.CreateFCmpOLE(x, number(0)), undefined, result);
  }

  Value* erf(Value* x) {
    Value* magnitude = at_most(abs(x), 4);
    Value* small = fma(magnitude, polynomial(kErfSmall32, b_.CreateFMul(magnitude, magnitude)), magnitude);
    Value* exponent = polynomial(kErfLarge32, b_.CreateFSub(magnitude, number(1)));
    const Rounded n = round_product(exponent, 1);
    Value* rest = b_.CreateFSub(exponent, n.value);
    Value* large =
        fma(b_.CreateFNeg(fma(rest, polynomial(kPower32, rest), number(1))), power_of_two(n.bits), number(1));
    return with_sign_of(b_.CreateSelect(b_.CreateFCmpOGT(magnitude, number(1)), large, small), x);
  }

  Value* is_too_large_an_angle(Value* x) { return b_.CreateFCmpOGT(abs(x), number(format_.largest_angle)); }

  Value* sine(Value* x, bool is_cosine) {
    Value* rest = abs(x);
    const Rounded n = round_product(rest, 2 / std::numbers::pi);
    for (const double term : format_.half_pi) rest = fma(n.value, number(-term), rest);
    Value* square = b_.CreateFMul(rest, rest);
    Value* sin = fma(b_.CreateFMul(rest, square), polynomial(format_.sin, square), rest);
    Value* cos = fma(square, fma(square, polynomial(format_.cos, square), number(-0.5)), number(1));
    const unsigned top = real_->getScalarSizeInBits() - 1;
    Value* quadrant = b_.CreateAdd(n.bits, llvm::ConstantInt::get(integer_, is_cosine ? 1 : 0));
    Value* result = b_.CreateSelect(b_.CreateIsNeg(b_.CreateShl(quadrant, top)), cos, sin);
    Value* sign = b_.CreateShl(quadrant, top - 1);
    return with_sign_of(result, from_bits(is_cosine ? sign : b_.CreateXor(sign, bits_of(x))));
  }

 private:
  struct Rounded {
    Value* value;
    Value* bits;  ///< The same whole number, in the low bits of an integer.
  };

  Value* number(double value) const { return llvm::ConstantFP::get(real_, value); }
  Value* bits_of(Value* x) { return b_.CreateBitCast(x, integer_); }
  Value* from_bits(Value* bits) { return b_.CreateBitCast(bits, real_); }
  Value* abs(Value* x) { return b_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x); }
  Value* fma(Value* x, Value* y, Value* z) { return b_.CreateIntrinsic(llvm::Intrinsic::fma, {real_}, {x, y, z}); }
  /// These two keep a NaN.
  Value* at_most(Value* x, double limit) {
    return b_.CreateSelect(b_.CreateFCmpOLT(number(limit), x), number(limit), x);
  }
  Value* at_least(Value* x, double limit) {
    return b_.CreateSelect(b_.CreateFCmpOGT(number(limit), x), number(limit), x);
  }

  /// `x`, negated if `model` is negative.
  Value* with_sign_of(Value* x, Value* model) {
    return from_bits(b_.CreateXor(bits_of(x), b_.CreateAnd(bits_of(model), bits_of(number(-0.0)))));
  }

  Value* polynomial(Coefficients coefficients, Value* x) {
    Value* sum = number(coefficients.front());
    for (const double coefficient : coefficients.subspan(1)) sum = fma(sum, x, number(coefficient));
    return sum;
  }

  /// Adding a number so large that it has no fraction rounds, and leaves the result in the last bits.
  Rounded round_product(Value* x, double factor) {
    Value* large = number(std::ldexp(1.5, format_.fraction_bits));
    Value* sum = fma(x, number(factor), large);
    return {b_.CreateFSub(sum, large), bits_of(sum)};
  }

  Value* power_of_two(Value* bits) {
    return from_bits(b_.CreateAdd(b_.CreateShl(bits, format_.fraction_bits), bits_of(number(1))));
  }

  /// exp(x) = 2**n * (1 + rest).
  std::pair<Rounded, Value*> split_exponent(Value* x) {
    const Rounded n = round_product(x, std::numbers::log2e);
    for (const double term : format_.ln2) x = fma(n.value, number(-term), x);
    return {n, fma(b_.CreateFMul(x, x), polynomial(format_.exp, x), x)};
  }

  Builder& b_;
  llvm::Type* real_;
  llvm::Type* integer_;
  const Format& format_;
};

}  // namespace

Value* inline_math(Builder& b, Op op, Value* argument, const Mask& active, llvm::function_ref<Value*()> library) {
  Functions functions(b, argument->getType());
  if (op == Op::Exp) return functions.exp(argument);
  if (op == Op::Log) return functions.log(argument);
  if (op == Op::Tanh) return functions.tanh(argument);
  if (op == Op::Erf && argument->getType()->getScalarType()->isFloatTy()) return functions.erf(argument);
  if (op != Op::Sin && op != Op::Cos) return nullptr;
  Value* result = functions.sine(argument, op == Op::Cos);
  Value* is_large = functions.is_too_large_an_angle(argument);

  return b.select_path(
      b.CreateNot(b.any(is_large, active)), Odds::AlmostCertain, [&] { return result; },
      [&] { return b.CreateSelect(is_large, library(), result); });
}

}  // namespace lanewise::cpu
