#pragma once

#include "codegen/llvm/debug/launch_context.h"

namespace lanewise::cpu {

/// The probes of an expression's kernel.
enum class ExpressionProbe : uint32_t {
  Result,    ///< The parts of the result.
  BadIndex,  ///< The index, its axis's extent, and whether the index is signed. The thread then ends.
};

/// The inputs that it gets after the others: `threadIdx`, `blockIdx`, `blockDim` and `gridDim`, then the lane.
inline constexpr size_t kPositionWords = 13;

/// Makes the kernel one that a grid of one thread runs in the place of any thread of another launch. It checks each
/// index, and hands its result to a hook. Throws `Error` if it would change anything, or needs other threads.
void make_expression_kernel(LoweredExpression& expression);

}  // namespace lanewise::cpu
