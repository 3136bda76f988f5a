// The warps of a debug build. Each has a stack of its own and a barrier is a call, so that to a debugger a warp is an
// ordinary chain of frames, which it can step through, finish and watch.
#pragma once

#include <ucontext.h>

#include <memory>
#include <vector>

#include "codegen/llvm/abi.h"
#include "codegen/llvm/debug/events.h"
#include "codegen/llvm/debug/state.h"
#include "support/mapping.h"

namespace lanewise::cpu {

/// The position that is `number` when x varies fastest.
Dim3 position_in(Dim3 size, uint64_t number);

/// What all warps of a launch have in common.
struct WarpProgram {
  Entry entry;
  const Header& header;
  const Frame& frame;
  /// A warp starts under this many frames of its own, which the debugger shows as the host's.
  size_t host_frames;
  /// Whether every warp of a block gets its first frame before any runs a line, so that a debugger can look at it.
  bool starts_together = false;
};

class Warp {
 public:
  /// `shared` has the fields that the block's warps have in common.
  Warp(const WarpProgram& program, const Cursor& shared, uint32_t number, WarpRecord& record);

  /// The one that runs on this thread, if any.
  static Warp*& current();

  void restart(Dim3 block);
  /// Runs it until it waits or ends.
  void resume();

  // These are called on the warp's own stack.
  void wait(WarpStatus status);
  /// Its frames stay as they are.
  [[noreturn]] void leave();

  uint32_t number() const { return number_; }
  bool holds(const std::byte* address) const;

  CallStack calls;
  uint32_t votes = 0;

 private:
  static void run();
  void descend(size_t frames);

  const WarpProgram& program_;
  Cursor cursor_;
  uint32_t number_;
  WarpRecord& record_;
  Mapping memory_;
  Dim3 threads_[kWarpSize];
  ucontext_t context_ = {}, scheduler_ = {};
  /// The host's frames under the kernel's, while it waits. A debugger that looks at the warp may make calls there.
  std::vector<std::byte> tip_;
};

class WarpBlock {
 public:
  explicit WarpBlock(const WarpProgram& program);

  void restart(uint64_t number);
  /// Runs until its threads have ended or wait for other blocks, or until `abandon` has been called.
  Outcome run();
  /// Called on the stack of one of its warps.
  [[noreturn]] void abandon();

  uint64_t number() const { return number_; }
  size_t size() const { return warps_.size(); }
  const Warp& warp(size_t number) const { return *warps_.at(number); }
  /// Whether `address` is in a shared or a local array.
  bool holds(const std::byte* address) const;

 private:
  bool any_is(WarpStatus status) const;

  const WarpProgram& program_;
  size_t bytes_;
  Mapping memory_;
  uint64_t number_ = 0;
  bool is_new_ = false, is_abandoned_ = false;
  std::vector<WarpRecord> records_;
  std::vector<std::unique_ptr<Warp>> warps_;
};

}  // namespace lanewise::cpu
