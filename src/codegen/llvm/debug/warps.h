// Runs a debug build. Each warp has a stack of its own and a barrier is a call, so that to a debugger a warp is an
// ordinary chain of frames, which it can step through, finish and watch.
#pragma once

#include "codegen/llvm/abi.h"

namespace lanewise::cpu {

/// Runs the whole grid on this thread, with blocks and warps in order. `entry` runs one warp.
Outcome run_warps(Entry entry, const Header& header, const Frame& frame);
/// The same for single blocks.
std::unique_ptr<BlockRunner> make_warp_runner(Entry entry, const Header& header, const Frame& frame);

}  // namespace lanewise::cpu
