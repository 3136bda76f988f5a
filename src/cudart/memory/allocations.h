// The allocations that the program holds.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "cudart/api.h"
#include "runtime/memory/reachable.h"

namespace lanewise::cudart {

using runtime::Reachable;

/// Memory that is not yet the program's to free. `bytes` is positive.
std::shared_ptr<Reachable> allocate(size_t bytes, Reachable::Kind kind, std::string name = {});

/// Makes it the program's, until `take_back`. It holds `account` for as long.
void hand_out(std::shared_ptr<Reachable> allocation, std::shared_ptr<void> account = nullptr);
/// For `cudaFree` and `cudaFreeAsync`. Fails unless such an allocation starts at `pointer`.
std::shared_ptr<Reachable> take_back(const void* pointer);

/// In no order.
std::vector<std::shared_ptr<Reachable>> live_allocations();
void reset_allocations();

}  // namespace lanewise::cudart
