// The DWARF of a whole module: its files and functions, and the names that every kernel has, such as `threadIdx`.
#pragma once

#include "codegen/llvm/debug/types.h"
#include "ir/module.h"

namespace lanewise::cpu {

class DebugInfo {
 public:
  /// `written` is the front end's module, to which the marks refer.
  DebugInfo(const ir::Module& written, llvm::Module& generated);

  llvm::DISubprogram* describe(const ir::Function& function);
  /// The address of the `DebugState`.
  llvm::Constant* state() const { return state_; }

  const ir::Module& written;
  llvm::DIBuilder dwarf;
  llvm::DICompileUnit* const unit;
  DebugTypes types;
  std::map<const llvm::Function*, llvm::Value*> activations;

 private:
  llvm::DIFile* file_of(const ir::Source& source);
  void describe_state(llvm::Module& generated);

  llvm::Constant* state_;
};

/// The type of what `function` returns, if that is one real number or bool.
std::optional<Scalar> shown_result(const ir::Function& function);

}  // namespace lanewise::cpu
