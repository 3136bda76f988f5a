#include "codegen/llvm/access.h"
#include "codegen/llvm/debug/build.h"
#include "codegen/llvm/expressions.h"
#include "codegen/llvm/late_sums.h"
#include "codegen/llvm/memory.h"

namespace lanewise::cpu {

using ir::Op;

namespace {

/// A GPU's atomics are relaxed, but a stronger order is free on x86 and keeps locks without fences working.
constexpr llvm::AtomicOrdering kOrder = llvm::AtomicOrdering::SequentiallyConsistent;

class Atomic {
 public:
  Atomic(Context& context, const ir::Perform& atomic, const Mask& active)
      : b_(context.builder),
        atomic_(atomic),
        active_(active),
        type_(atomic.operands[2]->type),
        access_(context, atomic, active) {
    for (size_t k = 2; k < atomic.operands.size(); ++k)
      operands_.push_back(evaluate(context, atomic.operands[k], active));
  }

  Access& access() { return access_; }

  Lanes emit() {
    access_.stop_speculating();
    llvm::Type* type = b_.vector_type(type_);
    if (atomic_.result) results_ = b_.stage(llvm::Constant::getNullValue(type));
    if (access_.is_uniform()) {
      b_.take_path(
          access_.is_safe(), Odds::AlmostCertain, [&] { update_one_element(); }, [&] { access_.take_slow_path(); });
    } else {
      update_each_lane(lanes_inside());
    }
    return {atomic_.result ? b_.CreateAlignedLoad(type, results_, llvm::Align(16)) : nullptr};
  }

  /// For a sum that may be made later.
  void emit_logged(Context& context) {
    access_.stop_speculating();
    const ir::BufferId buffer = atomic_.operands[0]->id;
    const auto signed_term = [&](Value* term) {
      return atomic_.op == Op::AtomicAdd ? term : is_float(type_) ? b_.CreateFNeg(term) : b_.CreateNeg(term);
    };
    if (access_.is_uniform() && (is_integer(type_) || b_.width() == 1)) {
      const auto log_one = [&] {
        Value* term =
            is_integer(type_) ? sum_of_lanes() : b_.CreateExtractElement(b_.vector(operands_[0]), uint64_t{0});
        log_sums(context, buffer, access_.address(), signed_term(term), nullptr);
      };
      return b_.take_path(access_.is_safe(), Odds::AlmostCertain, log_one, [&] { access_.take_slow_path(); });
    }
    Value* lanes = lanes_inside();
    log_sums(context, buffer, access_.address_vector(), signed_term(b_.vector(operands_[0])), lanes);
  }

 private:
  Value* lanes_inside() {
    return b_.select_path(
        access_.is_safe(), Odds::AlmostCertain, [&] { return b_.bits(active_); },
        [&] { return access_.take_slow_path(); });
  }

  Value* sum_of_lanes() {
    Value* amounts = b_.vector(operands_[0]);
    return b_.CreateAddReduce(b_.choose(active_.lanes(), amounts, llvm::Constant::getNullValue(amounts->getType())));
  }

  bool is_integer_sum() const {
    return is_integer(type_) && (atomic_.op == Op::AtomicAdd || atomic_.op == Op::AtomicSub);
  }

  void stage_operands() {
    for (const Lanes& operand : operands_)
      staged_.push_back(operand.is_uniform() ? nullptr : b_.stage(b_.vector(operand)));
  }

  Value* operand(size_t index, Value* lane) {
    return staged_[index] != nullptr ? b_.lane_of(staged_[index], access_.element(), lane) : operands_[index].value;
  }

  void set_result(Value* lane, Value* old) {
    if (results_ != nullptr) b_.CreateStore(old, b_.CreateGEP(access_.element(), results_, lane));
  }

  /// What the element holds after `lane` has had its turn.
  Value* combine(Value* old, Value* lane) {
    Value* value = operand(0, lane);
    const bool real = is_float(type_);
    const auto less = [&](Value* x, Value* y) {
      return real ? b_.CreateFCmpOLT(x, y) : is_signed(type_) ? b_.CreateICmpSLT(x, y) : b_.CreateICmpULT(x, y);
    };
    const auto replace_if = [&](Value* condition) { return b_.CreateSelect(condition, value, old); };
    const auto integer = [&](uint64_t number) { return llvm::ConstantInt::get(old->getType(), number); };
    switch (atomic_.op) {
      case Op::AtomicAdd: return real ? b_.CreateFAdd(old, value) : b_.CreateAdd(old, value);
      case Op::AtomicSub: return real ? b_.CreateFSub(old, value) : b_.CreateSub(old, value);
      case Op::AtomicMin: return replace_if(less(value, old));
      case Op::AtomicMax: return replace_if(less(old, value));
      case Op::AtomicNanMin: return replace_if(b_.CreateOr(less(value, old), b_.CreateFCmpUNO(old, old)));
      case Op::AtomicNanMax: return replace_if(b_.CreateOr(less(old, value), b_.CreateFCmpUNO(old, old)));
      case Op::AtomicAnd: return b_.CreateAnd(old, value);
      case Op::AtomicOr: return b_.CreateOr(old, value);
      case Op::AtomicXor: return b_.CreateXor(old, value);
      case Op::AtomicInc: return b_.CreateSelect(less(old, value), b_.CreateAdd(old, integer(1)), integer(0));
      case Op::AtomicDec:
        return b_.CreateSelect(b_.CreateOr(b_.CreateIsNull(old), less(value, old)), value,
                               b_.CreateSub(old, integer(1)));
      case Op::AtomicCas: return b_.CreateSelect(b_.CreateICmpEQ(old, value), operand(1, lane), old);
      default: return value;
    }
  }

  /// Replaces the element with `next(old)`, which runs again if another worker got in between.
  void exchange(Value* address, llvm::function_ref<Value*(Value*)> next) {
    llvm::Type* element = access_.element();
    if (access_.is_owned()) {
      Value* old = access_.tag(b_.CreateAlignedLoad(element, address, access_.alignment()));
      access_.tag(b_.CreateAlignedStore(next(old), address, access_.alignment()));
      return;
    }
    BasicBlock* retry = b_.block("atomic");
    BasicBlock* done = b_.block("atomic.done");
    b_.resume(retry);
    llvm::Type* word = b_.getIntNTy(element->getScalarSizeInBits());
    llvm::LoadInst* old = b_.CreateLoad(word, address);
    old->setAtomic(llvm::AtomicOrdering::Acquire);
    Value* wanted = b_.CreateBitCast(next(b_.CreateBitCast(old, element)), word);
    b_.require(b_.CreateICmpNE(wanted, old), done);
    b_.branch(b_.CreateExtractValue(b_.CreateAtomicCmpXchg(address, old, wanted, {}, kOrder, kOrder), 1), done, retry,
              Odds::Likely);
    b_.resume(done);
  }

  Value* add(Value* address, Value* amount) {
    const bool subtracts = atomic_.op == Op::AtomicSub;
    if (!access_.is_owned())
      return b_.CreateAtomicRMW(subtracts ? llvm::AtomicRMWInst::Sub : llvm::AtomicRMWInst::Add, address, amount, {},
                                kOrder);
    Value* before = nullptr;
    exchange(address, [&](Value* old) {
      before = old;
      return subtracts ? b_.CreateSub(old, amount) : b_.CreateAdd(old, amount);
    });
    return before;
  }

  /// The lanes take their turns in a register, and memory changes once.
  void update_one_element() {
    const auto take_turns = [&](Value* old) {
      llvm::AllocaInst* current = b_.slot(access_.element());
      b_.CreateStore(old, current);
      b_.for_each_lane(b_.bits(active_), [&](Value* lane) {
        set_result(lane, b_.load(current));
        b_.CreateStore(combine(b_.load(current), lane), current);
      });
      return b_.load(current);
    };
    if (!is_integer_sum() || atomic_.result) stage_operands();
    if (!is_integer_sum()) return exchange(access_.address(), take_turns);
    Value* old = add(access_.address(), sum_of_lanes());
    if (atomic_.result) take_turns(old);
  }

  void update_each_lane(Value* lanes) {
    // Adding 0 is common where a block hands in its partial counts, and a locked instruction is slow.
    if (is_integer_sum() && !atomic_.result && !access_.is_owned() && !operands_[0].is_uniform()) {
      lanes = b_.CreateAnd(lanes, b_.bits(b_.to_bool(b_.CreateIsNotNull(b_.vector(operands_[0])))));
    }
    stage_operands();
    const auto address_of = access_.addresses(false);
    const auto update = [&](Value* lane) {
      if (b_.current_lane != nullptr) emit_write_event(b_, address_of(lane), size_of(type_), true);
      if (is_integer_sum()) return set_result(lane, add(address_of(lane), operand(0, lane)));
      exchange(address_of(lane), [&](Value* old) {
        set_result(lane, old);
        return combine(old, lane);
      });
    };
    if (lanes != b_.full_bits() || !access_.is_owned() || !b_.may_unroll_lanes())
      return b_.for_each_lane(lanes, update);
    for (int lane = 0; lane < b_.width(); ++lane) update(b_.getInt64(lane));
  }

  Builder& b_;
  const ir::Perform& atomic_;
  const Mask& active_;
  Scalar type_;
  Access access_;
  llvm::SmallVector<Lanes, 2> operands_;
  llvm::SmallVector<Value*, 2> staged_;
  Value* results_ = nullptr;
};

}  // namespace

Lanes update_atomically(Context& context, const ir::Perform& atomic, const Mask& active) {
  Atomic shared(context, atomic, active);
  const ir::BufferId buffer = atomic.operands[0]->id;
  if (!context.plan.placements[buffer].summed) return shared.emit();
  const auto sum_privately = [&] {
    Atomic own = shared;
    own.access().redirect(private_sums(context, buffer));
    own.emit();
  };
  context.builder.take_path(sums_privately(context, buffer), Odds::Even, sum_privately, [&] {
    context.plan.placements[buffer].log ? shared.emit_logged(context) : void(shared.emit());
  });
  return {};
}

}  // namespace lanewise::cpu
