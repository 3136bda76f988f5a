#include "codegen/llvm/block.h"

#include <utility>

#include "codegen/llvm/counters.h"
#include "codegen/llvm/late_sums.h"
#include "codegen/llvm/region.h"
#include "ir/jumps.h"

namespace lanewise::cpu {

using ir::Statement;

namespace {

class BlockEmitter {
 public:
  explicit BlockEmitter(Context& context)
      : context_(context),
        b_(context.builder),
        in_block_(context.plan.module, 0, std::nullopt, context.plan.assumptions.block),
        regions_(context, in_block_) {}

  void emit_entry() {
    context_.load_inputs();
    start_late_sums(context_);
    const Plan& plan = context_.plan;
    if (plan.usage.grid_barrier) prepare_resuming();
    if (plan.usage.grid_barrier || plan.layout.kind == analysis::GangLayout::Kind::Fused) {
      emit_block();
    } else {
      Value* first = context_.position.block[0];
      Value* count = context_.cursor_field(offsetof(Cursor, count), b_.getInt32Ty());
      b_.repeat(first, b_.CreateAdd(first, count), 1, [&](Value* block) {
        context_.position.block[0] = block;
        context_.set_cursor_field(offsetof(Cursor, block), block);
        emit_block();
      });
    }
    if (b_.is_reachable()) {
      hand_in_late_sums(context_);
      if (plan.streams_stores()) b_.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
      b_.CreateRet(b_.getInt32(static_cast<uint32_t>(Outcome::Finished)));
    }
    regions_.finish();
  }

 private:
  struct Target {
    const Statement* statement;
    BasicBlock *exit, *latch;
  };

  void prepare_resuming() {
    stopped_at_ = context_.plan.reserve_in_block(sizeof(uint32_t));
    Value* resumes = b_.CreateIsNotNull(context_.cursor_field(offsetof(Cursor, resume), b_.getInt32Ty()));
    BasicBlock* fresh = b_.block("fresh");
    resume_ = b_.CreateSwitch(
        b_.CreateSelect(resumes, b_.CreateLoad(b_.getInt32Ty(), context_.in_block_memory(stopped_at_)), b_.getInt32(0)),
        fresh);
    b_.ClearInsertionPoint();
    b_.resume(fresh);
  }

  /// Returns to the runtime, which calls again when every block has come this far, or after a pause when it likes.
  void emit_grid_barrier(const Statement& barrier) {
    std::vector<std::pair<llvm::AllocaInst*, uint64_t>> kept;
    in_block_.liveness().after(barrier).for_each([&](ir::VariableId id) {
      if (in_block_.shape(id).is_uniform())
        kept.emplace_back(context_.slots(id)[0], context_.plan.reserve_in_block(sizeof(uint64_t)));
    });
    for (const auto& [slot, offset] : kept) b_.CreateStore(b_.load(slot), context_.in_block_memory(offset));
    llvm::ConstantInt* number = b_.getInt32(resume_->getNumCases() + 1);
    b_.CreateStore(number, context_.in_block_memory(stopped_at_));
    const Outcome outcome = ir::performs(barrier, ir::Op::Pause) ? Outcome::Paused : Outcome::AtGridBarrier;
    b_.CreateRet(b_.getInt32(static_cast<uint32_t>(outcome)));
    b_.ClearInsertionPoint();
    BasicBlock* resumed = b_.block("resumed");
    resume_->addCase(number, resumed);
    b_.resume(resumed);
    for (const auto& [slot, offset] : kept)
      b_.CreateStore(b_.CreateLoad(slot->getAllocatedType(), context_.in_block_memory(offset)), slot);
  }

  void emit_block() {
    BasicBlock* finished = b_.block("block.finished");
    regions_.start_block(finished);
    emit(context_.function.body);
    b_.resume(finished);
  }

  /// Whether the block takes this statement as one.
  bool is_for_block(const Statement& statement) const {
    bool found = ir::is_barrier(statement) || ir::target_of(statement, open_);
    for_each_block(statement, [&](const ir::Block&) {
      found = in_block_.paths(statement).has_barrier || in_block_.paths(statement).is_left_locally;
    });
    return found;
  }

  void emit(std::span<const Statement> statements) {
    while (!statements.empty() && b_.is_reachable()) {
      const size_t length =
          std::find_if(statements.begin(), statements.end(), [&](const Statement& s) { return is_for_block(s); }) -
          statements.begin();
      const Statement* next = length < statements.size() ? &statements[length] : nullptr;
      regions_.emit(statements.first(length), next != nullptr && ir::is_barrier(*next) ? next : nullptr);
      if (next == nullptr || !b_.is_reachable()) return;
      emit(*next);
      statements = statements.subspan(length + 1);
    }
  }

  void emit(const Statement& statement) {
    if (ir::performs(statement, ir::Effect::Grid)) return emit_grid_barrier(statement);
    if (ir::is_barrier(statement)) return;
    if (const std::optional<size_t> target = ir::target_of(statement, open_)) {
      return b_.jump(statement.as<ir::Continue>() ? open_[*target].latch : open_[*target].exit);
    }
    BasicBlock* exit = b_.block("block.exit");
    if (const auto* branch = statement.as<ir::If>()) {
      BasicBlock* otherwise = b_.block("block.else");
      b_.require(regions_.evaluate_for_block(branch->condition).value, otherwise);
      emit(branch->then_body);
      b_.jump(exit);
      b_.resume(otherwise);
      emit(branch->else_body);
    } else if (const auto* scope = statement.as<ir::Scope>()) {
      open_.push_back({&statement, exit, nullptr});
      emit(scope->body);
      open_.pop_back();
    } else {
      emit_loop(statement, exit);
    }
    b_.resume(exit);
  }

  void emit_loop(const Statement& loop, BasicBlock* exit) {
    BasicBlock* head = b_.block("block.loop");
    BasicBlock* latch = b_.block("block.latch");
    start_counter(context_, loop, b_.full_mask());
    b_.resume(head);
    b_.require(regions_.evaluate_for_block(loop_condition(loop)).value, exit);
    open_.push_back({&loop, exit, latch});
    const ir::For* outer = std::exchange(context_.block_loop, loop.as<ir::For>());
    for_each_block(loop, [&](const ir::Block& body) { emit(body); });
    context_.block_loop = outer;
    open_.pop_back();
    b_.resume(latch);
    if (!b_.is_reachable()) return;
    advance_counter(context_, loop, b_.full_mask());
    context_.check_cancelled();
    b_.jump(head);
  }

  Context& context_;
  Builder& b_;
  analysis::Divergence in_block_;
  RegionEmitter regions_;
  std::vector<Target> open_;
  llvm::SwitchInst* resume_ = nullptr;
  uint64_t stopped_at_ = 0;
};

}  // namespace

void generate_blocks(Context& context) { BlockEmitter(context).emit_entry(); }

}  // namespace lanewise::cpu
