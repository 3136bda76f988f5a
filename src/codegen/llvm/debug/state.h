// What a debug build and its debugger tell each other. `info.cpp` describes it to the debugger, field by field.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "lanewise/types.h"

namespace lanewise::cpu {

/// A bit for each lane of a warp.
struct WarpLanes {
  uint32_t threads;   ///< Those that hold a thread: all, except at the end of a block.
  uint32_t active;    ///< Those that reached the current line.
  uint32_t finished;  ///< Those that have left the kernel.
};

/// There is one, because one debug build runs at a time.
struct DebugState {
  /// The lane whose variables the debugger sees. While lanes write to memory one by one, the lane that is writing.
  uint64_t focus;
  const void* running;  ///< Stands for the warp that is running.
  /// Set by the debugger while it steps: other warps then jump over the instructions that breakpoints are on.
  const void* followed;
  WarpLanes lanes;
  uint32_t warp;  ///< Its number in the block.
  Dim3 thread_index[kWarpSize];
  Dim3 block_index, block_size, grid_size;
  int32_t launch_line;
  const char* launch_file;  ///< Null if it is not known.
  uint32_t stopped;         ///< The lanes that `message` is about.
  const char* message;
  /// Where the debugger makes the rows of arrays, which need an address to be indexed again.
  uint64_t rows[2048];
};

/// Makes a debugger stop at the line of the kernel that is running on this thread, show `message`, and put the focus on
/// the first of `lanes`. Does nothing without a debugger, or if the kernel is not a debug build.
void stop_in_debugger(uint32_t lanes, const std::string& message) noexcept;

/// As `find_symbol`, for what only debug builds use. Null for other names.
void* find_debug_symbol(std::string_view name);

}  // namespace lanewise::cpu
