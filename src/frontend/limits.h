// How large a kernel may be. docs/limits.md states the same numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <utility>

#include "ir/module.h"

namespace lanewise::frontend {

/// Of statements and expressions in one function. With the next, it bounds the stack that `on_large_stack` must give.
inline constexpr int kMaxNesting = 2'500;
inline constexpr int kMaxNestingThroughCalls = 5'000;
inline constexpr int kMaxCallDepth = 100;
/// Each list of argument types counts as one.
inline constexpr size_t kMaxFunctions = 5'000;
/// Statements and operators in the IR, with every call replaced by its function.
inline constexpr int64_t kMaxOperations = 250'000;
/// Expressions typed, over all passes and all copies of functions and loop bodies.
inline constexpr int64_t kMaxTypingSteps = 2'000'000;

/// A type that is still growing at this depth of tuples in tuples is taken to grow for ever.
inline constexpr int kMaxGrowingDepth = 40;
inline constexpr size_t kMaxTupleItems = 4'096;
inline constexpr size_t kMaxTextBytes = 65'536;
/// Of an element of text that a kernel reads or writes, since each is a variable.
inline constexpr int64_t kMaxTextLength = 1'024;
/// CUDA's limit on a thread's local memory.
inline constexpr int64_t kMaxLocalBytes = int64_t{512} << 10;
inline constexpr int64_t kMaxConstantBytes = int64_t{64} << 20;

/// Ends the lowering at once, unlike a `Failure`.
struct LimitReached : std::exception {
  explicit LimitReached(ir::Diagnostic cause) : diagnostic(std::move(cause)) {}
  const char* what() const noexcept override { return diagnostic.message.c_str(); }

  ir::Diagnostic diagnostic;
};

/// These throw `CompileError`. The first looks at what the kernel becomes when its calls are inlined.
void check_code_size(const ir::Module& module);
void check_memory_size(const ir::Module& module);

}  // namespace lanewise::frontend
