// The build of a kernel that screens a launch: it runs on all cores, and only tells whether anything may be wrong.
#pragma once

#include <optional>
#include <vector>

#include "instrument/probes.h"

namespace lanewise::instrument {

/// The comments give the tap's position. Its word is the number of barriers that the block has passed.
enum class TapKind : uint8_t {
  Doubt,   ///< Something may have gone wrong, or only an ordered run can do what comes next.
  Access,  ///< (offset), before an access to global or shared memory.
  /// (offset) -> whether the whole buffer has been written. A load or an atomic in shared memory that cannot race.
  Lookup,
  Arrive,  ///< This and the next two are as the probes of those kinds.
  Warp,
  Exit,
  Fence,     ///< This and the next are only in a kernel whose blocks may hand work on. It reaches other blocks.
  Handover,  ///< (offset), before the tap of an atomic on global memory.
};

struct TapSite {
  TapKind kind;
  ProbeId probe = 0;
  ir::BufferId buffer = 0;
};

struct Tapped {
  ir::Module module;
  std::vector<TapSite> sites;
  bool hands_over = false;  ///< It has a fence that reaches other blocks, and looks at what a global atomic gives.
  bool retries = false;     ///< It has a loop of compare-and-swaps, and no fence. So a block that polls is not waiting.
};

/// Turns the hooks of a kernel that was probed with `Options::screens` into taps, and leaves out those that it can
/// prove to be needless. Local arrays need none, since each gets a companion that says what has been written:
///
///     x = row[k]      =>      if row'[k] != -1: tap(doubt)
///                             x = row[k]
///
/// Absent if the kernel is recursive, has a grid barrier, or has both warp operations and loops that may wait.
std::optional<Tapped> add_taps(const Instrumented& kernel);

}  // namespace lanewise::instrument
