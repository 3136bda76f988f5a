#include "backends/opencl/commands.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "lanewise/error.h"

namespace lanewise::opencl {
namespace {

using namespace std::chrono_literals;

bool has_ended(EventObject* event) {
  // A wait asks many times, and only its last answer is news to a trace.
  int32_t state = CL_COMPLETE;
  const Status status =
      api().event_info.untraced(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
  if (status == CL_SUCCESS && state > CL_COMPLETE) return false;
  if (ask<int32_t>(api().event_info, event, CL_EVENT_COMMAND_EXECUTION_STATUS) < CL_COMPLETE)
    check(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, api().event_info.symbol);
  return true;
}

}  // namespace

// The driver's own waits cannot be interrupted, so this polls. It soon sleeps, since the device may be these very
// cores.
bool wait(const SharedEvent& event, std::chrono::nanoseconds patience) {
  constexpr auto kSpin = 100us, kLongestSleep = 500us;
  if (!event) return true;
  const int64_t start = runtime::now_ns();
  while (!has_ended(event.get())) {
    const std::chrono::nanoseconds waited(runtime::now_ns() - start);
    if (waited >= patience) return false;
    if (waited < kSpin) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / 16, kLongestSleep));
    }
  }
  return true;
}

void Commands::Calls::serve(runtime::Listener& listener) {
  while (true) {
    std::unique_lock lock(mutex);
    is_served = !pending.empty();
    if (!is_served) return;
    const Call call = std::move(pending.front());
    pending.pop_front();
    lock.unlock();
    try {
      if (call.turn) await(call.turn.get());
      call.function();
    } catch (const DeviceError& error) {
      listener.on_failure(error.what());
    }
    api().set_user_event.unchecked(call.done.get(), CL_COMPLETE);
  }
}

void Commands::call(std::function<void()> function) {
  const SharedEvent done = api().create_user_event(context_.handle());
  {
    const std::scoped_lock lock(calls_->mutex);
    if (!calls_->is_served) std::thread([calls = calls_, &listener = listener_] { calls->serve(listener); }).detach();
    calls_->is_served = true;
    calls_->pending.push_back({last_, std::move(function), done});
  }
  wait_for(done.get());
}

void Commands::update_buffer(const Place& place, runtime::Bounds bounds) {
  if (place.on_host == nullptr) return;
  enqueue(api().write, place.buffer, /*blocks=*/0U, place.offset + bounds.begin, bounds.end - bounds.begin,
          place.on_host + bounds.begin);
}

void Commands::update_host(const Place& place, runtime::Bounds bounds) {
  if (place.on_host == nullptr) return;
  enqueue(api().read, place.buffer, /*blocks=*/0U, place.offset + bounds.begin, bounds.end - bounds.begin,
          place.on_host + bounds.begin);
}

}  // namespace lanewise::opencl
