#include "codegen/llvm/maths/real.h"

#include <llvm/IR/PatternMatch.h>

#include <llvm/Analysis/VectorUtils.h>

#include <cmath>

namespace lanewise::cpu::maths {
namespace {

using llvm::CmpInst;
using llvm::Instruction;

/// Up to this many terms, Horner's chain of dependent steps is short enough to keep whole.
constexpr size_t kLongestChain = 11;

llvm::Type* integer_type(const Use& use) {
  return use.type->getWithNewType(use.builder.getIntNTy(use.type->getScalarSizeInBits()));
}

const Use& use_of(Real x, Real y) { return x.is_literal() ? y.use() : x.use(); }

Real combine(Instruction::BinaryOps op, Real x, Real y) {
  const Use& use = use_of(x, y);
  return {use, use.builder.CreateBinOp(op, x.in(use), y.in(use))};
}

Bits combine(Instruction::BinaryOps op, Bits x, Bits y) {
  const Use& use = x.use();
  return {use, use.builder.CreateBinOp(op, x.in(use), y.in(use))};
}

Truth compare(CmpInst::Predicate predicate, Real x, Real y) {
  const Use& use = use_of(x, y);
  return {use, use.builder.CreateFCmp(predicate, x.in(use), y.in(use))};
}

Real apply(llvm::Intrinsic::ID id, Real x) {
  return {x.use(), x.use().builder.CreateUnaryIntrinsic(id, x.in(x.use()))};
}

Real horner(std::span<const double> coefficients, size_t first, size_t step, Real x) {
  Real sum = x.like(coefficients[first]);
  for (size_t k = first + step; k < coefficients.size(); k += step) sum = fma(sum, x, coefficients[k]);
  return sum;
}

Real take_path(Truth holds, Odds odds, Real usual, llvm::function_ref<Real()> general) {
  const Use& use = holds.use;
  Builder& b = use.builder;
  return {use, b.select_path(
                   b.CreateNot(b.any((!holds).value, use.active)), odds, [&] { return usual.in(use); },
                   [&] { return general().in(use); })};
}

}  // namespace

Bits Real::bits() const { return {use(), use_->builder.CreateBitCast(value_, integer_type(use()))}; }

Value* Bits::in(const Use& use) const {
  return use_ == nullptr ? llvm::ConstantInt::get(integer_type(use), literal_) : value_;
}

Pair Constant::like(Real model) const {
  const double rounded = model.by_type(static_cast<float>(high), high);
  return {model.like(rounded), model.like(high - rounded + low)};
}

Real Polynomial::operator()(Real x) const {
  if (like(x).size() <= kLongestChain) return horner(like(x), 0, 1, x);
  // The last steps carry nearly all of the error, so they stay in Horner's order.
  const std::span<const double> all = like(x), leading = all.first(all.size() - 3);
  const auto [even, odd] = Polynomial{leading, leading}.even_and_odd(x * x);
  Real sum = fma(odd, x, even);
  for (const double coefficient : all.last(3)) sum = fma(sum, x, coefficient);
  return sum;
}

std::pair<Real, Real> Polynomial::even_and_odd(Real square) const {
  const std::span<const double> coefficients = like(square);
  const size_t first_odd = coefficients.size() % 2;
  return {horner(coefficients, 1 - first_odd, 2, square), horner(coefficients, first_odd, 2, square)};
}

Real operator+(Real x, Real y) { return combine(Instruction::FAdd, x, y); }
Real operator-(Real x, Real y) { return combine(Instruction::FSub, x, y); }
Real operator*(Real x, Real y) { return combine(Instruction::FMul, x, y); }
Real operator/(Real x, Real y) { return combine(Instruction::FDiv, x, y); }
Real operator-(Real x) { return {x.use(), x.use().builder.CreateFNeg(x.in(x.use()))}; }

Real fma(Real x, Real y, Real z) {
  const Use& use = use_of(x, y);
  return {use, use.builder.CreateIntrinsic(llvm::Intrinsic::fma, {use.type}, {x.in(use), y.in(use), z.in(use)})};
}

Real abs(Real x) { return apply(llvm::Intrinsic::fabs, x); }
Real sqrt(Real x) { return apply(llvm::Intrinsic::sqrt, x); }
Real floor(Real x) { return apply(llvm::Intrinsic::floor, x); }
Real trunc(Real x) { return apply(llvm::Intrinsic::trunc, x); }
Real rint(Real x) { return apply(llvm::Intrinsic::rint, x); }
Real at_most(Real x, Real limit) { return select(limit < x, limit, x); }
Real at_least(Real x, Real limit) { return select(x < limit, limit, x); }
Real times_sign_of(Real x, Real model) { return (x.bits() ^ (model.bits() & x.like(-0.0).bits())).real(); }

Pair ordered_sum(Real large, Real small) {
  const Real sum = large + small;
  return {sum, large - sum + small};
}

Pair exact_product(Real x, Real y) {
  const Real product = x * y;
  return {product, fma(x, y, -product)};
}

Bits operator+(Bits x, Bits y) { return combine(Instruction::Add, x, y); }
Bits operator-(Bits x, Bits y) { return combine(Instruction::Sub, x, y); }
Bits operator*(Bits x, Bits y) { return combine(Instruction::Mul, x, y); }
Bits operator&(Bits x, Bits y) { return combine(Instruction::And, x, y); }
Bits operator|(Bits x, Bits y) { return combine(Instruction::Or, x, y); }
Bits operator^(Bits x, Bits y) { return combine(Instruction::Xor, x, y); }
Bits operator<<(Bits x, int count) { return combine(Instruction::Shl, x, Bits(count)); }
Bits operator>>(Bits x, int count) { return combine(Instruction::LShr, x, Bits(count)); }

Truth operator<(Real x, Real y) { return compare(CmpInst::FCMP_OLT, x, y); }
Truth operator<=(Real x, Real y) { return compare(CmpInst::FCMP_OLE, x, y); }
Truth operator==(Real x, Real y) { return compare(CmpInst::FCMP_OEQ, x, y); }
Truth has_sign_bit(Real x) { return {x.use(), x.use().builder.CreateIsNeg(x.bits().in(x.use()))}; }
Truth operator&(Truth x, Truth y) { return {x.use, x.use.builder.CreateAnd(x.value, y.value)}; }
Truth operator|(Truth x, Truth y) { return {x.use, x.use.builder.CreateOr(x.value, y.value)}; }
Truth operator^(Truth x, Truth y) { return {x.use, x.use.builder.CreateXor(x.value, y.value)}; }
// A comparison that is used as it stands is made again in a cold block, and costs the usual path nothing.
Truth operator!(Truth x) {
  namespace pattern = llvm::PatternMatch;
  Value* opposite = nullptr;
  if (!match(x.value, pattern::m_Not(pattern::m_Value(opposite)))) opposite = x.use.builder.CreateNot(x.value);
  return {x.use, opposite};
}

Real select(Truth condition, Real yes, Real no) {
  const Use& use = condition.use;
  return {use, use.builder.CreateSelect(condition.value, yes.in(use), no.in(use))};
}

Real shortcut(Truth holds, Real usual, llvm::function_ref<Real()> general) {
  return take_path(holds, Odds::Likely, usual, general);
}

Real or_library(Truth holds, Real usual) {
  const Use& use = holds.use;
  Builder& b = use.builder;
  return take_path(holds, Odds::AlmostCertain, usual, [&] {
    if (!use.type->isVectorTy()) return Real(use, use.library(use.active));
    const Truth fails = !holds;
    return select(fails, Real(use, use.library(b.both(use.active, b.mask_of(b.to_bool(fails.value))))), usual);
  });
}

// A load of each lane's whole row is cheaper than two gathers.
std::pair<Real, Real> look_up(const char* table_name, std::span<const Row> rows, Bits index) {
  const Use& use = index.use();
  Builder& b = use.builder;
  llvm::Type* type = llvm::FixedVectorType::get(b.getDoubleTy(), 2);
  Value* table = b.module().getNamedGlobal(table_name);
  if (table == nullptr) {
    table = b.constant_data(rows.data(), rows.size_bytes());
    table->setName(table_name);
  }
  Value* offsets = ((Bits(use, b.CreateFreeze(index.in(use))) & (rows.size() - 1)) * sizeof(Row)).in(use);
  const auto load = [&](Value* offset) { return b.CreateAlignedLoad(type, b.at(table, offset), llvm::Align(8)); };
  if (!use.type->isVectorTy()) {
    Value* row = load(offsets);
    return {{use, b.CreateExtractElement(row, uint64_t{0})}, {use, b.CreateExtractElement(row, 1)}};
  }
  Value* staged = b.stage(offsets);
  // With the even lanes' rows in one vector and the odd lanes' in another, no shuffle reaches outside its 16 bytes.
  std::array<llvm::SmallVector<Value*>, 2> loaded;
  std::array<llvm::SmallVector<int>, 2> picks;
  for (int lane = 0; lane < b.width(); ++lane) {
    loaded[lane % 2].push_back(load(b.lane_of(staged, b.getInt64Ty(), b.getInt64(lane))));
    for (const int column : {0, 1}) picks[column].push_back(lane % 2 * b.width() + lane / 2 * 2 + column);
  }
  Value *even = llvm::concatenateVectors(b, loaded[0]), *odd = llvm::concatenateVectors(b, loaded[1]);
  return {{use, b.CreateShuffleVector(even, odd, picks[0])}, {use, b.CreateShuffleVector(even, odd, picks[1])}};
}

Real Rounded::power_of_two(int offset) const {
  return ((bits << value.fraction_bits()) + value.like(std::ldexp(1, offset)).bits()).real();
}

// Adding a number so large that it has no fraction rounds, and leaves the result in the last bits.
Rounded round_product(Real x, double factor) {
  const double large = std::ldexp(1.5, x.fraction_bits());
  const Real sum = fma(x, factor, large);
  return {sum - large, sum.bits()};
}

}  // namespace lanewise::cpu::maths
