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

/// The extension has these in the same order.
enum class WarpStatus : uint32_t {
  Unstarted,
  Running,
  AtBarrier,
  AtGridBarrier,
  GivingWay,  ///< To other threads, at a place that is no barrier in the source.
  Paused,     ///< With its whole block, for other blocks.
  Released,   ///< From a wait, but it has not had its turn since.
  Finished,
};

/// A warp as it was when it last stopped running.
struct WarpRecord {
  WarpStatus status;
  WarpLanes lanes;
  const void* identity;
  /// With these in its registers, a debugger sees the warp's innermost frame at the start of its line. Null if it has
  /// no frame.
  const void *pc, *sp, *bp;
};

/// Why the program stopped itself. The extension has these in the same order.
enum class StopCause : uint32_t {
  Fault,     ///< Also `breakpoint()`, and a finding of the checker.
  Finished,  ///< The warp that is followed has left the kernel.
  Arrived,   ///< Where the debugger asked to go.
};

/// There is one, because one debug build runs at a time.
struct DebugState {
  /// The lane whose variables the debugger sees. While lanes write to memory one by one, the lane that is writing.
  uint64_t focus;
  const void* running;  ///< Stands for the warp that is running.
  /// Set by the debugger while it steps. Other warps then jump over the instructions that breakpoints are on, and this
  /// one over none.
  const void* followed;
  WarpLanes lanes;
  uint32_t warp;  ///< Its number in the block.
  Dim3 thread_index[kWarpSize];
  Dim3 block_index, block_size, grid_size;
  const WarpRecord* warps;  ///< Those of the block. Null while none runs.
  const char* host_frames;  ///< JSON: the function, file and line of each, innermost first.

  uint64_t launch;        ///< Counts launches.
  uint64_t clock;         ///< Counts the launch's events: see `events.h`.
  uint32_t is_poised;     ///< Whether nothing has happened since the last event.
  uint32_t has_debugger;  ///< Without one, writes are not events.
  uint32_t is_on_errand;
  uint32_t is_behind_checker;  ///< The checker has heard of what is still to come, so that must not change.
  const char* why_no_history;  ///< Null while the launch can go back.
  uint64_t history_bytes;

  StopCause cause;
  uint32_t stopped;  ///< The lanes that `message` is about.
  const char* message;
  uint32_t has_other_access;  ///< Whether the stop is for a race.
  const char* verdicts;       ///< JSON: how the conditions of this line's breakpoints came out. May be null.

  /// The debugger sets this once `mail` holds JSON for the next event to act on: see `Session::read_mail`.
  uint32_t has_mail;
  char mail[1 << 18];
  /// The debugger calls this, on the thread that is in a kernel, to turn the JSON in `question` into that in `answer`.
  /// See `Session::answer`.
  void (*ask)();
  const char* answer;
  /// The top of a lasting stack for that call. gdb puts a breakpoint there, and may fail to take it away again.
  const std::byte* call_stack;
  char question[1 << 16];

  /// Where the debugger makes the rows of arrays, which need an address to be indexed again.
  uint64_t rows[2048];
  /// Never written. The debugger watches one for each expression that the program watches for it.
  uint8_t decoys[64];
};

DebugState& debug_state();

/// An earlier access that the checker's present hook races with.
struct OtherAccess {
  uint32_t probe, thread;
  uint64_t block;
  uint64_t buffer, offset;  ///< The hook's first two operands in the lane that races.
};

/// Makes a debugger stop at the line of the kernel that is running on this thread, show `message`, and put the focus on
/// the first of `lanes`. Does nothing without a debugger, or if the kernel is not a debug build.
void stop_in_debugger(uint32_t lanes, const std::string& message, const OtherAccess* other = nullptr) noexcept;

/// As `find_symbol`, for what only debug builds use. Null for other names.
void* find_debug_symbol(std::string_view name);

}  // namespace lanewise::cpu
