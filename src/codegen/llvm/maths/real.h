// The language that the maths functions are written in. Each operator emits one instruction, which rounds as IEEE 754
// says and is never fused, so a formula gives the same bits for float32 or float64 in a gang of any width.
#pragma once

#include <array>
#include <span>

#include "codegen/llvm/builder.h"

namespace lanewise::cpu::maths {

/// One use of a function.
struct Use {
  Builder& builder;
  llvm::Type* type;
  const Mask& active;
  /// Emits a call of the C library's function, for those lanes.
  llvm::function_ref<Value*(const Mask&)> library;
};

class Bits;

/// A float in each lane, or a literal, which takes the type of what it meets.
class Real {
 public:
  Real(double literal) : literal_(literal) {}  // NOLINT(google-explicit-constructor)
  Real(const Use& use, Value* value) : use_(&use), value_(value) {}

  bool is_literal() const { return use_ == nullptr; }
  const Use& use() const { return *use_; }
  Value* in(const Use& use) const { return is_literal() ? llvm::ConstantFP::get(use.type, literal_) : value_; }
  Real like(double number) const { return {use(), Real(number).in(use())}; }
  Bits bits() const;

  bool is_single() const { return use_->type->getScalarType()->isFloatTy(); }
  /// The first for float32, and the second for float64.
  double by_type(double single, double wide) const { return is_single() ? single : wide; }
  int size_in_bits() const { return is_single() ? 32 : 64; }
  int fraction_bits() const { return is_single() ? 23 : 52; }
  int bias() const { return is_single() ? 127 : 1023; }

 private:
  const Use* use_ = nullptr;
  Value* value_ = nullptr;
  double literal_ = 0;
};

/// An unsigned integer as wide as the floats, or a literal.
class Bits {
 public:
  Bits(uint64_t literal) : literal_(literal) {}  // NOLINT(google-explicit-constructor)
  Bits(const Use& use, Value* value) : use_(&use), value_(value) {}

  const Use& use() const { return *use_; }
  Value* in(const Use& use) const;
  Real real() const { return {use(), use_->builder.CreateBitCast(value_, use_->type)}; }

 private:
  const Use* use_ = nullptr;
  Value* value_ = nullptr;
  uint64_t literal_ = 0;
};

struct Truth {
  const Use& use;
  Value* value;
};

/// A number with twice the precision: the sum of two, of which the second is much the smaller.
struct Pair {
  Real high, low;
};

struct Constant {
  double high, low;

  /// In the type of `model`.
  Pair like(Real model) const;
};

/// Coefficients for each type, the highest power first.
struct Polynomial {
  std::span<const double> single, wide;

  std::span<const double> like(Real model) const { return model.is_single() ? single : wide; }
  Real operator()(Real x) const;
  /// E and O, such that the polynomial is E + x O.
  std::pair<Real, Real> even_and_odd(Real square) const;
};

Real operator+(Real x, Real y);
Real operator-(Real x, Real y);
Real operator*(Real x, Real y);
Real operator/(Real x, Real y);
Real operator-(Real x);
Real fma(Real x, Real y, Real z);
Real abs(Real x);
Real sqrt(Real x);
Real floor(Real x);
Real trunc(Real x);
Real rint(Real x);
/// These two keep a NaN.
Real at_most(Real x, Real limit);
Real at_least(Real x, Real limit);
/// `x`, negated if the sign bit of `model` is set.
Real times_sign_of(Real x, Real model);
/// The exact sum, unless `small` has the larger exponent.
Pair ordered_sum(Real large, Real small);
Pair exact_product(Real x, Real y);

/// The left operand of these is no literal.
Bits operator+(Bits x, Bits y);
Bits operator-(Bits x, Bits y);
Bits operator*(Bits x, Bits y);
Bits operator&(Bits x, Bits y);
Bits operator|(Bits x, Bits y);
Bits operator^(Bits x, Bits y);
Bits operator<<(Bits x, int count);
Bits operator>>(Bits x, int count);

/// With a NaN, each is false.
Truth operator<(Real x, Real y);
Truth operator<=(Real x, Real y);
Truth operator==(Real x, Real y);
inline Truth operator>(Real x, Real y) { return y < x; }
inline Truth operator>=(Real x, Real y) { return y <= x; }
Truth has_sign_bit(Real x);
Truth operator&(Truth x, Truth y);
Truth operator|(Truth x, Truth y);
Truth operator^(Truth x, Truth y);
Truth operator!(Truth x);
Real select(Truth condition, Real yes, Real no);

/// `usual` if `holds` in all active lanes, else `general()`, which must give the same bits in the lanes where it holds.
Real shortcut(Truth holds, Real usual, llvm::function_ref<Real()> general);
/// `usual` in the lanes where `holds`, and the C library's result in the others.
Real or_library(Truth holds, Real usual);

using Row = std::array<double, 2>;
/// The row that the low bits of `index` name, in float64. The number of rows is a power of two.
std::pair<Real, Real> look_up(const char* table_name, std::span<const Row> rows, Bits index);

/// A whole number.
struct Rounded {
  Real value;
  Bits bits;  ///< The same number, in the low bits.

  /// 2 to the power of this plus `offset`, which must be a normal number.
  Real power_of_two(int offset = 0) const;
};

/// The whole number that is nearest to a product, which must be well below 2 to the power of the fraction's bits.
Rounded round_product(Real x, double factor);

#include "codegen/llvm/maths/polynomials.inc"

}  // namespace lanewise::cpu::maths
