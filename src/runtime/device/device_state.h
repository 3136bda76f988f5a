// What the runtime keeps for each device, and the table of them.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/backend.h"
#include "runtime/memory/pool.h"
#include "runtime/spin_lock.h"

namespace lanewise::runtime {

class QueueState;

class DeviceState {
 public:
  using Queues = std::vector<std::shared_ptr<QueueState>>;

  DeviceState(Backend& backend, std::unique_ptr<Driver> driver);

  Backend& backend() const { return backend_; }
  Driver& driver() const { return *driver_; }
  const Traits& traits() const { return traits_; }
  Pool& pool() { return pool_; }

  QueueState& default_queue() {
    QueueState* queue = default_queue_.load(std::memory_order_acquire);
    return queue != nullptr ? *queue : create_default_queue();
  }
  std::shared_ptr<QueueState> create_queue(StreamKind kind);
  /// For `kPerThreadStream`, the calling thread's.
  std::shared_ptr<QueueState> adopt_queue(uintptr_t native_handle);
  /// Every queue that is held or has work, as of now.
  std::shared_ptr<const Queues> queues() const;
  /// The linked queues that may have work which the default queue does not follow yet. Each says so itself.
  Queues queues_ahead();
  void note_ahead(QueueState& queue);
  bool has_linked_queues() const { return has_linked_queues_.load(std::memory_order_relaxed); }

  /// Waits for all queues, and leaves their errors for a later wait.
  void finish();
  /// Drops queued work and stops running work, if the device can.
  void cancel();
  /// How often that has happened.
  uint64_t cancellations() const { return cancellations_; }
  /// Whether the program has been told that the device failed. A lost one goes on saying so, which is then no news.
  bool is_known_to_have_failed() const { return has_failed_; }
  void note_failure() { has_failed_ = true; }

 private:
  QueueState& create_default_queue();
  /// Lists `queue`, and now and then forgets those that nobody can use or hear from again.
  void add(const std::shared_ptr<QueueState>& queue);

  Backend& backend_;
  std::unique_ptr<Driver> driver_;
  Traits traits_;
  Pool pool_;

  std::once_flag default_queue_created_;
  std::shared_ptr<QueueState> default_queue_owner_;
  std::atomic<QueueState*> default_queue_ = nullptr;
  std::atomic<bool> has_linked_queues_ = false, has_failed_ = false;
  std::atomic<uint64_t> cancellations_ = 0;

  std::mutex adding_;
  mutable SpinLock queues_lock_;
  Queues queues_;  ///< Changed under both locks.
  size_t sweep_at_ = 0;
  mutable std::shared_ptr<const Queues> snapshot_;  ///< Made when it is asked for.
  std::vector<std::weak_ptr<QueueState>> ahead_;
};

/// A back end, and its devices once somebody has asked for them.
class Platform {
 public:
  explicit Platform(std::unique_ptr<Backend> backend) : backend_(std::move(backend)) {}

  Backend& backend() const { return *backend_; }
  const std::vector<std::unique_ptr<DeviceState>>& devices();
  /// Why `devices` is empty.
  const std::string& reason() const { return reason_; }
  bool is_discovered() const { return is_discovered_.load(std::memory_order_acquire); }

 private:
  std::unique_ptr<Backend> backend_;
  std::once_flag discovery_;
  std::atomic<bool> is_discovered_ = false;
  std::vector<std::unique_ptr<DeviceState>> devices_;
  std::string reason_;
};

/// The preferred first.
std::span<const std::unique_ptr<Platform>> platforms();

/// The devices of the back ends that have been asked for theirs.
std::vector<DeviceState*> discovered_devices();

/// Drops queued work and stops running work, on every device that can.
void cancel_all_work();

}  // namespace lanewise::runtime
