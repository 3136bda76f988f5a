// LLVM's IR builder, with the vocabulary of a gang.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <functional>

#include "analysis/schedule.h"
#include "codegen/llvm/compiler.h"
#include "lanewise/types.h"

namespace lanewise::cpu {

using llvm::BasicBlock;
using llvm::Value;

/// A value in every lane of a gang: a vector, or a scalar that all lanes share, or lane 0's scalar and a stride.
struct Lanes {
  Value* value = nullptr;
  Value* stride = nullptr;

  bool is_varying() const { return value->getType()->isVectorTy(); }
  bool is_uniform() const { return !is_varying() && stride == nullptr; }
};

/// A bool for each lane: the active lanes, or the outcome of a condition in them.
struct Mask {
  /// Emits the vector, wherever it is needed. Most paths need only the two scalars, and then pay nothing for it.
  std::function<Value*()> lanes;
  Value* all = nullptr;   ///< If this is true, so is every lane. It may be false although they are.
  Value* none = nullptr;  ///< If this is true, no lane is.
  int cost = 0;           ///< The instructions that `lanes` emits; 0 if the vector exists.

  /// Whether it pays to test `all` before asking for the vector.
  bool is_lazy() const { return cost > 2; }
  bool is_full() const { return llvm::isa<llvm::ConstantInt>(all) && llvm::cast<llvm::ConstantInt>(all)->isOne(); }
};

enum class Odds { Even, Likely, AlmostCertain };

class Builder : public llvm::IRBuilder<> {
 public:
  /// Starts `function`, with an entry block for slots and for what is computed once.
  Builder(llvm::Function* function, const Target& target, const analysis::Schedule& schedule);

  const Target& target() const { return target_; }
  /// Whether to use gather instructions.
  bool gathers(bool is_linear) const { return is_linear ? gathers_strides_ : gathers_; }
  /// Whether to look for lanes that lie close together.
  bool uses_windows() const { return uses_windows_; }
  int width() const { return width_; }
  int vector_bits() const { return vector_bits_; }
  llvm::Module& module() const { return *entry_->getModule(); }

  llvm::Type* type(Scalar scalar);
  /// A vector of bools is one of i32 or i64, each 0 or -1, unless the processor has mask registers.
  llvm::Type* vector_type(Scalar scalar);
  llvm::Type* vector_of(llvm::Type* element) const { return llvm::FixedVectorType::get(element, width_); }
  /// `element`, as a vector if `model` is one.
  static llvm::Type* like(Value* model, llvm::Type* element) { return model->getType()->getWithNewType(element); }

  /// A constant of `model`'s type, into which it wraps.
  static Value* integer(Value* model, int64_t value);

  Value* splat(Value* scalar);
  /// 0, `step`, 2 * `step`, ...
  Value* steps(llvm::Type* element, int64_t step = 1);
  Value* vector(const Lanes& lanes);
  /// Between the result of a comparison and our form of a bool. Scalars stay as they are.
  Value* to_bool(Value* bits);
  Value* from_bool(Value* value);
  Value* choose(Value* condition, Value* yes, Value* no);
  Value* clamp_to_int32(Value* value);
  /// Of a vector of 64-bit integers.
  Value* wide_to_double(Value* value, bool is_signed);
  /// The same integer, of which LLVM knows nothing before this place.
  Value* opaque(Value* value);
  /// These fold constant operands, which keeps masks that are known to be full recognisable.
  Value* both(Value* a, Value* b);
  Value* either(Value* a, Value* b);

  Mask full_mask();
  Mask mask_of(Value* bools);
  /// From an i32 with one bit for each lane.
  Mask mask_of_bits(Value* bits);
  Mask both(const Mask& a, const Mask& b);
  Mask either(const Mask& a, const Mask& b) { return opposite(both(opposite(a), opposite(b))); }
  Mask opposite(const Mask& mask);
  Value* bits(Value* bools);
  Value* bits(const Mask& mask) { return mask.is_full() ? full_bits() : bits(mask.lanes()); }
  /// Whether a comparison, of scalars or vectors, holds in one of the `active` lanes.
  Value* any(Value* holds, const Mask& active);
  Value* full_bits() { return getInt32(~0U >> (32 - width_)); }
  /// Goes on with `mask` if one of its lanes is set, else to `otherwise`.
  Mask enter(Mask mask, BasicBlock* otherwise);

  BasicBlock* block(const char* name) { return BasicBlock::Create(getContext(), name, entry_->getParent()); }
  /// After a jump there is no current block, until `resume` gives one.
  bool is_reachable() const { return GetInsertBlock() != nullptr; }
  void jump(BasicBlock* target);
  /// Falls into `block`, which stays unreachable if nothing leads there.
  void resume(BasicBlock* block);
  void branch(Value* condition, BasicBlock* yes, BasicBlock* no, Odds odds = Odds::Even);
  /// Goes on if `condition` holds, else to `otherwise`.
  void require(Value* condition, BasicBlock* otherwise, Odds odds = Odds::Even);
  /// Runs one of two pieces of code, and returns its value.
  Value* select_path(Value* condition, Odds odds, llvm::function_ref<Value*()> yes, llvm::function_ref<Value*()> no);
  void take_path(Value* condition, Odds odds, llvm::function_ref<void()> yes, llvm::function_ref<void()> no);
  /// Runs `body(index)` from `start` in steps of `step` while below `stop`; at least once.
  void repeat(Value* start, Value* stop, int64_t step, llvm::function_ref<void(Value*)> body);
  /// Runs `body(lane)`, with an i64, for each bit that is set in `bits`.
  void for_each_lane(Value* bits, llvm::function_ref<void(Value*)> body);
  /// If this is set, `for_each_lane` keeps the lane there.
  Value* current_lane = nullptr;

  /// Whether the function can afford another copy of something for each lane, which is faster than a loop but slow to
  /// compile.
  bool may_unroll_lanes() { return (unrolled_lanes_ += width_) <= kMostUnrolledLanes; }

  llvm::AllocaInst* slot(llvm::Type* type);
  Value* load(llvm::AllocaInst* slot) { return CreateLoad(slot->getAllocatedType(), slot); }
  /// Emits `make()` in the entry block.
  Value* once(llvm::function_ref<Value*()> make);
  Value* at(Value* pointer, Value* bytes) { return CreateGEP(getInt8Ty(), pointer, bytes); }
  Value* at(Value* pointer, int64_t bytes) { return at(pointer, getInt64(bytes)); }
  /// Marks an access as one of `region`, which overlaps no other region.
  template <class Access>
  Access* in_region(Access* access, const llvm::Twine& region) {
    access->setMetadata(llvm::LLVMContext::MD_tbaa, region_tag(region.str()));
    return access;
  }
  /// Puts a vector in memory, for `lane_of`.
  Value* stage(Value* vector);
  Value* lane_of(Value* staged, llvm::Type* element, Value* lane);
  /// Constant bytes in the object.
  Value* constant_data(const void* bytes, size_t size);
  /// Calls one of the functions of `abi.h`.
  Value* call_host(const char* name, llvm::Type* result, llvm::ArrayRef<Value*> arguments);
  /// The same from a path that is seldom taken. The call is slower, and the code around it faster.
  Value* call_cold(const char* name, llvm::Type* result, llvm::ArrayRef<Value*> arguments);

 private:
  static constexpr int kMostUnrolledLanes = 256;

  Value* any(Value* bools);
  llvm::MDNode* region_tag(const std::string& region);

  const Target& target_;
  bool gathers_, gathers_strides_, uses_windows_;
  int width_;
  int vector_bits_;
  int bool_bits_;
  int unrolled_lanes_ = 0;
  BasicBlock* entry_;
};

}  // namespace lanewise::cpu
