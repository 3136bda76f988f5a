// Control flow within one gang, under a mask.
#pragma once

#include <span>

#include "codegen/llvm/context.h"

namespace lanewise::cpu {

struct HoistedGuards;

/// Emits statements that hold no barrier. Code runs only while at least one lane is active, which is what lets it use
/// uniform values freely.
class StatementEmitter {
 public:
  /// Goes to `finished` when every lane has left the function. `on_return` emits the passing back of results.
  StatementEmitter(Context& context, Mask active, BasicBlock* finished,
                   std::function<void(const ir::Return&, const Mask&)> on_return = nullptr);

  void emit(std::span<const ir::Statement> statements);

  /// The lanes that have come through, if the builder is at a reachable place.
  const Mask& active() const { return active_; }

 private:
  /// A branch, loop or scope that is being emitted.
  struct Construct {
    const ir::Statement* statement;
    analysis::Paths paths;
    Mask entered;
    BasicBlock* exit;
    /// Where to go when no lane is active. Null unless lanes can be waiting in this construct.
    BasicBlock* when_empty = nullptr;
    llvm::AllocaInst* survivors = nullptr;  ///< The lanes that reach the exit, if they may be fewer than entered.
    BasicBlock* latch = nullptr;
    llvm::AllocaInst *next = nullptr, *next_is_full = nullptr;  ///< The lanes of a masked loop's next iteration.
  };

  void emit(const ir::Statement& statement);
  /// The statement, or the one without a guard that takes its place.
  const ir::Statement* replaced(const ir::Statement* statement) const;
  /// Emits the accesses at the start of `statements` that can be made as one, and says how many there were.
  size_t emit_neighbours(std::span<const ir::Statement> statements);
  void emit_branch(const ir::Statement& statement);
  void emit_divergent_branch(const ir::Statement& statement);
  /// Emits the same statements twice: `usual` for where `condition` holds, and `rare` for elsewhere.
  void emit_versions(Value* condition, bool may_lose_lanes, llvm::function_ref<void()> usual,
                     llvm::function_ref<void()> rare);
  void emit_loop(const ir::Statement& statement);
  void emit_iterations(const ir::Statement& statement, bool checks_cancellation);
  void emit_perform(const ir::Statement& statement);
  void emit_print(const ir::Perform& print);
  void emit_hook(const ir::Statement& statement);
  void emit_tap(const ir::Statement& statement);
  void emit_call(const ir::Statement& statement);
  void emit_return(const ir::Return& exit);

  void open(const ir::Statement& statement);
  /// Falls into the innermost construct's exit, and goes on with the lanes that arrived there.
  void close();
  /// Sends the active lanes to the exit or the latch of the construct at `index`.
  void leave(size_t index);
  void go_to_latch(size_t index);
  void gather(llvm::AllocaInst* lanes, const Mask& more);
  /// Where lanes are waiting: in the innermost construct from `index` on that may have some; else `otherwise`.
  BasicBlock* next_waiting(size_t index, BasicBlock* otherwise) const;

  Context& context_;
  Builder& b_;
  Mask active_;
  BasicBlock* finished_;
  std::function<void(const ir::Return&, const Mask&)> on_return_;
  std::vector<Construct> open_;
  bool is_rare_ = false;              ///< Within the rare one of two versions, which is not worth more versions.
  HoistedGuards* hoisted_ = nullptr;  ///< Within the version of a loop for which they hold.
};

/// For a barrier with a result: how many active lanes vote against the default, and the result if `votes` of the block
/// do.
Value* count_votes(Context& context, const ir::Perform& barrier, const Mask& active);
Value* barrier_result(Builder& b, const ir::Perform& barrier, Value* votes);

/// Where a call's arguments and results lie in the memory that it passes: each is a vector of this many bytes.
inline constexpr int64_t kCallSlotBytes = int64_t{kWarpSize} * 8;

}  // namespace lanewise::cpu
