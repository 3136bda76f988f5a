#pragma once

#include "codegen/llvm/abi.h"
#include "codegen/llvm/compiler.h"

namespace llvm {
class Module;
}

namespace lanewise::cpu {

/// Adds the entry function for `module`, which `prepare_for_cpu` has made, and the functions that it calls.
Header generate_kernel(const ir::Module& module, const ir::Assumptions& assumptions, const Target& target,
                       llvm::Module& generated);

}  // namespace lanewise::cpu
