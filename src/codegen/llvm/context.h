// What the parts of the vectoriser share while they generate one function.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "analysis/divergence.h"
#include "codegen/llvm/abi.h"
#include "codegen/llvm/builder.h"
#include "codegen/llvm/plan.h"

namespace lanewise::cpu {

/// What a debug build adds to one function. All its variables are varying.
class DebugHooks {
 public:
  virtual ~DebugHooks() = default;
  /// Says whether it has emitted the statement itself.
  virtual bool emit(const ir::Statement& statement, const Mask& active) = 0;
  /// Null if the variable's slot has its value.
  virtual Value* read(ir::VariableId id) = 0;
  virtual void write(ir::VariableId id, Value* lanes) = 0;
};

/// Which gang is running: as the fields of `Cursor`.
struct Position {
  std::array<Value*, 3> block = {};
  std::array<Value*, 3> first = {};
  Value* gang_memory = nullptr;
};

/// The threads of a row whose lanes are refilled.
struct ThreadQueue {
  llvm::AllocaInst *taken = nullptr, *held = nullptr;  ///< How many have started, and which one each lane has.
  Value* count = nullptr;
};

class Context {
 public:
  Context(Plan& plan, ir::FunctionId id);

  Plan& plan;
  const ir::Function& function;
  Builder builder;
  analysis::Divergence divergence;
  Position position;
  ThreadQueue queue;
  const ir::For* block_loop = nullptr;                    ///< The innermost loop that the whole block is in.
  int open_loops = 0;                                     ///< Those of the gang.
  std::map<ir::BufferId, llvm::AllocaInst*> logged_sums;  ///< How many entries each log has.
  std::unique_ptr<DebugHooks> hooks;                      ///< Null in the fast build.

  Value* cursor() const { return cursor_; }
  Value* cursor_field(size_t offset, llvm::Type* type);
  void set_cursor_field(size_t offset, Value* value);
  /// These are loaded on entry.
  Value* frame_field(size_t offset, llvm::Type* type);
  Value* input_word(size_t word, llvm::Type* type);
  /// A field of the `ByteRange` of a global array.
  Value* array_bound(ir::BufferId buffer, size_t field);
  Value* in_block_memory(uint64_t offset);
  /// Assigns the kernel's arguments to its variables.
  void load_inputs();
  Value* block_size(int axis);
  /// `ThreadIdx` to `DynamicSharedBytes`.
  Lanes coordinate(const ir::Node& node);

  /// A variable's value, in the variable's shape.
  Lanes read(ir::VariableId id);
  /// Assigns all lanes.
  void write(ir::VariableId id, const Lanes& value);
  /// Assigns for `statement`, and keeps what inactive lanes still need.
  void assign(const ir::Statement& statement, ir::VariableId id, const Lanes& value, const Mask& active);
  /// The stack slots that hold a variable: its value, then its stride if that is not constant.
  llvm::ArrayRef<llvm::AllocaInst*> slots(ir::VariableId id);

  /// Whether the function can afford a second version of `statements`, which then counts against it.
  bool may_duplicate(std::span<const ir::Statement> statements);

  /// Returns from the function if the launch has been cancelled.
  void check_cancelled();
  void report(FaultKind kind, ir::SiteId site, const Mask& lanes);

 private:
  Lanes coordinate_in_gang(const ir::Node& node);
  Lanes thread_index(int axis);

  bool is_kernel_;
  Value* cursor_;
  int duplicated_nodes_ = 0;
  std::vector<llvm::SmallVector<llvm::AllocaInst*, 2>> slots_;
};

}  // namespace lanewise::cpu
