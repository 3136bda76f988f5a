// All that the CPU back end may choose about a kernel's code. No choice changes a bit of a result.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/gang_layout.h"

namespace lanewise::analysis {

struct Schedule {
  GangLayout layout;
  int32_t tile = 1;  ///< The rows of threads that a gang runs at once, along `layout.across()`.
  /// Fused rows end after a few gangs, so that a block's rows find each other's data in the cache.
  bool has_short_rows = false;
  bool streams = false;     ///< Large arrays that are only written bypass the caches.
  bool gathers = false;     ///< It uses gather instructions, and not a load for each lane.
  bool prefetches = false;  ///< Between barriers, a block asks for the tile that it will copy next.
  bool cuts = false;        ///< A gang runs in parts, within each of which an index has one quotient.
  bool windows = true;      ///< A gather whose lanes may lie close together first tests whether they do.
};

/// Such as "width=16 along=x tile=4 rows=short stores=cached gathers=vector prefetch=off refill=off cuts=off".
std::string to_string(const Schedule& schedule);

/// The choices that have been made for the cost model. One that a kernel cannot take is passed over.
struct SchedulePins {
  static constexpr int kAlongBlock = 3;  ///< The `along` of a linear layout.

  std::optional<int> width, along, tile;
  std::optional<bool> has_short_rows, streams, gathers, prefetches, refills, cuts, windows;
};

/// Reads any of the words of `to_string`, of which a later overrides an earlier. Throws `DeviceError` at any other.
SchedulePins parse_schedule(std::string_view text);

/// What the cost model knows of the machine.
struct Processor {
  int vector_bits = 128;
  bool gathers_quickly = false;
  bool gathers_strides = true;  ///< Whether the instructions are worth having for lanes that are evenly spaced too.
  int first_cache_ways = 8;
  int64_t last_cache_bytes = int64_t{32} << 20;

  /// An array this large will have left the caches before anything reads it. A very large cache has many other users.
  int64_t least_streamed_bytes() const { return std::clamp(last_cache_bytes / 2, int64_t{4} << 20, int64_t{32} << 20); }
};

}  // namespace lanewise::analysis
