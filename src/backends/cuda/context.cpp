#include "backends/cuda/context.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "lanewise/error.h"
#include "runtime/backend.h"

namespace lanewise::cuda {
namespace {

constexpr size_t kMostRetired = 256;
/// The driver gives differences as floats, which hold one second to 60 ns.
constexpr int64_t kReferenceLifeNs = 1'000'000'000;

}  // namespace

Context::Scope::Scope(Context& context) {
  const ContextHandle wanted = context.handle();
  ContextHandle current = {};
  api().current_context(&current);
  if (current == wanted) return;
  api().set_current_context(wanted);
  // To CUDA's runtime a thread with no context is on device 0, so that one's may stay, which saves later calls.
  if (current != ContextHandle{} || context.device_ != 0) displaced_ = current;
}

Context::Scope::~Scope() {
  if (displaced_) api().set_current_context.unchecked(*displaced_);
}

ContextHandle Context::handle() {
  if (abandoned_) throw DeviceError(kAfterFork);
  ContextHandle handle = handle_.load(std::memory_order_acquire);
  if (handle == ContextHandle{}) {
    // Threads that race here get the same context, and it is never released.
    api().retain_primary_context(&handle, device_);
    handle_.store(handle, std::memory_order_release);
  }
  return handle;
}

ModuleHandle Context::load(const std::string& image) {
  std::unique_lock lock(mutex_);
  const bool is_crowded = retired_.size() >= kMostRetired;
  lock.unlock();
  if (is_crowded) synchronize();
  ModuleHandle module = {};
  api().load_module(&module, image.c_str());
  return module;
}

void Context::retire(ModuleHandle module) noexcept {
  if (abandoned_) return;
  const std::scoped_lock lock(mutex_);
  retired_.push_back(module);
}

void Context::synchronize() {
  std::unique_lock lock(mutex_);
  const std::vector<ModuleHandle> unused = std::exchange(retired_, {});
  lock.unlock();
  api().synchronize_context();
  faults_.deliver();
  for (const ModuleHandle module : unused) api().unload_module(module);
}

EventHandle Context::take_event(bool timed) {
  const std::scoped_lock lock(mutex_);
  std::vector<EventHandle>& spare = spare_events_[timed ? 1 : 0];
  EventHandle event = {};
  if (spare.empty()) {
    api().create_event(&event, timed ? 0 : kEventUntimed);
  } else {
    event = spare.back();
    spare.pop_back();
  }
  return event;
}

void Context::give_back(EventHandle event, bool timed) noexcept {
  if (abandoned_) return;
  const std::scoped_lock lock(mutex_);
  spare_events_[timed ? 1 : 0].push_back(event);
}

int64_t Context::time_of(EventHandle event) {
  const std::scoped_lock lock(clock_mutex_);
  if (clock_stream_ == StreamHandle{}) api().create_stream(&clock_stream_, kStreamNonBlocking);
  if (reference_ == EventHandle{}) reference_ = take_event(true);
  if (runtime::now_ns() - reference_ns_ > kReferenceLifeNs) {
    api().record_event(reference_, clock_stream_);
    api().synchronize_event(reference_);
    reference_ns_ = runtime::now_ns();  // A little late, so that no work seems to start before it was submitted.
  }
  return std::min(reference_ns_ + nanoseconds_between(reference_, event), runtime::now_ns());
}

int64_t nanoseconds_between(EventHandle earlier, EventHandle later) {
  float milliseconds = 0;
  api().elapsed_time(&milliseconds, earlier, later);
  return std::llround(double{milliseconds} * 1e6);
}

}  // namespace lanewise::cuda
