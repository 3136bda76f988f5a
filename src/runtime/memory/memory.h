// The memory behind arrays, and which work still uses it.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

#include "runtime/backend.h"
#include "runtime/memory/file_map.h"
#include "runtime/memory/pool.h"
#include "runtime/spin_lock.h"

namespace lanewise::runtime {

class TracedAllocation;

/// Dropping it never waits: what unfinished work still uses goes to the pool with a note of that, or to the queue.
class Memory : public std::enable_shared_from_this<Memory> {
  struct Key {};

 public:
  /// `queue` is where its first work is expected, or null if the host is to use it at once.
  static std::shared_ptr<Memory> allocate(DeviceState& device, size_t bytes, MemoryKind kind, const QueueState* queue);
  /// Somebody else's memory, of `device` or, if that is null, the host's.
  static std::shared_ptr<Memory> borrow(DeviceState* device, std::byte* data, size_t bytes,
                                        std::shared_ptr<void> owner);
  /// Another library's memory that counts as `device`'s own: that library uses it only in the order of our queues.
  static std::shared_ptr<Memory> adopt(DeviceState& device, std::byte* data, size_t bytes, std::shared_ptr<void> owner);
  /// Makes the caller's host memory pinned or mapped while the result lives.
  static std::shared_ptr<Memory> pin(DeviceState& device, std::byte* data, size_t bytes, MemoryKind kind,
                                     std::shared_ptr<void> owner);
  /// The pinned, mapped or managed memory that holds these bytes of the host's, or null.
  static std::shared_ptr<Memory> holding(const std::byte* data, size_t bytes);

  Memory(Key /*key*/, DeviceState* device, Block block);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  std::byte* data() const { return block_.data; }
  size_t bytes() const { return block_.bytes; }
  /// Of pinned, mapped or managed memory from the pool: the bytes that were asked for. Else 0. On the CPU, nothing else
  /// lies in its pages.
  size_t host_bytes() const { return host_bytes_; }
  MemoryKind kind() const { return block_.kind; }
  /// The device whose kernels use it in place. Null for ordinary and pinned host memory.
  DeviceState* device() const { return block_.kind == MemoryKind::Pinned ? nullptr : device_; }
  /// Host memory that its owner uses without telling us.
  bool is_ordinary() const;
  /// What to add to a host address in mapped memory to get the device's.
  ptrdiff_t mapping_offset() const { return mapping_offset_; }
  const FileMap& file_map() const { return file_map_; }
  /// For whoever has just borrowed or pinned it.
  void set_file_map(const FileMap& map) { file_map_ = map; }

  /// Work of the block's last owner may still be running; `queue` must not overtake it.
  void order_after_last_owner(QueueState& queue) const {
    if (inherited_.queue && inherited_.queue.get() != &queue) follow_last_owner(queue);
  }
  void note_use(QueueState& queue, Ticket ticket);
  /// Without asking the devices, so some may in fact have ended.
  std::vector<Use> unfinished_uses();
  /// Prepares for use by the host or by another library.
  void share();
  /// The same for a library that may use it on streams of its own, even after it has let go of it.
  void lend();
  /// Whether only our own work can change it: the host and other libraries do not have its address.
  bool is_private() const { return (is_pooled_ || is_adopted_) && block_.kind == MemoryKind::Device && !is_exposed_; }
  /// Whether `allocate` made it.
  bool is_pooled() const { return is_pooled_; }
  /// Whether work has been queued on it.
  bool was_used() const { return was_used_.load(std::memory_order_relaxed); }

 private:
  void follow_last_owner(QueueState& queue) const;
  void forget_finished_uses();
  static void remember(const std::shared_ptr<Memory>& memory);

  DeviceState* device_;
  SpinLock uses_lock_;
  Block block_;
  Use inherited_;
  bool is_pooled_ = false, is_adopted_ = false;
  std::atomic<bool> is_lent_ = false, is_exposed_ = false, was_used_ = false;
  size_t host_bytes_ = 0;
  ptrdiff_t mapping_offset_ = 0;
  FileMap file_map_;
  std::shared_ptr<void> owner_;
  std::unique_ptr<TracedAllocation> traced_;
};

}  // namespace lanewise::runtime
