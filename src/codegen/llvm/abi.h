// What generated code and the C++ around it agree on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "analysis/schedule.h"
#include "codegen/llvm/executable.h"
#include "support/gaps.h"

namespace lanewise::cpu {

/// A worker's place in a launch. The entry function takes one, and keeps `block` and `first` up to date.
struct Cursor {
  /// Where lanes pass to and from the functions below, and are taken apart.
  alignas(64) std::byte values[kWarpSize * 8];
  alignas(64) std::byte offsets[kWarpSize * 8];
  int32_t threads[kWarpSize];  ///< Where lanes are refilled: how far along the row each one's thread is from `first`.
  const Frame* frame;
  std::byte* block_memory;  ///< Static shared arrays, and what the block keeps at a grid barrier.
  std::byte* dynamic_shared;
  std::byte* gang_memory;  ///< Local arrays and saved variables: of each gang in turn if there are barriers.
  std::byte* this_gang;
  const std::byte* stack_limit;
  analysis::GangLayout layout;
  int32_t count;   ///< The blocks to run, from `block` on: along the layout's axis if it is fused, else along x.
  int32_t resume;  ///< Whether to go on from a grid barrier or a pause.
  int32_t block[3];
  /// Lane 0's `threadIdx`. In a fused layout, its `GlobalIdx` along the axis; in a linear one, its number, first.
  int64_t first[3];
};

using Entry = Outcome (*)(Cursor*);
inline constexpr std::string_view kEntryName = "lanewise_kernel";

/// Unguarded vector accesses may run this far past a shared array for the sake of inactive lanes.
inline constexpr size_t kPadding = size_t{kWarpSize} * 8;

inline constexpr int kCacheLineBytes = 64;

/// Stands before the object file in a compiled kernel.
struct Header {
  analysis::Schedule schedule;
  bool has_barrier, is_recursive;
  bool is_debuggable;  ///< Then the entry runs one warp: see `debug/warps.h`.
  bool can_pause, has_global_atomics;
  uint64_t block_bytes, gang_bytes;  ///< Multiples of 64.
  uint64_t margin_bytes;             ///< Likewise. Idle lanes may load from this far outside a shared array.
};

/// One access in the source. Lane `k` uses the `size` bytes at `base + offset * scale + k * lane_bytes`.
struct AccessInfo {
  enum class Kind : uint8_t { Load, Store, Atomic };
  uint64_t constant;  ///< A part of every lane's offset.
  int64_t bytes;      ///< The array's size, or -1 for dynamic shared memory; unless
  int32_t word;       ///< it is this word of the launch's arguments, and not -1.
  uint32_t site;
  uint32_t row;  ///< Within a tile.
  uint32_t scale, lane_bytes;
  Kind kind;
  uint8_t size, unit;
  uint8_t offset_size;  ///< Of each of `Cursor::offsets`: 4, 8, or 0 if they are not used.
  /// Of a global array that may have gaps; else 0. Its extents and strides follow its `word`.
  int32_t axes, stride_unit;
  int64_t element_bytes;
};
static_assert(std::has_unique_object_representations_v<AccessInfo>, "its bytes go into the code, so it has no padding");

/// The general case of an access, at `first + k * stride + offsets[k]`. Reports the lanes that are outside the array,
/// and returns the others. Moves a load's or a store's data to or from `values`.
uint32_t access_lanes(Cursor* cursor, const AccessInfo* info, uint32_t lanes, std::byte* base, int64_t first,
                      int64_t stride) noexcept;

/// One of the gaps of an array, counted from the narrowest period. Past the last, one that excludes nothing.
Gap find_gap(const Cursor* cursor, const AccessInfo* info, uint32_t level) noexcept;

/// Tells the observer about the first of `lanes`.
void report_fault(const Cursor* cursor, FaultKind kind, uint32_t site, uint32_t lanes) noexcept;

/// `words` holds a gang's width of 64-bit words for each of the `count` values.
void print_lanes(const Cursor* cursor, uint32_t site, uint32_t lanes, const uint64_t* words, const Scalar* types,
                 uint32_t count) noexcept;

/// `Op::Reachable`, for one address and for those of `lanes`. `found` gets the address and size of the last allocation.
uint32_t is_reachable(uint64_t address, uint64_t bytes, uint64_t* found) noexcept;
uint32_t reachable_lanes(const uint64_t* addresses, const uint64_t* bytes, uint32_t lanes, uint64_t* found) noexcept;

/// The arguments are those of `HookCall`.
void call_hook(const Cursor* cursor, uint32_t probe, uint32_t lanes, uint64_t* words) noexcept;

/// The address of a function that generated code may call: one of those above, or of the C or vector maths library.
void* find_symbol(std::string_view name);

}  // namespace lanewise::cpu
