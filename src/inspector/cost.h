// What one warp's access costs on an NVIDIA GPU.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>

#include "lanewise/types.h"

namespace lanewise::inspector {

inline constexpr int kSectorBytes = 32;
inline constexpr int kLineBytes = 128;
inline constexpr int kBanks = 32;
inline constexpr int kBankBytes = 4;

struct Request {
  std::array<int64_t, kWarpSize> addresses = {};  ///< In bytes, and not negative. 0 for an inactive lane.
  uint32_t mask = 0;
  int width = 0;  ///< The bytes that each lane accesses: a power of two up to 16.
  bool operator==(const Request&) const = default;
};

/// Sectors in global memory, wavefronts in shared memory.
int cost_of(const Request& request, Space space);
/// What the same number of different bytes costs in the best place.
int ideal_cost_of(const Request& request, Space space);
/// The lines of the cache that it touches. L1 serves one in a cycle.
int lines_of(const Request& request);
/// The most lanes that have one address. As atomics, they take turns.
int turns_of(const Request& request);

struct Pattern {
  enum class Kind : uint8_t { Broadcast, Contiguous, Strided, Scattered };

  Kind kind;
  int64_t stride = 0;  ///< In elements.
  auto operator<=>(const Pattern&) const = default;
};

/// A warp that spans several rows of its block has the pattern that those rows share. `row_starts` are their lanes.
Pattern pattern_of(const Request& request, int element_bytes, uint32_t row_starts);
std::string to_string(const Pattern& pattern);

}  // namespace lanewise::inspector
