#pragma once

#include <cstdint>

#include "ir/module.h"

namespace lanewise::passes {

/// The stack that each thread gets for such functions: sixteen times what CUDA gives a thread unless it is asked.
inline constexpr int64_t kFlattenedStackBytes = 16 << 10;

/// Turns the recursive functions in which a thread may wait into a loop in the kernel, because `make_resumable` cannot
/// leave a thread inside a call. The variables that live across a call go on a stack in local memory.
///
///     def f(n):                       while True:
///         ...                             ...  # f's body. Its call pushes n and a place, sets n, and starts again.
///         x = f(n - 1)         =>         if it returned: pop a place to go back to, or else break
///         syncwarp()
///
/// A thread whose stack is full performs `Overflow` and ends. Other recursive functions stay as they are.
///
/// Needs `inline_calls`, `resolve_buffers` and `mark_polling_loops`.
void flatten_recursion(ir::Module& module);

}  // namespace lanewise::passes
