// What the vectoriser does differently for a debugger.
#pragma once

#include <memory>

#include "codegen/llvm/context.h"

namespace lanewise::cpu {

class DebugInfo;

/// Tells the host, if a debugger is there, that the lane in focus is about to write `size` bytes.
void emit_write_event(Builder& b, Value* address, int size, bool is_atomic);

class DebugBuild {
 public:
  /// Puts its hooks into `plan`. `written` is the module before `prepare_for_debugger`.
  DebugBuild(Plan& plan, const ir::Module& written, llvm::Module& generated);
  DebugBuild(const DebugBuild&) = delete;
  DebugBuild& operator=(const DebugBuild&) = delete;
  ~DebugBuild();

  /// Takes the place of `generate_blocks`: the entry runs one warp, for `run_warps`. Call it after the other functions.
  void generate_warp(Context& context);

 private:
  std::unique_ptr<DebugInfo> info_;
};

}  // namespace lanewise::cpu
