#pragma once

#include "codegen/llvm/abi.h"
#include "codegen/llvm/compiler.h"

namespace llvm {
class Module;
}

namespace lanewise::cpu {

/// Adds the entry function for the front end's module, and the functions that it calls.
Header generate_kernel(const ir::Module& written, const ir::Assumptions& assumptions, const Target& target,
                       llvm::Module& generated);

}  // namespace lanewise::cpu
