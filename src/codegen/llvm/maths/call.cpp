#include "codegen/llvm/maths/call.h"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>
#include <variant>

#include "codegen/llvm/abi.h"
#include "codegen/llvm/maths/functions.h"
#include "support/text.h"

namespace lanewise::cpu {

using ir::Op;

namespace {

/// `Builder::call_host` or `Builder::call_cold`.
using Caller = decltype(&Builder::call_host);

Value* call_pure(Builder& b, Caller caller, const std::string& name, llvm::ArrayRef<Value*> operands) {
  auto* call = llvm::cast<llvm::CallInst>((b.*caller)(name.c_str(), operands[0]->getType(), operands));
  call->setDoesNotAccessMemory();
  call->addFnAttr(llvm::Attribute::WillReturn);
  call->addFnAttr(llvm::Attribute::NoBuiltin);
  return call;
}

Value* call_each_lane(Builder& b, Caller caller, const std::string& name, llvm::ArrayRef<Value*> operands,
                      const Mask& active) {
  llvm::SmallVector<Value*, 2> staged;
  for (Value* operand : operands) staged.push_back(b.stage(operand));
  llvm::Type* type = operands[0]->getType();
  b.for_each_lane(b.bits(active), [&](Value* lane) {
    llvm::SmallVector<Value*, 2> arguments;
    for (size_t k = 0; k < staged.size(); ++k)
      arguments.push_back(b.lane_of(staged[k], operands[k]->getType()->getScalarType(), lane));
    b.CreateStore(call_pure(b, caller, name, arguments), b.CreateGEP(type->getScalarType(), staged[0], lane));
  });
  return b.CreateAlignedLoad(type, staged[0], llvm::Align(16));
}

/// The library's versions of a function differ in their last bits. So every gang and every uniform value gets the one
/// for the processor's widest vectors, however few lanes it has.
Value* call_library(Builder& b, Caller caller, Op op, llvm::ArrayRef<Value*> operands, const Mask& active) {
  llvm::Type* type = operands[0]->getType();
  const int element_bits = static_cast<int>(type->getScalarSizeInBits());
  const std::string name = cat(info(op).spelling, element_bits == 32 ? "f" : "");
  const int bits = b.vector_bits();
  const int lanes = bits / element_bits;
  const char isa = bits == 512 ? 'e' : bits == 256 ? 'd' : 'b';
  const std::string vector_name = cat("_ZGV", isa, 'N', lanes, std::string(operands.size(), 'v'), '_', name);
  const bool is_too_rough = op == Op::Tan && element_bits == 64;  // By 3 units in the last place, where CUDA allows 2.
  if (is_too_rough || find_symbol(vector_name) == nullptr)
    return type->isVectorTy() ? call_each_lane(b, caller, name, operands, active)
                              : call_pure(b, caller, name, operands);

  llvm::SmallVector<Value*, 2> whole;
  if (!type->isVectorTy()) {
    for (Value* operand : operands) whole.push_back(b.CreateVectorSplat(lanes, operand));
    return b.CreateExtractElement(call_pure(b, caller, vector_name, whole), uint64_t{0});
  }
  // What inactive lanes hold could send the library down its slow path for special values.
  for (Value* operand : operands) {
    whole.push_back(b.select_path(
        active.all, Odds::Likely, [&] { return operand; },
        [&] { return b.choose(active.lanes(), operand, llvm::ConstantFP::get(type, op == Op::Acosh ? 2 : 0.5)); }));
  }
  llvm::SmallVector<Value*> results;
  for (int first = 0; first < b.width(); first += lanes) {
    llvm::SmallVector<int> taken;
    for (int lane = first; lane < first + lanes; ++lane) taken.push_back(lane % b.width());
    llvm::SmallVector<Value*, 2> pieces;
    for (Value* operand : whole) pieces.push_back(b.CreateShuffleVector(operand, taken));
    results.push_back(call_pure(b, caller, vector_name, pieces));
  }
  return results.size() == 1 ? b.CreateShuffleVector(results[0], llvm::createSequentialMask(0, b.width(), 0))
                             : llvm::concatenateVectors(b, results);
}

using Unary = maths::Real (*)(maths::Real);
using Binary = maths::Real (*)(maths::Real, maths::Real);

struct Formula {
  Op op;
  std::variant<Unary, Binary> emit;
  bool is_common = false;
};

constexpr Formula kFormulas[] = {
    {Op::Exp, maths::exp, true},
    {Op::Log, maths::log, true},
    {Op::Sin, maths::sin, true},
    {Op::Cos, maths::cos, true},
    {Op::Tanh, maths::tanh, true},
    {Op::Exp2, maths::exp2},
    {Op::Exp10, maths::exp10},
    {Op::Expm1, maths::expm1},
    {Op::Sinh, maths::sinh},
    {Op::Cosh, maths::cosh},
    {Op::Pow, maths::pow},
    {Op::Log2, maths::log2},
    {Op::Log10, maths::log10},
    {Op::Log1p, maths::log1p},
    {Op::Logb, maths::logb},
    {Op::Asinh, maths::asinh},
    {Op::Acosh, maths::acosh},
    {Op::Atanh, maths::atanh},
    {Op::Tan, maths::tan},
    {Op::Asin, maths::asin},
    {Op::Acos, maths::acos},
    {Op::Atan, maths::atan},
    {Op::Atan2, maths::atan2},
    {Op::Erf, maths::erf},
    {Op::Erfc, maths::erfc},
    {Op::Gamma, maths::tgamma},
    {Op::LogGamma, maths::lgamma},
    {Op::Cbrt, maths::cbrt},
    {Op::Hypot, maths::hypot},
    {Op::Fmod, maths::fmod},
    {Op::IeeeRemainder, maths::remainder},
    {Op::NextAfter, maths::nextafter},
    {Op::Ldexp, maths::ldexp},
};

Value* emit_formula(Builder& b, const Formula& formula, llvm::ArrayRef<Value*> operands, const Mask& active) {
  llvm::Type* type = operands[0]->getType();
  const auto library = [&](const Mask& lanes) {
    return call_library(b, &Builder::call_cold, formula.op, operands, lanes);
  };
  const maths::Use use = {b, type, active, library};
  const maths::Real x(use, operands[0]);
  if (const Unary* unary = std::get_if<Unary>(&formula.emit)) return (*unary)(x).in(use);
  const maths::Real y(use, formula.op == Op::Ldexp ? b.CreateSIToFP(operands[1], type) : operands[1]);
  return std::get<Binary>(formula.emit)(x, y).in(use);
}

}  // namespace

Value* call_math(Builder& b, Op op, llvm::ArrayRef<Value*> operands, const Mask& active) {
  const Formula* formula = std::ranges::find(kFormulas, op, &Formula::op);
  if (formula == std::end(kFormulas) || !(formula->is_common || b.target().has("fma")))
    return call_library(b, &Builder::call_host, op, operands, active);
  return emit_formula(b, *formula, operands, active);
}

}  // namespace lanewise::cpu
