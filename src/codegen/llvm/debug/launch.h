// Runs a launch of a debug build, and runs it again whenever the debugger goes back.
#pragma once

#include "codegen/llvm/abi.h"

namespace lanewise::cpu {

/// Runs the whole grid on this thread, with blocks and warps in order. `entry` runs one warp.
Outcome run_warps(Entry entry, const Header& header, const Frame& frame);
/// The same for single blocks, in an order that the caller chooses. A launch's runners must all be used on one thread.
std::unique_ptr<BlockRunner> make_warp_runner(Entry entry, const Header& header, const Frame& frame);

}  // namespace lanewise::cpu
