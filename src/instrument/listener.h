// What a tool hears from instrumented kernels.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "instrument/probes.h"
#include "ir/addresses.h"
#include "runtime/host.h"
#include "runtime/memory/strays.h"
#include "runtime/memory/strides.h"
#include "runtime/tool.h"

namespace lanewise::runtime {
class Memory;
}  // namespace lanewise::runtime

namespace lanewise::instrument {

/// Calls `visit(lane)` for each bit of `lanes`, the lowest first.
void for_each_lane(uint32_t lanes, auto&& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

/// The position of the block or thread that is `number` when x varies fastest.
inline Dim3 position_of(uint64_t number, Dim3 size) {
  return {static_cast<uint32_t>(number % size.x), static_cast<uint32_t>(number / size.x % size.y),
          static_cast<uint32_t>(number / size.x / size.y)};
}

/// One of the module's buffers, in one launch.
struct Memory {
  Space space;
  runtime::Bounds bounds;  ///< The bytes that accesses may use, counted from offset 0.
  bool is_read = false, is_written = false, has_atomics = false;
  // These three take in the arguments that overlap it:
  bool may_change = false;
  bool is_awaited = false;  ///< This and the next are as in `BufferFacts`.
  int grain = 8;
  // Only of global memory:
  uintptr_t address = 0;             ///< Of offset 0, the argument's first element.
  runtime::Memory* owner = nullptr;  ///< Null for a NumPy array in a launch that the host waits for.
  int64_t elements = 0;
  int64_t element_bytes = 0;
  std::vector<int64_t> extents = {}, steps = {};  ///< Steps are in bytes.
  runtime::StrayTarget target = {};               ///< In CUDA C++.

  /// Whether it is the array of a CUDA C++ kernel that spans every address.
  bool is_all_memory() const { return bounds.end == ir::kAllMemoryBytes; }
  runtime::AddressRange range() const { return runtime::AddressRange::of(address, bounds); }
};

struct Launch {
  runtime::QueuePoint point;
  std::shared_ptr<const Instrumented> kernel;
  Dim3 grid, block;
  std::vector<Memory> buffers;
  const Origin* origin;                             ///< May be null.
  std::shared_ptr<const ir::Module> original = {};  ///< The kernel without its probes.
};

struct Block {
  uint64_t number;
  /// Blocks that have begun and not ended have different seats. They are few, unless blocks wait for each other.
  uint32_t seat;
};

/// Some lanes of one warp of the running block, at a probe.
struct Lanes {
  ProbeId probe;
  uint32_t warp;
  uint32_t mask;
  uint32_t iteration = 0;  ///< At a barrier: it differs between the iterations of the loops around it.

  uint32_t thread(int lane) const { return warp * kWarpSize + lane; }
  uint32_t first_thread() const { return thread(std::countr_zero(mask)); }
};

struct Event : Lanes {
  uint64_t* words;

  /// Integers are extended, and floats are their bits.
  uint64_t operand(int k, int lane) const { return words[k * kWarpSize + lane]; }
  /// Sets the result of a hook that has one, in the place of the lane's first operand.
  void answer(int lane, int64_t result) const { words[lane] = static_cast<uint64_t>(result); }
};

/// A load, a store or an atomic of the lanes that use one buffer. All are within its bounds.
struct Access : Event {
  const Probe& site;
  ir::BufferId buffer;
  int64_t origin = 0;  ///< The byte offset of the element that the source calls the first.

  int size() const { return size_of(site.type); }
  int64_t byte_offset(int lane) const { return static_cast<int64_t>(operand(1, lane)) * site.unit; }
  /// On one of `site.axes`, after a negative index has wrapped.
  int64_t index(int axis, int lane) const { return static_cast<int64_t>(operand(2 + axis, lane)); }
  /// Of a store or an atomic: what memory held before any lane of the warp wrote.
  uint64_t old_value(int lane) const { return operand(2 + site.axes, lane); }
  /// What a lane stores, or what memory holds after all lanes' atomics.
  uint64_t new_value(int lane) const { return operand(3 + site.axes, lane); }
};

/// Lanes at a warp operation whose `mask` names lanes that do not come with the same one.
struct MaskError {
  Lanes lanes;
  uint32_t mask;
  uint32_t absent;  ///< 0 if the fault is that `lanes` are not in `mask` themselves.
};

class Crew;
struct Tapped;

/// Hears one launch. Its blocks start in increasing order, and one gives way to another only if it has to wait. What a
/// listener throws ends the launch.
class BlockListener {
 public:
  virtual ~BlockListener() = default;

  /// What follows is of this block. It `is_new`, or goes on after waiting for others.
  virtual void on_block(Block /*block*/, bool /*is_new*/) {}
  virtual void on_block_end() {}

  virtual void on_access(const Access& /*access*/) {}
  /// Its indices fit the view's shape, but it lies outside the buffer. It is dropped.
  virtual void on_stray_access(const Access& /*access*/) {}
  /// The kinds of probe from `Fence` to `Raise`.
  virtual void on_probe(const Probe& /*probe*/, const Event& /*event*/) {}

  /// The threads that have not returned go on together, from the barriers where they `arrived`.
  virtual void on_barrier(std::span<const Lanes> /*arrived*/) {}
  struct Arrival {
    uint64_t block;
    Lanes lanes;
  };
  /// Before the `on_barrier` of each block. Lists some lanes of each block that has not ended.
  virtual void on_grid_barrier(std::span<const Arrival> /*arrived*/) {}
  /// The lanes have met at a `syncwarp`. They include those named in its mask that had returned.
  virtual void on_warp_barrier(uint32_t /*warp*/, uint32_t /*lanes*/) {}
  /// The lanes then go on without the others.
  virtual void on_mask_error(const MaskError& /*error*/) {}
  /// The `spinning` lanes wait in a loop that nothing can end, and hold up those `at_barriers`. The block is given up.
  virtual void on_deadlock(std::span<const Lanes> /*spinning*/, std::span<const Lanes> /*at_barriers*/) {}
  /// A loop seems to have run off the end of an array for good. The launch is given up.
  virtual void on_runaway(const Lanes& /*lanes*/) {}
};

/// One call at a time, though not always on the same thread. A launch runs to its end when it is submitted.
class Listener {
 public:
  virtual ~Listener() = default;

  /// A launch that is not wanted runs unheard, and may write to its `memories`. Some of those may be null.
  virtual bool wants(const std::string& /*kernel*/, std::span<runtime::Memory* const> /*memories*/) { return true; }
  /// With `Options::screens`, some launches come here first, for `crew` to run. True if that has dealt with the launch,
  /// and then `on_launch_end` follows. Otherwise memory must be as it was, and the launch begins anew.
  virtual bool passes_screen(const Launch& /*launch*/, const Tapped& /*tapped*/, Crew& /*crew*/) { return false; }
  /// `launch` lasts until `on_launch_end`, and so must the result.
  virtual BlockListener& on_launch_begin(const Launch& launch) = 0;
  /// Always follows a beginning that returned. Unless `is_complete`, some threads never reached their end.
  virtual void on_launch_end(bool /*is_complete*/) {}

  // As in `runtime::Tool`.
  virtual void on_copy(runtime::QueuePoint /*point*/, const Array& /*target*/, const Array* /*source*/,
                       bool /*blocks*/) {}
  /// If this is true after a copy, the session waits for it unseen by the program, and then calls the next.
  virtual bool awaits_copy(const runtime::QueueState& /*queue*/) const { return false; }
  virtual void on_copy_done(const runtime::QueueState& /*queue*/) {}
  virtual void on_operation(runtime::QueuePoint /*point*/, const runtime::Operation& /*operation*/) {}
  virtual void on_follow(runtime::QueuePoint /*later*/, runtime::QueuePoint /*earlier*/) {}
  virtual void on_wait(runtime::QueuePoint /*done*/) {}
  /// The session has ended, or a newer one has begun: whatever happens next goes unheard.
  virtual void on_pause() {}
};

}  // namespace lanewise::instrument
