// Keeps freed memory for the next allocation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/backend.h"

namespace lanewise::runtime {

class DeviceState;
class QueueState;

/// The number of a submission within its queue, from 1.
using Ticket = uint64_t;

/// The last work on one queue that touches some memory.
struct Use {
  std::shared_ptr<QueueState> queue;
  Ticket ticket = 0;
};

struct Block {
  std::byte* data = nullptr;
  size_t bytes = 0;
  MemoryKind kind = MemoryKind::Device;
  std::vector<Use> uses = {};  ///< That may not have ended.
  /// Another library has had it, and may have work on it in streams that we do not know. It is used again only once
  /// the whole device has been waited for.
  bool is_lent = false;
};

class Pool {
 public:
  explicit Pool(DeviceState& device) : device_(device) {}

  /// A block of at least `bytes` whose unfinished uses, if any, are on `queue`, which may be null. Throws `DeviceError`
  /// if memory has run out.
  Block take(size_t bytes, MemoryKind kind, const QueueState* queue);
  void give(Block block) noexcept;
  /// Releases the blocks that no work uses, the oldest first, until at most `keep` bytes are left.
  void trim(size_t keep = 0);
  /// Waits for the work of all libraries on the device, which frees the blocks that were lent.
  void synchronize();

 private:
  using Blocks = std::list<Block>;

  std::optional<Block> reuse(size_t bytes, MemoryKind kind, const QueueState* queue);
  bool has_many_lent();
  void make_reusable(Blocks::iterator block);
  Block remove(Blocks::iterator block);

  DeviceState& device_;
  std::mutex mutex_;
  Blocks blocks_;  ///< The oldest first.
  std::map<std::pair<MemoryKind, size_t>, std::vector<Blocks::iterator>> by_size_;
  /// Those of `blocks_` that are lent, and so not in `by_size_`, with how many had been given before them.
  std::deque<std::pair<Blocks::iterator, uint64_t>> lent_;
  uint64_t ever_lent_ = 0;
  size_t bytes_ = 0;
};

}  // namespace lanewise::runtime
