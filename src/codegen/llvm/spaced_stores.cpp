#include "codegen/llvm/spaced_stores.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

#include "analysis/interleaving.h"

namespace lanewise::cpu {

bool can_store_spaced(const Builder& b, const Access& access) {
  const int64_t stride = access.element_stride().value_or(0);
  return b.vector_bits() == 512 && b.target().has("bmi2") && b.width() >= 8 && stride > 1 &&
         stride <= int64_t{analysis::kLongestGroup};
}

void store_spaced(Builder& b, Access& access, llvm::ArrayRef<Value*> parts, const Mask& active) {
  const int stride = static_cast<int>(*access.element_stride());
  const int count = static_cast<int>(parts.size());
  const int bits = static_cast<int>(access.element()->getScalarSizeInBits());
  const int in_register = b.vector_bits() / bits;
  // So few that a word has a bit for each of their elements.
  const int lanes = std::min({b.width(), in_register, 16});
  uint64_t places = 0;
  for (int lane = 0; lane < lanes; ++lane) places |= uint64_t{1} << (lane * stride);
  Value* active_bits = b.CreateZExt(b.bits(active), b.getInt64Ty());
  for (int lane = 0; lane < b.width(); lane += lanes) {
    llvm::SmallVector<Value*, 4> pieces;
    for (Value* part : parts) {
      Value* words = b.CreateBitCast(part, b.vector_of(b.getIntNTy(bits)));
      pieces.push_back(b.CreateShuffleVector(words, llvm::createSequentialMask(lane, lanes, 0)));
    }
    Value* joined = count == 1 ? pieces[0] : llvm::concatenateVectors(b, pieces);
    Value* firsts = active.is_full()
                        ? b.getInt64(places)
                        : static_cast<Value*>(b.CreateIntrinsic(llvm::Intrinsic::x86_bmi_pdep_64, {},
                                                                {b.CreateLShr(active_bits, lane), b.getInt64(places)}));
    Value* wanted = b.CreateMul(firsts, b.getInt64((1 << count) - 1));
    for (int first = 0; first < lanes * stride; first += in_register) {
      llvm::SmallVector<int> picks;
      for (int at = first; at < first + in_register; ++at)
        picks.push_back(at < lanes * stride && at % stride < count ? at % stride * lanes + at / stride : -1);
      Value* mask = b.CreateBitCast(b.CreateTrunc(b.CreateLShr(wanted, first), b.getIntNTy(in_register)),
                                    llvm::FixedVectorType::get(b.getInt1Ty(), in_register));
      Value* address = b.CreateConstGEP1_64(access.element(), access.address(), lane * stride + first);
      access.tag(b.CreateMaskedStore(b.CreateShuffleVector(joined, picks), address, access.alignment(), mask));
    }
  }
}

}  // namespace lanewise::cpu
