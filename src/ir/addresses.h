// The addresses that the pointers of CUDA C++ hold.
//
// Global memory has the process's own. As on a GPU, shared and local memory lie in windows that are the same for every
// block and thread, and mean that block's or thread's own memory.
#pragma once

#include <cstdint>

namespace lanewise::ir {

/// Every allocation lies below this.
inline constexpr int64_t kAllMemoryBytes = int64_t{1} << 47;
/// The name of the array that spans them. Unlike any other, it cannot be read between its allocations.
inline constexpr const char* kAllMemoryName = "__memory";
/// Each is `kWindowBytes` long, so the low 32 bits of a shared address are what PTX calls its address in shared space.
inline constexpr int64_t kSharedWindow = int64_t{1} << 48, kLocalWindow = int64_t{2} << 48;
inline constexpr int64_t kWindowBytes = int64_t{1} << 32;
/// Functions have addresses from here on, at which there is no memory.
inline constexpr int64_t kFunctionWindow = int64_t{1} << 56;

/// The offset, in bytes, of a pointer that may point into a known buffer but is null.
inline constexpr int64_t kInvalidOffset = -(int64_t{1} << 56);

/// The `Site::exception` of what a kernel raises by itself: CUDA's codes for those errors. An access is tested first,
/// and raises one of the first two, unless its buffer is known and its alignment is sure.
enum class DeviceFault : uint32_t { IllegalAddress = 700, MisalignedAddress = 716, Assert = 710, Trap = 719 };

}  // namespace lanewise::ir
