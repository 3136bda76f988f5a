// Where the lanes of one load, store or atomic go, and whether they stay inside their array.
#pragma once

#include "codegen/llvm/context.h"
#include "codegen/llvm/gap_guard.h"
#include "ir/access.h"

namespace lanewise::cpu {

class Access {
 public:
  /// Evaluates the offset.
  Access(Context& context, const ir::Access& access, const Mask& active);
  Access(Context& context, const ir::Node& load, const Mask& active) : Access(context, ir::Access(load), active) {}
  Access(Context& context, const ir::Perform& store, const Mask& active) : Access(context, ir::Access(store), active) {}

  /// The type in memory: a byte for a bool.
  llvm::Type* element() const { return element_; }
  llvm::Align alignment() const { return llvm::Align(std::min<int>(info_.unit, info_.size)); }
  /// Whether no other worker can touch the memory.
  bool is_owned() const { return space_ == Space::Shared || space_ == Space::Local; }
  /// Whether all lanes use one element.
  bool is_uniform() const { return varying_ == nullptr && info_.lane_bytes == 0 && known_stride() == 0; }
  /// Whether lane `k` is at `k` times some distance from lane 0. Then inactive lanes can be loaded too.
  bool is_linear() const { return varying_ == nullptr; }
  /// That distance in elements, if it is a constant.
  std::optional<int64_t> element_stride() const;

  /// Whether `address` and `addresses` are right and inside the array, for the active lanes at least.
  Value* is_safe();
  /// A second chance for a linear access that recurs, in a gang at the end of an array. It must then leave idle lanes
  /// out.
  Value* is_safe_in_active_lanes();
  /// Either of those, since a store always leaves idle lanes out.
  Value* is_safe_to_store();
  /// Whether it might meet the gaps of a view. If not, all that lies between two safe accesses is safe.
  bool has_gaps() const { return gaps_.is_needed(); }
  /// Whether it is linear, and safe all the way as it moves in `steps` (i64) equal steps to `last`.
  Value* is_safe_up_to(Access& last, Value* steps);
  /// Lane 0's address, if the access is linear.
  Value* address() const;
  /// A function from a lane's number (i64) to its address. With `all_lanes`, inactive ones get a safe address too.
  std::function<Value*(Value*)> addresses(bool all_lanes);
  /// The same as a vector.
  Value* address_vector();
  /// Each lane's distance from `address()` in elements, as i32 or i64. Null unless they vary and are whole.
  Value* element_offsets();
  /// The start of a dense array, which holds all that a varying access can reach.
  struct Table {
    int64_t elements;
    Value* is_whole;  ///< Whether the array has that many.
  };
  std::optional<Table> as_table() const;
  /// The elements of an interleaved local array that a varying access can reach. Each is a vector in memory. Else
  /// empty.
  ir::Interval local_elements() const;
  /// The table's address, and the low bits of each lane's index into it.
  Value* base() const { return base_; }
  Value* element_indices(llvm::Type* type) const;

  /// Each lane's distance from `address()` in units, as i32, for a varying access whose lanes may well be near each
  /// other. Else nothing.
  struct Nearby {
    Value *start, *offsets;
    int unit;
    /// Whether so many bytes, from an offset (i64) on, are inside the array.
    std::function<Value*(Value*, int)> is_inside;
  };
  std::optional<Nearby> as_nearby() const;

  /// For a varying access that may well turn out to be contiguous, such as `a[min(i + 1, n - 1)]`: the same access as a
  /// linear one, which is safe only if it does. Else null.
  Access* as_contiguous() const { return contiguous_.get(); }

  /// The general case, where `is_safe` is false: calls `access_lanes` and returns its result.
  Value* take_slow_path();
  /// Takes the exact offset of every lane from here on, as the slow path does.
  void stop_speculating();

  /// From here on, goes to the worker's own copy of the array.
  void redirect(Value* copy) {
    base_ = copy;
    space_ = Space::Shared;
  }

  /// Whether a store of whole vectors had better bypass the caches, if it is aligned to their lines.
  Value* should_stream();

  template <class Instruction>
  Instruction* tag(Instruction* access) const {
    return b_.in_region(access, region_);
  }

 private:
  /// A number that was assumed not to be negative: an index, or the room that one has before it wraps.
  struct Speculation {
    Lanes index;
    Value* correction;  ///< What the offset lacks in a lane whose index is negative.
    bool is_tested_by_bounds = false;
  };

  struct VaryingTerm {
    Value *vector, *factor;
    ir::Interval range;
    bool may_be_regular, may_wrap;
  };

  /// The same places by 32-bit offsets, if the array is small enough. Right only in the lanes that are inside it.
  std::optional<Access> narrowed() const;
  void guess_contiguous();
  void guess_narrow();
  Value* all_hold(std::span<const Speculation> speculations);
  Value* hold_in_active_lanes();
  /// The numbers (i64) of the first and the last that are active.
  std::pair<Value*, Value*> outermost_lanes();
  void find_bounds(ir::BufferId id);
  void add_term(const ir::Expr& term, Value* factor);
  /// For a part of the offset that is of a 32-bit `type`, and would move back by `jump` where it overflowed.
  void expect_no_overflow(Value* base, int64_t stride, Scalar type, Value* jump, Value* factor);
  /// Takes the constant out of a narrow sum that varies, and if it needs no guard, all else that the lanes share. What
  /// is left is then the same for neighbouring accesses, or in each iteration, and so are its tests.
  bool add_common_parts(const ir::Expr& term, Value* factor);
  bool add_parts(const ir::Expr& term, Value* factor);
  void add_varying(const ir::Expr& term, const Lanes& lanes, Value* factor);
  void add_vector(Value* vector, Value* factor);
  std::optional<int64_t> known_stride() const;
  Value* is_within_bounds();
  /// Lets the idle lanes of a linear access load from outside a shared array. False if they may not.
  bool make_room_for_idle_lanes(int64_t stride);
  Value* linear_is_inside();
  Value* has_moderate_stride();
  Value* active_lanes_are_inside();
  /// Lane 0's offset, but for its varying part, from the lowest of the array.
  Value* position() const;
  /// For a linear access, which also makes the `walks`. Inactive lanes may be in a gap: they never write.
  Value* misses_gaps(llvm::SmallVector<GapGuard::Walk, 2> walks);

  Context& context_;
  Builder& b_;
  const Mask& active_;
  AccessInfo info_;

  llvm::Type* element_;
  Space space_;
  std::string region_;
  Value* base_ = nullptr;
  /// The offsets that are inside the array: `count_` of them from `lowest_` on.
  Value *lowest_ = nullptr, *count_ = nullptr;
  GapGuard gaps_;
  bool may_be_near_ = true, is_streamed_ = false, has_small_array_ = false;
  bool is_proved_ = false;  ///< That the active lanes are inside.
  bool is_guarded_already_;
  bool is_same_in_other_gangs_ = false;  ///< Many of them may then be at the array's end.
  /// A negative index then lies far past the array's end, so one comparison tests for both.
  bool reads_indices_as_unsigned_ = false;
  ir::Interval offsets_;
  /// Lane `k` has the offset `first_ + info_.constant + k * stride_ + varying_[k]`, the last of i32 or i64, or null.
  Value *first_, *stride_, *varying_ = nullptr;

  std::vector<Speculation> speculations_;
  std::vector<VaryingTerm> terms_;
  std::shared_ptr<Access> contiguous_;
  Value* guess_holds_;
  /// While `varying_` is a guess in 32 bits: the exact offsets, and the lanes (bools, or null) that may differ.
  Value *exact_ = nullptr, *doubts_ = nullptr;
};

}  // namespace lanewise::cpu
