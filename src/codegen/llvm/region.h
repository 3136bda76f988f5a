// The code between two barriers, for every gang of a block.
#pragma once

#include <span>

#include "codegen/llvm/context.h"

namespace lanewise::cpu {

class RegionEmitter {
 public:
  /// `in_block` tells which values the whole block shares. Those stay in their slots; others are saved for each gang.
  RegionEmitter(Context& context, const analysis::Divergence& in_block);
  RegionEmitter(const RegionEmitter&) = delete;
  RegionEmitter& operator=(const RegionEmitter&) = delete;

  /// Begins a block, which goes to `finished` once all its threads have returned.
  void start_block(BasicBlock* finished);
  /// Runs `statements`, and then counts the votes of `barrier` if that is given and has a result.
  void emit(std::span<const ir::Statement> statements, const ir::Statement* barrier);
  /// Call after the last region, when the size of a gang's memory is known.
  void finish();

  /// Evaluates a value that the whole block shares.
  Lanes evaluate_for_block(const ir::Expr& value);

 private:
  bool is_for_block(const ir::Statement& statement) const;
  void emit_for_block(std::span<const ir::Statement> statements);
  void emit_gangs(std::span<const ir::Statement> statements, const ir::Statement* vote);
  Value* row_end(std::span<const ir::Statement> statements);
  /// Copies a variable between its slots and the gang's memory.
  void transfer(ir::VariableId id, bool to_memory);
  Value* alive_address() { return b_.at(context_.position.gang_memory, static_cast<int64_t>(*alive_)); }

  Context& context_;
  Builder& b_;
  const analysis::Divergence& in_block_;
  llvm::Instruction* gang_bytes_ = nullptr;  ///< A placeholder until `finish`; null without barriers.
  /// Where each gang keeps the bits of its threads that have not returned; absent if all reach every barrier.
  std::optional<uint64_t> alive_;
  std::map<llvm::AllocaInst*, uint64_t> saved_;
  BasicBlock* finished_ = nullptr;
};

}  // namespace lanewise::cpu
