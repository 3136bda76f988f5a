// What the parts of the vectoriser share while they generate one function.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "codegen/llvm/abi.h"
#include "codegen/llvm/builder.h"
#include "ir/assumptions.h"
#include "ir/module.h"
#include "passes/divergence.h"
#include "passes/usage.h"

namespace lanewise::cpu {

/// Where a shared or local array lies.
struct Placement {
  uint64_t offset = 0;  ///< In the block's or the gang's memory.
  /// For a local array whose accesses all have this size: element `i` of all lanes is one vector. Else 0, and each
  /// lane's array is in one piece.
  int interleaved = 0;
};

/// The decisions that hold for a whole module.
struct Plan {
  Plan(const ir::Module& module, const ir::Assumptions& assumptions, const Target& target);

  /// Set aside `bytes` of the block's or each gang's memory, and return where.
  uint64_t reserve_in_block(uint64_t bytes) { return reserve(block_bytes, bytes); }
  uint64_t reserve_in_gang(uint64_t bytes) { return reserve(gang_bytes, bytes); }

  const ir::Module& module;
  const ir::Assumptions& assumptions;
  const Target& target;
  passes::Usage usage;
  passes::GangLayout layout;
  std::vector<Placement> placements;
  uint64_t block_bytes = kPadding, gang_bytes = 0;
  std::vector<llvm::Function*> functions;
  std::map<ir::BufferId, Value*> constants;

 private:
  static uint64_t reserve(uint64_t& used, uint64_t bytes);
};

/// Which gang is running: as the fields of `Cursor`.
struct Position {
  std::array<Value*, 3> block = {};
  std::array<Value*, 3> first = {};
  Value* gang_memory = nullptr;
};

class Context {
 public:
  Context(Plan& plan, ir::FunctionId id);

  Plan& plan;
  const ir::Function& function;
  Builder builder;
  passes::Divergence divergence;
  Position position;

  Value* cursor() const { return cursor_; }
  Value* cursor_field(size_t offset, llvm::Type* type);
  void set_cursor_field(size_t offset, Value* value);
  /// These are loaded on entry.
  Value* frame_field(size_t offset, llvm::Type* type);
  Value* input_word(size_t word, llvm::Type* type);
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

  /// Returns from the function if the launch has been cancelled.
  void check_cancelled();
  void report(FaultKind kind, ir::SiteId site, const Mask& lanes);

 private:
  Lanes thread_index(int axis);

  bool is_kernel_;
  Value* cursor_;
  std::vector<llvm::SmallVector<llvm::AllocaInst*, 2>> slots_;
};

}  // namespace lanewise::cpu
