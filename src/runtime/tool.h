// How a tool, such as the checker, takes over launches and hears what orders them.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lanewise/array.h"
#include "runtime/memory/pool.h"

namespace lanewise::runtime {

struct ArrayArgument;
struct Facts;
class KernelState;
struct Launch;

inline constexpr Ticket kAllTickets = UINT64_MAX;

/// The work of a queue that has this ticket.
struct QueuePoint {
  QueueState& queue;
  Ticket ticket;
};

/// Work of another library, such as `cupy.add`, which the host did in its turn on a queue.
struct Operation {
  std::string name;
  std::vector<Array> reads, writes;
};

/// Called on the user's threads, with none of the runtime's locks held. It hears only of the order that the program
/// asked for, never of waits that the runtime makes for its own reasons.
class Tool {
 public:
  virtual ~Tool() = default;

  /// Takes the place of the default device.
  virtual DeviceState& device() = 0;
  /// Asked once for each launch that is not replayed from a graph. One that it does not take runs as if it were not
  /// there.
  virtual bool takes(const KernelState& kernel, std::span<const ArrayArgument> arrays) = 0;
  /// What to compile in the place of `kernel`. Throws `LaunchError` if the tool cannot watch `device`.
  virtual KernelState& instrumented(const KernelState& kernel, DeviceState& device, const Facts& facts) = 0;
  /// Runs the launch to its end. `launch` has the instrumented program.
  virtual void run(QueuePoint point, const KernelState& kernel, const Launch& launch, const Facts& facts,
                   std::span<const ArrayArgument> arrays) = 0;

  /// Before a copy, or without `source` a fill, is queued. If it `blocks`, the host waits for it next.
  virtual void on_copy(QueuePoint point, const Array& target, const Array* source, bool blocks) = 0;
  /// After a copy that does not block has been queued, unless a graph replays it.
  virtual void on_copy_queued(QueueState& queue) = 0;
  virtual void on_operation(QueuePoint point, const Operation& operation) = 0;
  /// The work from `later` on waits for the work up to `earlier`.
  virtual void on_follow(QueuePoint later, QueuePoint earlier) = 0;
  /// The host has learned that the work up to `done` has ended.
  virtual void on_wait(QueuePoint done) = 0;
};

namespace detail {
extern std::atomic<bool> has_tool;
std::shared_ptr<Tool> current_tool();
}  // namespace detail

/// The process's tool, usually null.
inline std::shared_ptr<Tool> active_tool() {
  return detail::has_tool.load(std::memory_order_relaxed) ? detail::current_tool() : nullptr;
}
void set_active_tool(std::shared_ptr<Tool> tool);

inline void tell_tool_of_wait(QueuePoint done) {
  if (const auto tool = active_tool()) tool->on_wait(done);
}

}  // namespace lanewise::runtime
