// Loading and running a compiled kernel.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "ir/expr.h"
#include "lanewise/types.h"

namespace lanewise {
class LaunchContext;
namespace ir {
struct Module;
}
}  // namespace lanewise

namespace lanewise::cpu {

enum class FaultKind : uint32_t {
  StrayLoad,      ///< Gave 0, and the thread went on.
  StrayStore,     ///< A store or an atomic. It was dropped, and the thread went on.
  Raise,          ///< The thread ended.
  StackOverflow,  ///< Recursion went too deep. The site is meaningless.
};

struct Fault {
  FaultKind kind;
  ir::SiteId site;
  Dim3 block, thread;
  uint32_t lanes = 0;  ///< Those of its gang with this fault. `thread` is the first.
  // Of a stray access:
  int word = -1;                        ///< That of its array among the launch's, if it is an argument.
  int64_t offset = 0, array_bytes = 0;  ///< The first counts bytes too.
};

/// The lanes of one warp at an `Op::Hook` or an `Op::Await`.
struct HookCall {
  uint32_t probe;
  uint32_t warp;  ///< Within its block.
  uint32_t lanes;
  /// `kWarpSize` words for each operand, and at least for one: integers are extended, and floats are their bits. The
  /// first operand's words take the results.
  uint64_t* words;
};

/// What a gang calls at an `Op::Tap`. `thread` is the number of lane 0 within its block.
struct Tap {
  /// Lane `k` has the position `first + k * stride`.
  bool (*linear)(Tap* self, uint32_t lanes, uint32_t thread, int64_t word, int64_t first, int64_t stride) noexcept;
  bool (*scattered)(Tap* self, uint32_t lanes, uint32_t thread, int64_t word, const int64_t* positions) noexcept;
};

/// Hears from running kernels, on any worker and on several at once.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void on_fault(const Fault& fault) noexcept = 0;
  /// One thread's print: each value as text, to go between the site's pieces.
  virtual void on_print(ir::SiteId site, std::span<const std::string> values) noexcept = 0;
  virtual void on_hook(const HookCall& /*call*/) noexcept {}
  /// A block has been set aside, because its threads keep polling.
  virtual void on_pause() noexcept {}
  /// A debugger has taken the launch back to its start. Its faults will be heard again, if they happen again.
  virtual void on_start_over() noexcept {}
};

/// The bytes that belong to an array, counted from its first element: `begin <= 0`. Empty for an empty array.
struct ByteRange {
  int64_t begin = 0, end = 0;
};

/// One launch, shared by its workers. Generated code reads these fields.
struct Frame {
  const uint64_t* words;    ///< One for each of `Module::inputs`, with the value's bytes at the low address.
  const ByteRange* bounds;  ///< One for each word; read only for buffers.
  Dim3 grid, block;
  int64_t dynamic_shared_bytes;
  const std::atomic<uint32_t>* cancelled;  ///< Loops end soon after this stops being 0.
  Observer* observer;
  const char* launch_file = nullptr;  ///< For a debugger, if it is known.
  int launch_line = 0;
  const LaunchContext* context = nullptr;
  const std::shared_ptr<const ir::Module>* module = nullptr;  ///< What a debug build was compiled from.
  Tap* const* taps = nullptr;                                 ///< One for each number that an `Op::Tap` has.
  /// If only kernels reach the arrays that it writes: how many workers it may have, and a number, not 0, that no other
  /// running launch has. See `sum_log.h`.
  uint32_t sole_writers = 0, serial = 0;
};

enum class Outcome : uint32_t { Finished, AtGridBarrier, Paused, Cancelled, OutOfMemory };

/// The stack that a thread needs to run any kernel.
inline constexpr size_t kStackBytes = size_t{4} << 20;

/// Runs one block at a time in memory of its own, so that the block can be left at a grid barrier or a pause.
class BlockRunner {
 public:
  virtual ~BlockRunner() = default;
  /// Starts the block, or with `resume` goes on with it.
  virtual Outcome run(uint64_t number, bool resume) = 0;
};

class Executable {
 public:
  /// Links an object from `compile` into the process, until this is destroyed.
  explicit Executable(std::string_view object);
  Executable(Executable&&) noexcept;
  Executable& operator=(Executable&&) noexcept;
  ~Executable();

  /// Whether `run` may leave a block `Paused`, because its threads poll. Blocks are then run as at a grid barrier.
  bool can_pause() const;

  /// How much higher the number of a lane's thread is than that of the lane before it.
  uint32_t thread_step(Dim3 block) const;

  /// As LANEWISE_SCHEDULE spells it.
  std::string schedule() const;

  /// The size of the memory that `run` works in. It must be aligned to 64 bytes, and need not be cleared.
  size_t scratch_bytes(const Frame& frame) const;

  /// Runs `count` blocks, numbered with x varying fastest. Those of a kernel with a grid barrier are run one at a time,
  /// each with scratch memory of its own: once all have stopped, those at the barrier are run again with `resume`.
  /// A debug build must be given all blocks at once, and does not stop at a grid barrier.
  Outcome run(const Frame& frame, std::byte* scratch, uint64_t first, uint64_t count, bool resume = false) const;
  /// For any build. It refers to this and to `frame`.
  std::unique_ptr<BlockRunner> make_block_runner(const Frame& frame) const;

 private:
  struct Code;
  std::unique_ptr<Code> code_;
};

}  // namespace lanewise::cpu
