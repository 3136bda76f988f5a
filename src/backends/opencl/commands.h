// An OpenCL queue that runs in order, and takes functions of the host among its commands.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "backends/opencl/addresses.h"
#include "backends/opencl/context.h"
#include "runtime/backend.h"

namespace lanewise::opencl {

using SharedEvent = std::shared_ptr<EventObject>;

/// As `runtime::Marker::wait`. A null event has been reached.
bool wait(const SharedEvent& event, std::chrono::nanoseconds patience);

/// For one thread at a time.
class Commands {
 public:
  Commands(Context& context, runtime::Listener& listener)
      : context_(context), listener_(listener), queue_(context.create_queue()) {}

  Context& context() const { return context_; }
  QueueObject* queue() const { return queue_.get(); }
  /// Of the latest command.
  const SharedEvent& last() const { return last_; }

  /// `command` is one of the `clEnqueue` functions, and `arguments` are those between its queue and its events.
  void enqueue(const auto& command, auto... arguments) { check(try_enqueue(command, arguments...), command.symbol); }
  Status try_enqueue(const auto& command, auto... arguments) { return enqueue_after(nullptr, command, arguments...); }

  /// `event` is of the same context.
  void wait_for(EventObject* event) { check(enqueue_after(event, api().barrier), api().barrier.symbol); }
  /// As `runtime::Stream::call`, but the listener hears of a `DeviceError` from `function` or the work before it.
  void call(std::function<void()> function);

  /// For the `bounds` around `place`, if it is mapped: before a command that uses them, and after one that writes.
  void update_buffer(const Place& place, runtime::Bounds bounds);
  void update_host(const Place& place, runtime::Bounds bounds);

 private:
  Status enqueue_after(EventObject* awaited, const auto& command, auto... arguments) {
    EventObject* event = nullptr;
    const Status status = command.unchecked(queue_.get(), arguments..., awaited != nullptr ? 1 : 0,
                                            awaited != nullptr ? &awaited : nullptr, &event);
    if (status != CL_SUCCESS) return status;
    last_ = Owned<EventObject>(event);
    return api().flush.unchecked(queue_.get());
  }

  /// The calls that have not ended. A thread serves them for as long as there are any, and may outlive the queue.
  struct Calls {
    struct Call {
      SharedEvent turn;
      std::function<void()> function;
      SharedEvent done;
    };

    void serve(runtime::Listener& listener);

    std::mutex mutex;
    std::deque<Call> pending;
    bool is_served = false;
  };

  Context& context_;
  runtime::Listener& listener_;
  Owned<QueueObject> queue_;
  SharedEvent last_;
  std::shared_ptr<Calls> calls_ = std::make_shared<Calls>();
};

}  // namespace lanewise::opencl
