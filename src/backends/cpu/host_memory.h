// Memory straight from the system.
#pragma once

#include <cstddef>

#include "lanewise/device.h"

namespace lanewise::cpu {

/// Aligned to `runtime::kAlignment`, and in huge pages if it is large. Null if memory has run out.
std::byte* allocate_host(size_t bytes);
void release_host(std::byte* memory, size_t bytes) noexcept;

MemoryInfo host_memory();

}  // namespace lanewise::cpu
