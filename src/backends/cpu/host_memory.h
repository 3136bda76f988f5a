// Memory straight from the system.
#pragma once

#include <cstddef>
#include <string>

#include "lanewise/device.h"
#include "runtime/backend.h"

namespace lanewise::cpu {

/// An allocation of this size or more has a mapping of its own.
inline constexpr size_t kHugePage = size_t{2} << 20;

/// It shares no stretch of `alignment` bytes with other memory, and is in huge pages if it is large. Null if memory has
/// run out, even if the system would promise it and end the process once it is used.
std::byte* allocate_host(size_t bytes, size_t alignment = runtime::kAlignment);
void release_host(std::byte* memory, size_t bytes) noexcept;

/// Within the limits of the process's control groups. `root` is the folder that holds proc and sys.
MemoryInfo host_memory(const std::string& root = "");
/// The same, with the pages that arrays have not written yet counted as used.
MemoryInfo unpromised_memory();

/// LLVM aborts when memory runs out, so this throws `DeviceError` if little is left.
void check_room_for_llvm();

}  // namespace lanewise::cpu
