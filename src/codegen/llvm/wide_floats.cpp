#include "codegen/llvm/wide_floats.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

namespace lanewise::cpu {
namespace {

namespace x86 = llvm::Intrinsic;

constexpr unsigned kWideBits = 512, kCurrentRounding = 4;

/// Calls the instruction for their type on each register of `operands`. Its `option` follows those, if it has one.
Value* in_each_register(Builder& b, x86::ID of_singles, x86::ID of_doubles, llvm::ArrayRef<Value*> operands,
                        std::optional<uint32_t> option = std::nullopt) {
  const unsigned bits = operands[0]->getType()->getScalarSizeInBits();
  const int lanes = static_cast<int>(kWideBits / bits);
  llvm::SmallVector<Value*, 4> results;
  for (int first = 0; first < b.width(); first += lanes) {
    llvm::SmallVector<Value*, 6> arguments;
    for (Value* operand : operands)
      arguments.push_back(b.CreateShuffleVector(operand, llvm::createSequentialMask(first, lanes, 0)));
    if (option) arguments.push_back(b.getInt32(*option));
    arguments.append({llvm::Constant::getNullValue(arguments[0]->getType()),
                      llvm::Constant::getAllOnesValue(b.getIntNTy(lanes)), b.getInt32(kCurrentRounding)});
    results.push_back(b.CreateIntrinsic(bits == 32 ? of_singles : of_doubles, {}, arguments));
  }
  return results.size() == 1 ? results[0] : llvm::concatenateVectors(b, results);
}

}  // namespace

bool fills_wide_registers(const Builder& b, const Value* floats) {
  const llvm::Type* type = floats->getType();
  return b.vector_bits() == kWideBits && type->isVectorTy() && type->getPrimitiveSizeInBits() >= kWideBits;
}

Value* wide_extreme(Builder& b, bool is_least, Value* x, Value* y) {
  constexpr uint32_t kLeast = 4, kGreatest = 5;
  return in_each_register(b, x86::x86_avx512_mask_range_ps_512, x86::x86_avx512_mask_range_pd_512, {x, y},
                          is_least ? kLeast : kGreatest);
}

Value* wide_scale(Builder& b, Value* x, Value* n) {
  return in_each_register(b, x86::x86_avx512_mask_scalef_ps_512, x86::x86_avx512_mask_scalef_pd_512, {x, n});
}

Value* wide_mantissa(Builder& b, Value* x) {
  constexpr uint32_t kPositiveFromOne = 4;
  return in_each_register(b, x86::x86_avx512_mask_getmant_ps_512, x86::x86_avx512_mask_getmant_pd_512, {x},
                          kPositiveFromOne);
}

Value* wide_exponent(Builder& b, Value* x) {
  return in_each_register(b, x86::x86_avx512_mask_getexp_ps_512, x86::x86_avx512_mask_getexp_pd_512, {x});
}

}  // namespace lanewise::cpu
