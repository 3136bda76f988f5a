// A move that the debugger has asked for. One that goes back takes two replays: the first finds the last event of the
// right kind before the present, and the second stops there.
#pragma once

#include <llvm/Support/JSON.h>

#include <optional>
#include <string>

#include "codegen/llvm/debug/state.h"
#include "codegen/llvm/executable.h"

namespace lanewise::cpu {

struct DebugEvent {
  enum class Kind : uint8_t { Line, Store, Atomic, Return, Exit };
  Kind kind;
  std::byte* address = nullptr;  ///< This and the next are set for a store or an atomic.
  size_t size = 0;

  bool is_write() const { return kind == Kind::Store || kind == Kind::Atomic; }
};

struct Destination {
  uint64_t clock;
  uint32_t lanes;             ///< 0 for the active ones.
  llvm::json::Object report;  ///< What the debugger is to say.
};

struct Errand {
  /// The extension has these in the same order.
  enum class Goal : uint8_t {
    NextLine,      ///< Of any warp.
    NextTurn,      ///< Of `warp`.
    EarlierLine,   ///< Of `warp`, in no more than `depth` frames.
    EarlierStop,   ///< A breakpoint, a watchpoint or a fault; else the launch's first line.
    EarlierWrite,  ///< To the `size` bytes at `address`.
    OtherAccess,
  };

  Goal goal;
  uint64_t block = 0, warp = 0, depth = 0;
  const std::byte* address = nullptr;
  size_t size = 0;
  bool is_in_block = false;  ///< The address means something else in other blocks.
  OtherAccess other = {};
  uint64_t before = 0;  ///< Only events before this one count.
  uint64_t home = 0;    ///< The event in which it was taken up.

  bool goes_back() const { return goal >= Goal::EarlierLine; }
  bool is_searching() const { return goes_back() && !is_settled; }
  bool seeks(Goal wanted) const { return goal == wanted && is_searching(); }

  /// Takes `candidate` in the place of any earlier one.
  void offer(Destination candidate);
  /// These look for a candidate while it is searching. `depth` counts the running warp's frames.
  void consider(const DebugEvent& event, uint64_t running_block, uint32_t frames);
  void consider(const HookCall& call, uint64_t running_block);

  std::optional<Destination> found = {};
  bool is_settled = false;
  bool is_exact = false;  ///< The other access that was found has the very same element.
  /// A write to the bytes, and what they held, until the next event shows what it has made of them.
  std::optional<DebugEvent> write = {};
  uint32_t writer = 0;
  std::string old_bytes = {};
};

}  // namespace lanewise::cpu
