#include "runtime/memory/memory.h"

#include <map>
#include <mutex>
#include <unordered_map>

#include "lanewise/error.h"
#include "runtime/device/device_state.h"
#include "runtime/queue/queue_state.h"

namespace lanewise::runtime {
namespace {

/// Pinned, mapped and managed memory by its address, since NumPy arrays in it look like any other.
struct SpecialMemory {
  struct Entry {
    size_t bytes;
    std::weak_ptr<Memory> memory;
  };
  std::mutex mutex;
  std::map<const std::byte*, Entry> entries;
};

SpecialMemory& special_memory() {
  static auto& instance = *new SpecialMemory;
  return instance;
}

void merge_repeated(std::vector<Use>& uses) {
  std::unordered_map<const QueueState*, Ticket> latest;
  for (const Use& use : uses) latest[use.queue.get()] = std::max(latest[use.queue.get()], use.ticket);
  std::erase_if(uses, [&](const Use& use) { return use.ticket < latest[use.queue.get()]; });
}

}  // namespace

std::shared_ptr<Memory> Memory::allocate(DeviceState& device, size_t bytes, MemoryKind kind, const QueueState* queue) {
  auto memory = std::make_shared<Memory>(Key(), &device, device.pool().take(bytes, kind, queue));
  memory->is_pooled_ = true;
  if (!memory->block_.uses.empty()) memory->inherited_ = memory->block_.uses.front();
  if (kind != MemoryKind::Device) {
    memory->host_bytes_ = bytes;
    remember(memory);
  }
  if (trace::is_on()) memory->traced_ = std::make_unique<TracedAllocation>(device, kind, memory->data(), bytes);
  return memory;
}

std::shared_ptr<Memory> Memory::borrow(DeviceState* device, std::byte* data, size_t bytes,
                                       std::shared_ptr<void> owner) {
  auto memory = std::make_shared<Memory>(Key(), device, Block{data, bytes});
  memory->owner_ = std::move(owner);
  return memory;
}

std::shared_ptr<Memory> Memory::adopt(DeviceState& device, std::byte* data, size_t bytes, std::shared_ptr<void> owner) {
  auto memory = borrow(&device, data, bytes, std::move(owner));
  memory->is_adopted_ = true;
  return memory;
}

std::shared_ptr<Memory> Memory::pin(DeviceState& device, std::byte* data, size_t bytes, MemoryKind kind,
                                    std::shared_ptr<void> owner) {
  if (holding(data, 1)) throw DeviceError("this memory is already pinned");
  Driver& driver = device.driver();
  const std::byte* mapped = driver.pin(data, bytes, kind);
  auto memory = std::make_shared<Memory>(Key(), &device, Block{data, bytes, kind});
  memory->mapping_offset_ = kind == MemoryKind::Mapped ? mapped - data : 0;
  memory->owner_ = std::shared_ptr<std::byte>(
      data, [&driver, owner = std::move(owner)](std::byte* pinned) { driver.unpin(pinned); });
  remember(memory);
  return memory;
}

void Memory::remember(const std::shared_ptr<Memory>& memory) {
  SpecialMemory& special = special_memory();
  const std::lock_guard lock(special.mutex);
  special.entries[memory->data()] = {memory->block_.bytes, memory};
}

std::shared_ptr<Memory> Memory::holding(const std::byte* data, size_t bytes) {
  SpecialMemory& special = special_memory();
  const std::lock_guard lock(special.mutex);
  const auto after = special.entries.upper_bound(data);
  if (after == special.entries.begin()) return nullptr;
  const auto& [start, entry] = *std::prev(after);
  return data + bytes <= start + entry.bytes ? entry.memory.lock() : nullptr;
}

Memory::Memory(Key /*key*/, DeviceState* device, Block block) : device_(device), block_(std::move(block)) {}

Memory::~Memory() {
  traced_.reset();  // Before the pool can hand the address out again.
  if (block_.kind != MemoryKind::Device) {
    SpecialMemory& special = special_memory();
    const std::lock_guard lock(special.mutex);
    special.entries.erase(block_.data);
  }
  block_.is_lent = is_lent_;
  forget_finished_uses();
  if (is_pooled_) {
    device_->pool().give(std::move(block_));
  } else if (owner_) {
    for (const Use& use : block_.uses) use.queue->retain(use.ticket, owner_, block_.bytes);
  }
}

bool Memory::is_ordinary() const {
  return !is_pooled_ && !is_adopted_ && block_.kind == MemoryKind::Device &&
         (device_ == nullptr || device_->traits().shares_host_memory);
}

void Memory::follow_last_owner(QueueState& queue) const {
  if (!inherited_.queue->is_done(inherited_.ticket)) queue.follow(*inherited_.queue);
}

void Memory::note_use(QueueState& queue, Ticket ticket) {
  was_used_.store(true, std::memory_order_relaxed);
  const std::lock_guard lock(uses_lock_);
  // Among many queues one may be listed again, until the list is full and is tidied.
  constexpr size_t kFewUses = 16;
  std::vector<Use>& uses = block_.uses;
  for (Use& use : std::span(uses).last(std::min(uses.size(), kFewUses))) {
    if (use.queue.get() != &queue) continue;
    use.ticket = std::max(use.ticket, ticket);
    return;
  }
  if (uses.size() < kFewUses) {
    forget_finished_uses();
  } else if (uses.size() == uses.capacity()) {
    forget_finished_uses();
    merge_repeated(uses);
    uses.reserve(2 * uses.size());
  }
  uses.push_back({queue.shared_from_this(), ticket});
}

std::vector<Use> Memory::unfinished_uses() {
  const std::lock_guard lock(uses_lock_);
  forget_finished_uses();
  return block_.uses;
}

void Memory::forget_finished_uses() {
  std::erase_if(block_.uses, [](const Use& use) { return use.queue->is_known_done(use.ticket); });
}

void Memory::share() {
  is_exposed_ = true;
  if (inherited_.queue && !inherited_.queue->is_done(inherited_.ticket)) inherited_.queue->finish();
  if (block_.kind == MemoryKind::Device && is_pooled_ && !device_->traits().shares_host_memory) is_lent_ = true;
}

void Memory::lend() {
  share();
  if (is_pooled_ && !device_->traits().shares_host_memory) is_lent_ = true;
}

}  // namespace lanewise::runtime
