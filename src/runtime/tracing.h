// The runtime's trace points: what it tells subscribers of queues, tasks, waits and memory.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lanewise/event.h"
#include "runtime/backend.h"
#include "trace/trace.h"

namespace lanewise::runtime {

class DeviceState;
class QueueState;

/// The line of the user's program that this thread is in.
trace::Location user_location();

/// One submission of a node.
struct TaskId {
  uint64_t uid = 0, instance = 0;
};

/// What the trace keeps for a queue, under a lock of its own.
struct QueueTrace {
  QueueTrace();

  const uint64_t number;
  trace::Subject subject;  ///< Its audience has been told of the queue.
  TaskId last;
  std::vector<TaskId> awaited;  ///< What the next task follows by events.
  int64_t last_end_ns = 0;
};

/// Tells the subscribers that do not know `queue` yet.
void introduce(QueueState& queue);
/// Introduces a new queue, and returns a handle to it whose last copy tells of its end.
std::shared_ptr<QueueState> traced_handle(std::shared_ptr<QueueState> queue);

/// Work as the trace describes it.
struct Task {
  struct Access {
    const void* memory;
    bool writes;
  };
  struct Shape {
    Dim3 grid, block;
  };

  const char* kind;
  std::string name;
  std::vector<Access> accesses = {};
  std::vector<trace::Field> metadata = {};
  std::optional<Shape> shape = {};
};

/// The records of one task, from `task_begin` to `task_end`. Its `signal` follows when the work is seen to have ended.
class Submission {
 public:
  Submission(QueueState& queue, Task task);
  Submission(const Submission&) = delete;
  Submission& operator=(const Submission&) = delete;
  ~Submission();

  /// Puts time stamps around `work`, if anybody will hear of them.
  void run(Stream& stream, auto&& work) {
    start_ = stamp(stream);
    work(stream);
    if (start_) end_ = stamp(stream);
  }

 private:
  static std::shared_ptr<Marker> stamp(Stream& stream);

  QueueState& queue_;
  Task task_;
  trace::Subject subject_;
  std::optional<trace::Span> span_;
  int64_t submit_ns_ = 0;
  std::shared_ptr<Marker> start_, end_;
};

/// Notes that the next task of `queue` follows `depends`.
void trace_dependencies(QueueState& queue, std::span<const Event> depends);
/// The tasks that an event at the present end of `queue` stands for.
std::vector<TaskId> latest_tasks(QueueState& queue);

/// Emits `signal` for the tasks that have ended, without waiting.
void emit_signals() noexcept;
/// Waits for the rest too, until none has ended for `patience`. Throws if the host is interrupted.
void await_signals(std::chrono::nanoseconds patience);

/// `wait_begin` and `wait_end`, unless it is part of another wait. `what` is "queue", "event" or the like.
class TracedWait {
 public:
  TracedWait(const char* what, DeviceState& device, QueueState* queue) {
    if (trace::is_on()) begin(what, device, queue);
  }
  TracedWait(const TracedWait&) = delete;
  TracedWait& operator=(const TracedWait&) = delete;
  ~TracedWait() {
    if (span_) end();
  }

 private:
  void begin(const char* what, DeviceState& device, QueueState* queue);
  void end();

  std::unique_ptr<trace::Span> span_;
};

/// Null if there is no subscriber.
std::unique_ptr<trace::Span> trace_barrier(QueueState& queue, size_t events);

/// `allocate` now, and `release` when this is destroyed.
class TracedAllocation {
 public:
  TracedAllocation(DeviceState& device, MemoryKind kind, const void* address, size_t bytes);
  TracedAllocation(const TracedAllocation&) = delete;
  TracedAllocation& operator=(const TracedAllocation&) = delete;
  ~TracedAllocation();

 private:
  void emit(trace::Point point) const;

  DeviceState& device_;
  const void* address_;
  size_t bytes_;
  trace::Subject subject_;
};

void trace_cache(bool is_hit, const std::string& kernel, DeviceState& device);
void trace_diagnostic(const char* severity, const char* message);
void trace_error(const std::exception_ptr& error);

}  // namespace lanewise::runtime
