// What a back end implements. The runtime above it validates launches, picks variants, caches code, pools memory, keeps
// arguments alive and words the errors, so that all of those are the same everywhere.
//
// Any function may be called from any thread, also at once, and reports failure by throwing `DeviceError`. Back ends
// and drivers are never destroyed. Other destructors must not throw, even after a fault, a fork or the start of exit.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/assumptions.h"
#include "ir/forward.h"
#include "lanewise/device.h"

namespace lanewise {
struct Origin;
}

namespace lanewise::runtime {

/// The clock of every time stamp.
inline int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Tells the user's threads apart. Unlike the system's numbers, one is never used again.
enum class ThreadNumber : uint64_t { Any = 0 };
ThreadNumber calling_thread();

/// Every allocation is aligned to this.
inline constexpr size_t kAlignment = 256;

enum class MemoryKind : uint8_t {
  Device,
  Pinned,   ///< Host memory that copies can use without blocking.
  Mapped,   ///< Pinned, and kernels use it at the same address.
  Managed,  ///< Moves to whichever side uses it.
};

/// A compiled variant of a kernel, loaded on one device. It may be destroyed while its launches are still in flight,
/// unless the back end holds on to it.
class Program {
 public:
  virtual ~Program() = default;
  /// The most blocks that a launch with a grid barrier may have.
  virtual int64_t max_cooperative_blocks(Dim3 block, int64_t dynamic_shared_bytes) const = 0;
  /// The largest block that the kernel's use of registers allows.
  virtual int max_block_threads() const { return kMaxBlockThreads; }
  virtual int registers_per_thread() const { return 0; }
};

/// The bytes that belong to an array, counted from its first element: `begin <= 0`. Empty for an empty array.
struct Bounds {
  int64_t begin = 0, end = 0;
};

/// A launch that has been validated, and meets the program's assumptions. Its spans last only for the call.
struct Launch {
  const std::shared_ptr<Program>& program;
  Dim3 grid, block;
  int64_t dynamic_shared_bytes;     ///< With the static bytes, over 48 KiB only if the kernel opted in.
  std::span<const uint64_t> words;  ///< One for each of `Module::inputs`, with the value's bytes at the low address.
  std::span<const Bounds> bounds;   ///< One for each word; meaningful only for buffers.
  const Origin* origin;             ///< The line that submitted it, or null. It lasts as long as the process.
  /// The thread that waits for it as part of the launch, and alone is to hear of its faults.
  ThreadNumber waiter = ThreadNumber::Any;
  bool writes_private_memory = false;  ///< See `Memory::is_private`.
};

enum class FaultKind : uint8_t { StrayLoad, StrayStore, Raise, StackOverflow };

struct Stray;

struct Fault {
  FaultKind kind;
  std::shared_ptr<const ir::Module> module;  ///< As given to `Driver::load`.
  ir::SiteId site;
  Dim3 block, thread;
  const Origin* origin = nullptr;
  ThreadNumber waiter = ThreadNumber::Any;
  Dim3 block_size = {};
  bool is_tolerated = false;     ///< A stray access that is only a warning.
  bool ended_launch = false;     ///< There were so many that the rest of the launch was given up.
  const Stray* stray = nullptr;  ///< For such an access in CUDA C++. It lasts only for the call.
};

/// Hears what a stream's kernels report: on any thread, at the latest before a wait that covers them returns true.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void on_fault(const Fault& fault) noexcept = 0;
  /// Whole lines, with their ends.
  virtual void on_print(std::string_view text) noexcept = 0;
  /// Work failed for a reason that no line of a kernel explains.
  virtual void on_failure(std::string_view /*message*/) noexcept {}
  /// Work that `submitter` counts on was dropped or stopped by another thread's `Driver::cancel`.
  virtual void on_cancelled(ThreadNumber /*submitter*/) noexcept {}
  /// In the child of a fork: work was running, and goes on only in the parent.
  virtual void on_left_to_parent() noexcept {}
};

/// One axis of a strided transfer. Strides count bytes and may be negative; a source's may be 0.
struct Axis {
  int64_t extent, target_stride, source_stride;
};

/// Moves `run_bytes` adjacent bytes for each position along `axes`, outermost first; a plain copy has no axes. Nothing
/// is empty, and the two sides do not overlap.
struct Transfer {
  std::byte* target;
  const std::byte* source;
  int64_t run_bytes;
  std::vector<Axis> axes = {};
};

/// On a device with memory of its own, only `Within` has axes. Its source may lie on another device of the same back
/// end if it has none.
enum class Direction : uint8_t { ToDevice, ToHost, Within };

/// A point in a stream.
class Marker {
 public:
  virtual ~Marker() = default;
  /// Whether the work before it has ended. Waits about `patience` for that, and not at all if it is zero.
  virtual bool wait(std::chrono::nanoseconds patience) = 0;
  /// For a marker that is reached: whether work before it, which had not ended when it was made, never did.
  virtual bool follows_dropped_work() const { return false; }
  /// When it was reached, on the clock of `now_ns`. This and the next need markers that are timed and reached.
  virtual int64_t time_ns() = 0;
  /// `earlier` is of the same device.
  virtual int64_t nanoseconds_since(Marker& earlier) { return time_ns() - earlier.time_ns(); }
  virtual uintptr_t native_handle() const { return 0; }
};

/// Recorded work that the device takes in one piece, such as a CUDA graph. It may be destroyed while it runs.
class Batch {
 public:
  virtual ~Batch() = default;
  /// On the stream that made it.
  virtual void run() = 0;
};

/// Runs work in order, behind the caller's back. It is idle when it is destroyed; its markers may outlive it.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual void launch(const Launch& launch) = 0;
  /// May block until the copy is done if the host's side is not pinned.
  virtual void copy(const Transfer& transfer, Direction direction) = 0;
  /// Sets each run of the target to one element: the `run_bytes` at `source`, which is host memory that lasts only for
  /// the call. Source strides are 0.
  virtual void fill(const Transfer& transfer) = 0;
  /// Runs `function` on a thread of the back end's, in its turn. It does not throw or use this back end, but may block.
  virtual void call(std::function<void()> function) = 0;

  virtual std::shared_ptr<Marker> mark(bool timed) = 0;
  /// Holds later work back until `marker`, which is from any device of the same back end, is reached.
  virtual void wait_for(const std::shared_ptr<Marker>& marker) = 0;
  /// As `Marker::wait`, for all the work so far. The runtime looks for Ctrl-C between calls.
  virtual bool wait(std::chrono::nanoseconds patience) = 0;

  /// Prepares the work that `commands` gives to a stream: launches, copies, fills and calls, whose programs and memory
  /// last as long as the result. Null if the back end has no better way than to be given them again each time.
  virtual std::unique_ptr<Batch> batch(const std::function<void(Stream&)>& /*commands*/) { return nullptr; }

  /// Another library may destroy its stream at any time, so waits and untimed marks on a borrowed one reach only as far
  /// as the last call that gave it work. This moves that point to now; the caller knows that the stream exists.
  virtual void catch_up() {}
  /// Whether another library has recorded work from it, which may report to its listener at any later time.
  virtual bool must_last() const { return false; }

  /// A `CUstream`, say, as `__cuda_array_interface__` spells it: 1 for the legacy stream.
  virtual uintptr_t native_handle() const { return 0; }
};

/// The native handle that names another stream in each thread.
inline constexpr uintptr_t kPerThreadStream = 2;

enum class StreamKind : uint8_t {
  Default,      ///< CUDA's legacy stream. Asked for once.
  Linked,       ///< Waits for earlier work on the default stream, and the other way round.
  Independent,  ///< CUDA's "non-blocking".
};

struct Traits {
  /// Kernels and strided transfers work on any host memory, and the host on the device's.
  bool shares_host_memory = false;
  /// The back end orders default and linked streams itself. Otherwise the runtime does, with markers.
  bool links_streams = false;
  /// It implements `Driver::cancel`.
  bool can_cancel = false;
};

/// One device. Making it should be cheap: contexts and threads can wait for the first use.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual const DeviceInfo& info() const = 0;
  virtual Traits traits() const = 0;
  virtual MemoryInfo memory() = 0;

  /// Everything outside lanewise that affects `compile`: the architecture, the compiler's version, overrides.
  virtual std::string target_key() = 0;
  /// From the front end's IR to bytes for the disk cache. Throws `CompileError` for what the device cannot do.
  virtual std::string compile(const ir::Module& module, const ir::Assumptions& assumptions) = 0;
  /// `code` is what `compile` made of the same module and assumptions, perhaps in another process.
  virtual std::shared_ptr<Program> load(std::string_view code, const std::shared_ptr<const ir::Module>& module,
                                        const ir::Assumptions& assumptions) = 0;

  /// Straight from the system, with no pool; `bytes` is positive. Null if memory has run out.
  virtual std::byte* allocate(size_t bytes, MemoryKind kind) = 0;
  /// None of our work uses the memory any more. If another library's may, this waits for it, as `cuMemFree` does.
  virtual void release(std::byte* memory, size_t bytes, MemoryKind kind) noexcept = 0;
  /// Makes the caller's memory `Pinned` or `Mapped`, and returns the address at which kernels see it.
  virtual std::byte* pin(std::byte* memory, size_t bytes, MemoryKind kind) = 0;
  virtual void unpin(std::byte* memory) noexcept = 0;
  /// Whether `address`, from another library, is memory of this device.
  virtual bool owns(const void* address) = 0;

  /// The listener outlives the stream.
  virtual std::unique_ptr<Stream> create_stream(StreamKind kind, Listener& listener) = 0;
  /// Borrows another library's stream. As in `Stream::native_handle`, 1 is the legacy and 2 the per-thread stream.
  virtual std::unique_ptr<Stream> adopt_stream(uintptr_t native_handle, Listener& listener) = 0;

  /// Waits for work that other libraries gave the device. The runtime has already waited for its own streams.
  virtual void synchronize() {}
  /// After Ctrl-C: drops queued work and stops running work, if the device can, and returns when that is done.
  virtual void cancel() {}
  /// The same for only the launches that have a `Launch::waiter`.
  virtual void cancel_awaited_launches() {}
  /// Called in the child of a fork, before any other thread exists.
  virtual void after_fork() noexcept {}
};

struct Discovery {
  std::vector<std::unique_ptr<Driver>> devices;
  std::string reason;  ///< If there are none: why, and what to do about it.
};

enum class TailoredTo : uint8_t {
  Nothing,
  Arrays,  ///< Their sizes, which few programs change. Where kernels are brief, another compilation is seldom repaid.
  Launch,  ///< Those, the grid, and the integer arguments.
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string_view name() const = 0;
  /// Called once, and only when this back end's devices are asked for. Does not throw.
  virtual Discovery discover() = 0;
  /// What the code that large launches get for their own takes as fixed.
  virtual TailoredTo tailored_to() const { return TailoredTo::Nothing; }

  /// The names that `source` takes, such as "cuda" and "ptx".
  virtual std::vector<std::string_view> source_formats() const = 0;
  /// The code for `device`, which is one of this back end's. If it is null, for a typical one: no device is needed.
  virtual std::string source(std::string_view format, const ir::Module& module, const ir::Assumptions& assumptions,
                             Driver* device) = 0;
};

/// All back ends, the preferred first. Defined in backends/registry.cpp.
std::vector<std::unique_ptr<Backend>> make_backends();

}  // namespace lanewise::runtime

// The entry point of each back end. It opens no library and starts no thread.
namespace lanewise::cpu {
std::unique_ptr<runtime::Backend> make_backend();
}
namespace lanewise::cuda {
std::unique_ptr<runtime::Backend> make_backend();
}
