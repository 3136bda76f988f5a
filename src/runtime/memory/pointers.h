// Words for what a pointer of CUDA C++ points to, and for why it cannot be used.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "runtime/memory/reachable.h"

namespace lanewise::runtime {

/// "the 400 bytes allocated at app.cu:12", or "the 16 bytes of `weights`".
std::string describe(const Reachable& allocation);

/// Also for an element or a member that was reached from a null pointer.
inline bool is_null(uint64_t address) { return address < uint64_t{1} << 16; }

/// For an address in no allocation: "is null", "points to the 400 bytes allocated at app.cu:12, and freed at
/// app.cu:20".
std::string explain_pointer(uint64_t address);

/// The latest allocations that were freed while the checker watched. Their memory is not used again meanwhile.
namespace freed {
/// By the line that the host is in.
void remember(const Reachable& allocation);
/// The words for the one that holds `address`, if any.
std::optional<std::string> holding(uint64_t address);
}  // namespace freed

}  // namespace lanewise::runtime
