#include "runtime/device/device_state.h"

#include <pthread.h>

#include <algorithm>
#include <iterator>
#include <string>

#include "runtime/host.h"
#include "runtime/queue/queue_state.h"
#include "runtime/tool.h"
#include "trace/subscriber.h"

namespace lanewise::runtime {

namespace {
std::atomic<bool> any_is_discovered = false;
}

DeviceState::DeviceState(Backend& backend, std::unique_ptr<Driver> driver)
    : backend_(backend), driver_(std::move(driver)), traits_(driver_->traits()), pool_(*this) {}

QueueState& DeviceState::create_default_queue() {
  std::call_once(default_queue_created_, [this] {
    default_queue_owner_ = create_queue(StreamKind::Default);
    default_queue_ = default_queue_owner_.get();
  });
  return *default_queue_owner_;
}

std::shared_ptr<QueueState> DeviceState::create_queue(StreamKind kind) {
  auto queue = std::make_shared<QueueState>(*this, kind);
  add(queue);
  if (kind == StreamKind::Linked) has_linked_queues_ = true;
  return queue;
}

std::shared_ptr<QueueState> DeviceState::adopt_queue(uintptr_t native_handle) {
  QueueState& standard = default_queue();
  if (native_handle == 0 || native_handle == standard.native_handle()) return default_queue_owner_;
  // Arrays from another library name their stream at every launch.
  for (const auto known = queues(); const auto& queue : *known) {
    if (queue->native_handle() != native_handle) continue;
    if (native_handle == kPerThreadStream && queue->owner() != calling_thread()) continue;
    queue->catch_up();
    return queue;
  }
  auto queue = std::make_shared<QueueState>(*this, native_handle);
  add(queue);
  if (!traits_.links_streams) has_linked_queues_ = true;
  return queue;
}

std::shared_ptr<const DeviceState::Queues> DeviceState::queues() const {
  const std::lock_guard lock(queues_lock_);
  if (!snapshot_) snapshot_ = std::make_shared<const Queues>(queues_.rbegin(), queues_.rend());
  return snapshot_;
}

void DeviceState::add(const std::shared_ptr<QueueState>& queue) {
  Queues before;  // Outlives the locks: a forgotten queue may hold the host's objects.
  const std::lock_guard adding(adding_);
  std::unique_lock lock(queues_lock_);
  snapshot_ = nullptr;
  queues_.push_back(queue);
  if (queues_.size() < sweep_at_) return;
  lock.unlock();
  std::copy_if(queues_.begin(), queues_.end(), std::back_inserter(before),
               [](const auto& other) { return other.use_count() > 1 || !other->is_spent(); });
  // A sweep's cost is spread over the queues that are added before the next.
  sweep_at_ = before.size() + before.size() / 8;
  lock.lock();
  queues_.swap(before);
  snapshot_ = nullptr;
  std::erase_if(ahead_, [](const auto& other) { return other.expired(); });
}

void DeviceState::note_ahead(QueueState& queue) {
  const std::lock_guard lock(queues_lock_);
  ahead_.push_back(queue.weak_from_this());
}

DeviceState::Queues DeviceState::queues_ahead() {
  Queues found;
  const std::lock_guard lock(queues_lock_);
  std::erase_if(ahead_, [&](const auto& listed) {
    if (std::shared_ptr<QueueState> queue = listed.lock()) return !found.emplace_back(std::move(queue))->stays_ahead();
    return true;
  });
  return found;
}

void DeviceState::finish() {
  for (const auto known = queues(); const auto& queue : *known) {
    if (queue->has_unfinished_work() || active_tool()) queue->finish();
  }
}

void DeviceState::cancel() {
  if (!traits_.can_cancel) return;
  ++cancellations_;
  driver_->cancel();
}

const std::vector<std::unique_ptr<DeviceState>>& Platform::devices() {
  std::call_once(discovery_, [this] {
    Discovery found = backend_->discover();
    for (auto& driver : found.devices) devices_.push_back(std::make_unique<DeviceState>(*backend_, std::move(driver)));
    reason_ = std::move(found.reason);
    is_discovered_ = any_is_discovered = true;
  });
  return devices_;
}

std::span<const std::unique_ptr<Platform>> platforms() {
  // Never destroyed: workers and drivers may be busy while the process exits.
  static const auto& all = *[] {
    trace::load_libraries();
    auto* made = new std::vector<std::unique_ptr<Platform>>;
    for (auto& backend : make_backends()) made->push_back(std::make_unique<Platform>(std::move(backend)));
    pthread_atfork(nullptr, nullptr, [] {
      for (DeviceState* device : discovered_devices()) {
        device->driver().after_fork();
        if (!device->traits().shares_host_memory) device->note_failure();  // Its work is the parent's.
      }
    });
    return made;
  }();
  return all;
}

std::vector<DeviceState*> discovered_devices() {
  std::vector<DeviceState*> found;
  if (!any_is_discovered) return found;
  for (const auto& platform : platforms()) {
    if (!platform->is_discovered()) continue;
    for (const auto& device : platform->devices()) found.push_back(device.get());
  }
  return found;
}

void cancel_all_work() {
  const Blocking blocking;
  for (DeviceState* device : discovered_devices()) device->cancel();
}

}  // namespace lanewise::runtime
