#pragma once

#include <cstdint>

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Who finds the other blocks a worker while the threads of one poll.
enum class BlockScheduling : uint8_t {
  ByDevice,
  ByPausing,  ///< The block itself, which performs a `Pause` now and then.
};

/// Runs a block's threads independently of each other, which is what a kernel means. The kernel becomes one loop, and
/// in each round of it every thread runs from where it last stopped to where it must next wait: at a `Yield`, at a
/// barrier, or at a warp operation whose partners are not all with it.
///
///     while cas(lock, 0, 1) != 0:          while True:
///         yield                                if not at_barrier:
///     critical()                     =>            ...  # from `place` on; a yield sets `place` and leaves
///                                              # Lanes that wait at like operations with one mask perform them here.
///                                              if not syncthreads_or(not at_barrier): at_barrier = False
///
/// Afterwards there is no `Yield` or `Regroup`, and lock step is faithful: all threads reach each barrier together, and
/// each warp operation has all its lanes. A lane that waits for one which will never come goes on without it once no
/// thread of the block can move. A block that waits for a tool then stops as at a grid barrier.
///
/// Needs the functions in which a thread may wait inlined, and `mark_polling_loops`.
void make_resumable(ir::Module& module, BlockScheduling scheduling);

/// False only if nobody can tell lock step from independent threads: no loop polls, all threads of a block reach each
/// barrier together, and lanes cannot meet apart. Needs the same, and every access to name its buffer.
bool needs_resuming(const ir::Module& module, const ir::Assumptions& assumptions);

/// Whether some threads of a block may reach a barrier while others, which have not returned, are elsewhere.
bool has_divergent_barrier(const ir::Module& module);

}  // namespace lanewise::passes
