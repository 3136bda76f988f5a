#include "codegen/llvm/small_tables.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

#include <bit>

namespace lanewise::cpu {
namespace {

/// An instruction that picks, for each lane of a register, one of `entries` by the low bits of an index.
struct Permutation {
  llvm::Intrinsic::ID instruction;
  int entries, lanes;
  int most_steps;  ///< With more, and the blends between them, a gather is as fast.
};

std::optional<Permutation> permutation_for(const Builder& b, unsigned bits) {
  namespace x86 = llvm::Intrinsic;
  const bool is_wide = b.vector_bits() == 512;
  if (b.vector_bits() < 256) return std::nullopt;
  if (bits == 32 && is_wide && b.width() >= 16) return Permutation{x86::x86_avx512_vpermi2var_d_512, 32, 16, 8};
  if (bits == 32 && b.width() >= 8) return Permutation{x86::x86_avx2_permd, 8, 8, 4};
  if (bits != 8 || b.width() < 32) return std::nullopt;
  if (is_wide && b.target().has("avx512vbmi")) return Permutation{x86::x86_avx512_vpermi2var_qi_256, 64, 32, 4};
  return Permutation{x86::x86_avx2_pshuf_b, 16, 32, 16};
}

Value* look_up_in_registers(Builder& b, Access& access, const Permutation& permutation, int64_t size) {
  const unsigned bits = access.element()->getScalarSizeInBits();
  const int entries = permutation.entries;
  const int lanes = permutation.lanes;
  const int in_register = std::min(entries, lanes);
  llvm::Type* element = b.getIntNTy(bits);
  const auto part = [&](int first) -> Value* {
    auto* type = llvm::FixedVectorType::get(element, in_register);
    Value* address = b.CreateConstGEP1_64(element, access.base(), first);
    if (first + in_register <= size) return access.tag(b.CreateAlignedLoad(type, address, llvm::Align(1)));
    llvm::SmallVector<llvm::Constant*> inside;
    for (int k = 0; k < in_register; ++k) inside.push_back(b.getInt1(first + k < size));
    Value* zeros = llvm::Constant::getNullValue(type);
    if (first >= size) return zeros;
    return access.tag(b.CreateMaskedLoad(type, address, llvm::Align(1), llvm::ConstantVector::get(inside), zeros));
  };
  const auto permute = [&](int first, Value* indices) -> Value* {
    if (entries > lanes)
      return b.CreateIntrinsic(permutation.instruction, {}, {part(first), indices, part(first + lanes)});
    if (entries == lanes) return b.CreateIntrinsic(permutation.instruction, {}, {part(first), indices});
    Value* half = part(first);
    return b.CreateIntrinsic(permutation.instruction, {},
                             {llvm::concatenateVectors(b, {half, half}), b.CreateAnd(indices, entries - 1)});
  };
  const auto pick = [&](auto& self, int first, int count, Value* indices) -> Value* {
    if (count <= entries) return permute(first, indices);
    Value* low = self(self, first, count / 2, indices);
    if (first + count / 2 >= size) return low;
    Value* is_high = b.CreateIsNeg(b.CreateShl(indices, bits - std::countr_zero(static_cast<unsigned>(count))));
    return b.CreateSelect(is_high, self(self, first + count / 2, count / 2, indices), low);
  };
  Value* indices = access.element_indices(element);
  llvm::SmallVector<Value*, 4> results;
  for (int lane = 0; lane < b.width(); lane += lanes) {
    results.push_back(pick(pick, 0, static_cast<int>(std::bit_ceil(static_cast<uint64_t>(size))),
                           b.CreateShuffleVector(indices, llvm::createSequentialMask(lane, lanes, 0))));
  }
  return b.CreateBitCast(results.size() == 1 ? results[0] : llvm::concatenateVectors(b, results),
                         b.vector_of(access.element()));
}

}  // namespace

Value* look_up(Builder& b, Access& access, llvm::function_ref<Value*()> gather) {
  const unsigned bits = access.element()->getScalarSizeInBits();
  const std::optional<Permutation> permutation = permutation_for(b, bits);
  const std::optional<Access::Table> table = permutation ? access.as_table() : std::nullopt;
  if (!table || table->elements > int64_t{permutation->entries} * permutation->most_steps) return gather();
  // Only AVX-512 loads bytes under a mask.
  if (table->elements % permutation->entries != 0 && bits == 8 && b.vector_bits() < 512) return gather();
  return b.select_path(
      table->is_whole, Odds::Likely, [&] { return look_up_in_registers(b, access, *permutation, table->elements); },
      gather);
}

Value* permute_in_registers(Builder& b, Value* values, Value* sources) {
  const std::optional<Permutation> permutation = permutation_for(b, 32);
  if (!permutation || b.width() != kWarpSize) return nullptr;
  llvm::Type* type = values->getType();
  llvm::Type* words = sources->getType();
  if (type->getScalarSizeInBits() == 64) {
    Value* whole = b.CreateBitCast(values, b.vector_of(b.getInt64Ty()));
    const auto half = [&](uint64_t shift) {
      Value* moved = permute_in_registers(b, b.CreateTrunc(b.CreateLShr(whole, shift), words), sources);
      return b.CreateShl(b.CreateZExt(moved, whole->getType()), shift);
    };
    Value* low = half(0);
    return b.CreateBitCast(b.CreateOr(low, half(32)), type);
  }
  const int lanes = permutation->lanes;
  const auto part = [&](Value* vector, int first) {
    return b.CreateShuffleVector(vector, llvm::createSequentialMask(first, lanes, 0));
  };
  values = b.CreateBitCast(values, words);
  llvm::SmallVector<Value*, 4> results;
  for (int lane = 0; lane < kWarpSize; lane += lanes) {
    Value* indices = part(sources, lane);
    Value* result = nullptr;
    for (int first = 0; first < kWarpSize; first += permutation->entries) {
      llvm::SmallVector<Value*, 3> operands = {part(values, first), indices};
      if (permutation->entries > lanes) operands.push_back(part(values, first + lanes));
      Value* picked = b.CreateIntrinsic(permutation->instruction, {}, operands);
      Value* is_earlier = b.CreateICmpSLT(indices, llvm::ConstantInt::get(indices->getType(), first));
      result = first == 0 ? picked : b.CreateSelect(is_earlier, result, picked);
    }
    results.push_back(result);
  }
  return b.CreateBitCast(llvm::concatenateVectors(b, results), type);
}

}  // namespace lanewise::cpu
