// The places where an instrumented kernel calls the host, and the pass that puts them in.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/module.h"

namespace lanewise::instrument {

using ProbeId = uint32_t;

/// The comments list the hook's operands.
enum class ProbeKind : uint8_t {
  /// (buffer, offset, index for each of `axes`), before the load.
  Load,
  /// The same, then (old value, new value): before a store, and after an atomic.
  Store,
  Atomic,
  Fence,
  Declare,  ///< (buffer): a call of a device function begins, and its local array is new.
  Branch,   ///< (condition) of an `if` or a `while`, and true in each iteration of a `for`.

  // Only the lanes that go wrong call these.
  OutOfBounds,    ///< (index as written, extent) for each axis. Accesses with that index are dropped.
  Undefined,      ///< (the probe of its origin): a value that means nothing is used.
  ZeroDivisor,    ///< Of the integer operation `op`.
  BadConversion,  ///< (float64) does not fit `type`.
  LostBits,       ///< (float64) stands for an integer that it does not hold exactly, in the variable `name`.
  NonFinite,      ///< (float64) is what `op` made.
  Raise,          ///< Of the exception `name`. In CUDA C++ it may have one operand, an address that is not valid.

  // The origins of undefined values. Nothing calls these.
  Unassigned,    ///< The variable `name`.
  StrayShuffle,  ///< The shuffle `op`, from a lane outside its mask.

  Value,  ///< Added by `Options::finish`, which decides the operands.

  // These tell who waits for whom. Listeners hear what follows from them instead.
  Arrive,    ///< (a hash of the iterations of the loops around it), at a block or grid barrier.
  Depart,    ///< From one.
  Warp,      ///< (mask) -> the lanes that it meets, which then are the mask of the warp operation `op`.
  Exit,      ///< From the kernel.
  Spin,      ///< (the last result): an iteration of a loop has left the thread as it was.
  Progress,  ///< It has not, in a loop that the thread runs together with others.
};

struct Probe {
  ProbeKind kind;
  ir::Span span;
  std::string name = {};     ///< For an access, the array's as written there.
  std::string message = {};  ///< Of an exception.
  ir::Op op = ir::Op::Hook;
  Scalar type = Scalar::Bool;  ///< Of the value accessed or made.
  uint8_t unit = 0;            ///< The bytes that an access's offset counts.
  uint8_t axes = 0;
  uint32_t subscripts = 0;    ///< A bit for each axis that opens a further pair of brackets, as in `table[2][1]`.
  bool is_guess = false;      ///< Of a load: a loop of compare-and-swaps starts from its value, and so verifies it.
  bool is_scattered = false;  ///< Of a store: data decide where it goes.
  ir::Expr constant = {};     ///< Of a store: its value, if that is always the same.
  bool has_dynamic_extent = false;  ///< Of `OutOfBounds`: the size follows from the launch's shared bytes.
  bool uses_result = false;         ///< Of an atomic.
  bool can_wait = false;            ///< It is an `Op::Await`.
  /// Of a warp operation or an early exit: the lanes here are not expected at the probes from this one on, which come
  /// later, or lie in other arms of the branches around it or in the loops around it.
  ProbeId first_alternative = UINT32_MAX;
  std::vector<ir::Span> callers = {};  ///< The calls that lead here, innermost first.
  // Only in CUDA C++:
  bool is_indexed = false, is_volatile = false;  ///< Of an access. The first says that it is `name[...]` and no more.
  bool is_system_wide = false, reads_neighbours = false, is_in_library = false;  ///< See `ir/access_marks.h`.
  bool has_address = false;  ///< This and the next are of a `Raise`.
  uint32_t error_code = 0;
};

/// Accesses of one kind, other than stores, cannot race with each other.
inline ProbeKind kind_in_races(const Probe& access) { return access.is_guess ? ProbeKind::Atomic : access.kind; }

/// Whether it is no finding that the access meets memory which nothing has written. CUB and Thrust move whole tiles
/// through local and shared memory, also where only a part is in use.
inline bool may_read_leftovers(const Probe& access, Space space) {
  return access.reads_neighbours || (access.is_in_library && space != Space::Global);
}

struct Instrumented;

/// Accesses and everything that orders them always have probes.
struct Options {
  bool values =
      false;  ///< `Undefined`, `ZeroDivisor`, `BadConversion`, `LostBits`, and the details that findings need.
  bool nonfinite = false;   ///< `NonFinite`.
  bool branches = false;    ///< `Branch`.
  bool debuggable = false;  ///< A kernel that was built for a debugger stays so.
  /// The hooks are to become taps, so they have no details, and accesses out of bounds are not dropped. For a session:
  /// its listener wants to screen launches.
  bool screens = false;
  /// A pass of the tool's own, which runs last.
  void (*finish)(Instrumented&) = nullptr;
  bool operator==(const Options&) const = default;
};

/// The offset of an element or a view whose index was out of bounds is at least this far from 0.
inline constexpr int64_t kDroppedOffset = int64_t{1} << 50;

struct BufferFacts {
  int grain = 8;            ///< A power of two that divides the address and the size of each access.
  bool is_awaited = false;  ///< A change in it may end a loop that waits.
};

struct Instrumented {
  ir::Module module;          ///< With the buffers, inputs, sites and sources of the original.
  std::vector<Probe> probes;  ///< In the order of the source, with those of a function once for each call of it. Those
                              ///< of undefined values come last.
  std::vector<BufferFacts> buffers;
};

/// Adds hooks to the front end's IR. Results stay the same, except that an index out of bounds on any axis makes a load
/// give 0 and a store do nothing.
Instrumented add_probes(const ir::Module& module, const Options& options);

}  // namespace lanewise::instrument
