#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Turns 64-bit variables and arithmetic into int32 wherever that gives the same result. numba makes every index an
/// int64, which halves the lanes of a vector, and takes two registers on a GPU.
///
///     i: int64 = int64(threadIdx.x) * 2; a[i + 1]      =>      i: int32 = threadIdx.x * 2; a[i + 1]
///
/// A variable is narrowed if all that is assigned to it fits, or if only its low half is ever used. The low half of a
/// sum, product or bitwise operation depends only on the low halves of its operands, so only its result must fit; for
/// the others the operands must too. The masked words of a hash, which fit only in uint32, become that.
///
/// Needs the ranges of `simplify`. Afterwards an offset may be an int32, and so may an input, which is then the low
/// half of its word. The parts of `Function::locals` keep their old types.
void narrow_integers(ir::Module& module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
