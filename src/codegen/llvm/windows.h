// Where the lanes of a gather lie close together, as in resampling or at a clamped edge, a register's worth of them
// comes from two loads and a permutation.
#pragma once

#include "codegen/llvm/access.h"

namespace lanewise::cpu {

using Vectors = llvm::SmallVector<Value*, 4>;

/// For a safe access: the `count` words of `bytes` each (1, 2, 4 or 8) at every lane's place, as a vector of integers
/// for each word. Uses `gather`, which gives the same, if the lanes are too far apart.
Vectors load_nearby(Builder& b, Access& access, int count, int bytes, const Mask& active,
                    llvm::function_ref<Vectors()> gather);

}  // namespace lanewise::cpu
