// An access whose indices are all within their extents is in no gap. Testing that takes no remainders.
#pragma once

#include <functional>
#include <optional>

#include "codegen/llvm/context.h"
#include "ir/access.h"

namespace lanewise::cpu {

/// Two tests that each index is within its extent. Where they fail, the access may still be good.
struct IndexGuard {
  Value* holds_in_all_lanes;  ///< From scalars alone, so it is false if an index varies freely.
  std::function<Value*()> holds_in_active_lanes;
};

/// Reads the offset as a sum of indices times the strides of `array`, which is the kernel's input `word`, if it is one.
std::optional<IndexGuard> guard_indices(Context& context, const ir::Access& access, const Mask& active,
                                        const ArrayType& array, size_t word);

}  // namespace lanewise::cpu
