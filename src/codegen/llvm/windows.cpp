#include "codegen/llvm/windows.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

#include <bit>

namespace lanewise::cpu {
namespace {

class Windows {
 public:
  Windows(Builder& b, Access& access, Access::Nearby places, int count, int bytes)
      : b_(b),
        access_(access),
        places_(std::move(places)),
        count_(count),
        bytes_(bytes),
        cell_bytes_(std::max(bytes, 4)),
        register_bytes_(b.vector_bits() / 8),
        lanes_(register_bytes_ / cell_bytes_) {
    // A window lies round its middle lane, which suits lanes that rise, fall or swap places.
    llvm::SmallVector<int> middles;
    for (int lane = 0; lane < b.width(); ++lane) middles.push_back(lane / lanes_ * lanes_ + lanes_ / 2);
    Value* lowest = b.CreateSub(b.CreateShuffleVector(places_.offsets, middles),
                                Builder::integer(places_.offsets, (farthest() + 1) / 2));
    distances_ = b.CreateSub(places_.offsets, lowest);
    for (int lane = 0; lane < b.width(); lane += lanes_)
      starts_.push_back(b.CreateSExt(b.CreateExtractElement(lowest, lane), b.getInt64Ty()));
  }

  Value* hold(const Mask& active) {
    Value* holds = b_.CreateNot(b_.any(b_.CreateICmpUGT(distances_, Builder::integer(distances_, farthest())), active));
    for (Value* start : starts_) holds = b_.CreateAnd(holds, places_.is_inside(start, 2 * register_bytes_));
    return holds;
  }

  Vectors load() {
    std::vector<llvm::SmallVector<Value*, 4>> parts(count_);
    for (size_t part = 0; part < starts_.size(); ++part) {
      auto* cells = llvm::FixedVectorType::get(b_.getIntNTy(8 * cell_bytes_), lanes_);
      Value* address = b_.at(places_.start, b_.CreateMul(starts_[part], b_.getInt64(places_.unit)));
      low_ = access_.tag(b_.CreateAlignedLoad(cells, address, llvm::Align(1)));
      high_ = access_.tag(b_.CreateAlignedLoad(cells, b_.at(address, int64_t{register_bytes_}), llvm::Align(1)));
      Value* units = b_.CreateShuffleVector(distances_, llvm::createSequentialMask(part * lanes_, lanes_, 0));
      for (int word = 0; word < count_; ++word) parts[word].push_back(pick(b_.CreateZExt(units, cells), word));
    }
    Vectors words;
    for (const auto& word : parts) {
      Value* whole = word.size() == 1 ? word[0] : llvm::concatenateVectors(b_, word);
      words.push_back(b_.CreateTrunc(whole, b_.vector_of(b_.getIntNTy(8 * bytes_))));
    }
    return words;
  }

 private:
  int farthest() const { return (2 * register_bytes_ - count_ * bytes_) / places_.unit; }

  Value* cell_at(Value* indices, int further) {
    indices = b_.CreateAdd(indices, Builder::integer(indices, further));
    if (b_.vector_bits() == 512) {
      const auto permutation = cell_bytes_ == 8 ? llvm::Intrinsic::x86_avx512_vpermi2var_q_512
                                                : llvm::Intrinsic::x86_avx512_vpermi2var_d_512;
      return b_.CreateIntrinsic(permutation, {}, {low_, indices, high_});
    }
    // AVX2 permutes one register at a time, and only in cells of 4 bytes.
    llvm::Type* narrow = llvm::FixedVectorType::get(b_.getInt32Ty(), 8);
    Value* places = b_.CreateBitCast(indices, narrow);
    if (cell_bytes_ == 8) {
      places = b_.CreateShl(b_.CreateShuffleVector(places, {0, 0, 2, 2, 4, 4, 6, 6}), 1);
      places = b_.CreateOr(
          places, llvm::ConstantDataVector::get(b_.getContext(), llvm::ArrayRef<uint32_t>{0, 1, 0, 1, 0, 1, 0, 1}));
    }
    const auto permuted = [&](Value* cells) {
      return b_.CreateIntrinsic(llvm::Intrinsic::x86_avx2_permd, {}, {b_.CreateBitCast(cells, narrow), places});
    };
    Value* from_low = permuted(low_);
    Value* from_high = permuted(high_);
    return b_.CreateBitCast(b_.CreateSelect(b_.CreateIsNeg(b_.CreateShl(places, 28)), from_high, from_low),
                            indices->getType());
  }

  Value* pick(Value* units, int word) {
    const int unit_shift = std::countr_zero(static_cast<unsigned>(places_.unit));
    if (places_.unit >= cell_bytes_)
      return cell_at(b_.CreateShl(units, std::countr_zero(static_cast<unsigned>(places_.unit / cell_bytes_))), word);
    Value* cells = b_.CreateLShr(units, std::countr_zero(static_cast<unsigned>(cell_bytes_)) - unit_shift);
    Value* shifts = b_.CreateAnd(b_.CreateShl(units, 3 + unit_shift), 8 * cell_bytes_ - 1);
    Value* first = cell_at(cells, word);
    if (bytes_ <= places_.unit) return b_.CreateLShr(first, shifts);
    return b_.CreateIntrinsic(llvm::Intrinsic::fshr, {first->getType()}, {cell_at(cells, word + 1), first, shifts});
  }

  Builder& b_;
  Access& access_;
  Access::Nearby places_;
  int count_, bytes_;
  int cell_bytes_, register_bytes_, lanes_;  ///< Of the permutation.
  Value* distances_;                         ///< Of each lane from the start of its window.
  Vectors starts_;
  Value *low_ = nullptr, *high_ = nullptr;
};

}  // namespace

Vectors load_nearby(Builder& b, Access& access, int count, int bytes, const Mask& active,
                    llvm::function_ref<Vectors()> gather) {
  const bool fills_registers = b.uses_windows() && 8 * b.width() * std::max(bytes, 4) >= b.vector_bits();
  std::optional<Access::Nearby> places = fills_registers ? access.as_nearby() : std::nullopt;
  if (!places) return gather();
  Windows windows(b, access, std::move(*places), count, bytes);
  llvm::SmallVector<llvm::AllocaInst*, 4> results;
  for (int word = 0; word < count; ++word) results.push_back(b.slot(b.vector_of(b.getIntNTy(8 * bytes))));
  const auto keep = [&](const Vectors& words) {
    for (int word = 0; word < count; ++word)
      b.CreateStore(b.CreateBitCast(words[word], results[word]->getAllocatedType()), results[word]);
  };
  b.take_path(windows.hold(active), Odds::Even, [&] { keep(windows.load()); }, [&] { keep(gather()); });
  Vectors words;
  for (llvm::AllocaInst* result : results) words.push_back(b.load(result));
  return words;
}

}  // namespace lanewise::cpu
