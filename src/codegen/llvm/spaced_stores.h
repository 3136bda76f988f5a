// Stores whose lanes lie a few elements apart, as a pixel's channels do, as whole vectors under masks.
#pragma once

#include "codegen/llvm/access.h"

namespace lanewise::cpu {

/// Whether the processor has the masks for it, and the stride of `access` is short enough.
bool can_store_spaced(const Builder& b, const Access& access);

/// For a safe access. The `parts` go to consecutive elements from each active lane's place, and nothing else is
/// written.
void store_spaced(Builder& b, Access& access, llvm::ArrayRef<Value*> parts, const Mask& active);

}  // namespace lanewise::cpu
