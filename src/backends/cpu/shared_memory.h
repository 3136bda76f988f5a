// The CPU device's own memory, which other processes can be given, as with CUDA's IPC handles.
//
// Sharing swaps an allocation's pages for those of a file in memory, at the same addresses. So these pages never hold
// any of the C library's heap: an allocation has pages of its own, or if it is smaller, shares one with its like.
#pragma once

#include <cstddef>

namespace lanewise::cpu {

/// As `allocate_host` and `release_host`.
std::byte* allocate_shareable(size_t bytes);
void release_shareable(std::byte* memory, size_t bytes) noexcept;

/// Returns the descriptor of a file in which the allocation lies from now on, at the offset that is its address. No
/// work may be running. A forked child gets a copy, as it does of all other memory.
int share_with_processes(std::byte* memory, size_t bytes);

}  // namespace lanewise::cpu
