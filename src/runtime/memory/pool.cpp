#include "runtime/memory/pool.h"

#include <algorithm>
#include <bit>

#include "lanewise/error.h"
#include "runtime/device/device_state.h"
#include "runtime/host.h"
#include "runtime/queue/queue_state.h"
#include "support/sizes.h"
#include "support/text.h"

namespace lanewise::runtime {
namespace {

/// The pool keeps at most this fraction of the device's memory, which other libraries need too.
constexpr size_t kShareOfMemory = 8;
constexpr size_t kMaxCachedBytes = size_t{4} << 30;
constexpr size_t kMaxBlocks = size_t{1} << 14;
/// With this many blocks waiting for it, an allocation waits for the device rather than ask for more.
constexpr size_t kMaxLentBlocks = 64;

/// Eight classes between powers of two, so that at most an eighth is wasted, and at most 32 MiB.
size_t size_class(size_t bytes) {
  const size_t step = std::clamp(std::bit_floor(bytes) / 8, kAlignment, size_t{32} << 20);
  return rounded_up(std::max<size_t>(bytes, 1), step);
}

bool is_free_for(Block& block, const QueueState* queue) {
  std::erase_if(block.uses, [&](const Use& use) {
    return use.queue.get() == queue ? use.queue->is_known_done(use.ticket) : use.queue->is_done(use.ticket);
  });
  return block.uses.empty() || (block.uses.size() == 1 && block.uses.front().queue.get() == queue);
}

std::string in_mebibytes(int64_t bytes) { return cat((bytes >> 20) + ((bytes & 0xFFFFF) != 0 ? 1 : 0), " MiB"); }

}  // namespace

Block Pool::take(size_t bytes, MemoryKind kind, const QueueState* queue) {
  const size_t rounded = size_class(bytes);
  if (std::optional<Block> block = reuse(rounded, kind, queue)) return std::move(*block);

  if (has_many_lent()) {
    synchronize();
    if (std::optional<Block> block = reuse(rounded, kind, queue)) return std::move(*block);
  }

  Driver& driver = device_.driver();
  std::byte* data = driver.allocate(rounded, kind);
  if (data == nullptr) {
    device_.finish();
    trim();
    data = driver.allocate(rounded, kind);
  }
  if (data == nullptr) {
    const MemoryInfo memory = driver.memory();
    throw DeviceError(cat("out of memory on ", Device(device_).filter(), ": ",
                          in_mebibytes(static_cast<int64_t>(bytes)),
                          kind == MemoryKind::Device ? "" : " of host memory", " were asked for, and the device has ",
                          in_mebibytes(memory.free), " of ", in_mebibytes(memory.total),
                          " free\nhelp: delete arrays that are no longer needed, or work on the data in pieces"));
  }
  return {data, rounded, kind};
}

std::optional<Block> Pool::reuse(size_t bytes, MemoryKind kind, const QueueState* queue) {
  const std::lock_guard lock(mutex_);
  const auto found = by_size_.find({kind, bytes});
  if (found == by_size_.end()) return std::nullopt;
  // The newest block is the likeliest to be in a cache, and the oldest to be out of use.
  for (const Blocks::iterator block : {found->second.back(), found->second.front()}) {
    if (is_free_for(*block, queue)) return remove(block);
  }
  return std::nullopt;
}

bool Pool::has_many_lent() {
  const std::lock_guard lock(mutex_);
  return lent_.size() >= kMaxLentBlocks;
}

void Pool::synchronize() {
  std::unique_lock lock(mutex_);
  const uint64_t lent_before = ever_lent_;
  lock.unlock();
  try {
    const Blocking blocking;
    device_.driver().synchronize();
  } catch (const DeviceError&) {
    device_.note_failure();
    throw;
  }
  lock.lock();
  for (; !lent_.empty() && lent_.front().second < lent_before; lent_.pop_front()) make_reusable(lent_.front().first);
}

void Pool::make_reusable(Blocks::iterator block) {
  block->is_lent = false;
  by_size_[{block->kind, block->bytes}].push_back(block);
}

Block Pool::remove(Blocks::iterator block) {
  if (block->is_lent) {
    std::erase_if(lent_, [&](const auto& entry) { return entry.first == block; });
  } else {
    const auto found = by_size_.find({block->kind, block->bytes});
    auto& peers = found->second;
    peers.erase(peers.back() == block ? peers.end() - 1 : std::find(peers.begin(), peers.end(), block));
    if (peers.empty()) by_size_.erase(found);
  }
  bytes_ -= block->bytes;
  Block removed = std::move(*block);
  blocks_.erase(block);
  return removed;
}

void Pool::give(Block block) noexcept {
  const auto memory_bytes = static_cast<size_t>(device_.driver().info().memory_bytes);
  const size_t limit = std::min(memory_bytes / kShareOfMemory, kMaxCachedBytes);
  std::unique_lock lock(mutex_);
  bytes_ += block.bytes;
  const auto kept = blocks_.insert(blocks_.end(), std::move(block));
  if (kept->is_lent) {
    lent_.emplace_back(kept, ever_lent_++);
  } else {
    make_reusable(kept);
  }
  const size_t keep = blocks_.size() > kMaxBlocks ? bytes_ / 2 : limit;
  if (bytes_ <= keep) return;
  lock.unlock();
  try {
    trim(keep);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a lost device says so at the next wait
  }
}

void Pool::trim(size_t keep) {
  const std::lock_guard lock(mutex_);
  for (auto next = blocks_.begin(); next != blocks_.end() && bytes_ > keep;) {
    const auto candidate = next++;
    if (!is_free_for(*candidate, nullptr)) continue;
    const Block block = remove(candidate);
    device_.driver().release(block.data, block.bytes, block.kind);
  }
}

}  // namespace lanewise::runtime
