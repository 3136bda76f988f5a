// Which function and which variables each line of a generated function has.
#pragma once

#include <unordered_map>

#include "codegen/llvm/debug/variables.h"

namespace lanewise::cpu {

struct Scopes {
  struct Line {
    llvm::DILocation* location;
    llvm::Constant* site;  ///< A `LineSite`.
  };

  std::unordered_map<const ir::Statement*, Line> lines;  ///< For each `Line` mark.
  llvm::Constant* entry = nullptr;                       ///< The site before the first.
  std::vector<llvm::AllocaInst*> storage;                ///< The slots of the function's `Activation`.
};

/// Describes the function that `context` has just begun, and those inlined in it, and gives their variables a place.
/// A name with several types means, at each line, the one assigned last before it.
Scopes describe_scopes(Context& context, DebugInfo& info, ShownVariables& variables);

}  // namespace lanewise::cpu
