// A CUDA C++ kernel follows pointers that it has loaded through one array, which spans every address. What has been
// written is known for each allocation, so these find the allocations behind such accesses.
#pragma once

#include <cstdint>
#include <vector>

#include "checker/written.h"
#include "runtime/memory/strides.h"

namespace lanewise::checker {

struct FreshAllocation {
  Written* written = nullptr;  ///< Null if all of it counts as written.
  uintptr_t start = 0;         ///< What `written` counts from.
  runtime::AddressRange range = {};
};

/// The one that holds `address`. Its range is empty if there is none.
FreshAllocation allocation_at(FreshArrays& fresh, uintptr_t address);
/// Those that may have bytes which nothing has written.
std::vector<FreshAllocation> unfinished_allocations(FreshArrays& fresh);
/// For when any of them may have been written unseen.
void forget_allocations(FreshArrays& fresh);

}  // namespace lanewise::checker
