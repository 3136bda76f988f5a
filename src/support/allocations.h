// The memory that a CUDA C++ kernel may reach through a pointer, for the whole process.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace lanewise::allocations {

struct Allocation {
  uint64_t address = 0, bytes = 0;
  void* owner = nullptr;  ///< Whatever the one who added it wants to find again.
};

/// It must overlap no other.
void add(Allocation allocation);
void remove(uint64_t address);

/// The allocation that holds the byte at `address`. Any thread may ask at any time, and asking about the same
/// allocation again takes no lock.
std::optional<Allocation> holding(uint64_t address);
/// That one, or else the one whose edge is closest, as for a pointer that is just past its array.
std::optional<Allocation> nearest(uint64_t address);

/// By address.
std::vector<Allocation> all();

}  // namespace lanewise::allocations
