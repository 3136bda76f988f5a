#include "runtime/memory/reachable.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "runtime/device/device_state.h"
#include "runtime/host.h"
#include "runtime/spin_lock.h"
#include "support/allocations.h"

namespace lanewise::runtime {
namespace {

/// Keeps an entry's owner from being destroyed while somebody takes a share of it.
SpinLock owners_lock;

std::shared_ptr<Reachable> owner_found_by(auto find, uint64_t address) {
  std::unique_lock lock(owners_lock);
  const std::optional<allocations::Allocation> found = find(address);
  if (!found || found->owner == nullptr) return nullptr;
  std::shared_ptr<Reachable> owner = static_cast<Reachable*>(found->owner)->weak_from_this().lock();
  lock.unlock();
  return owner && !owner->is_freed ? std::move(owner) : nullptr;
}

}  // namespace

Reachable::Reachable(Key /*key*/, std::shared_ptr<Memory> memory, std::byte* data, size_t bytes, Kind kind,
                     std::string name)
    : memory(std::move(memory)), data(data), bytes(bytes), kind(kind), name(std::move(name)), origin(host().origin()) {}

Reachable::~Reachable() {
  const std::lock_guard lock(owners_lock);
  allocations::remove(address());
}

std::shared_ptr<Reachable> Reachable::enter(std::shared_ptr<Reachable> made) {
  allocations::add({made->address(), made->bytes, made.get()});
  return made;
}

std::shared_ptr<Reachable> Reachable::create(std::shared_ptr<Memory> memory, size_t bytes, Kind kind,
                                             std::string name) {
  std::byte* data = memory->data();
  return enter(std::make_shared<Reachable>(Key(), std::move(memory), data, bytes, kind, std::move(name)));
}

std::shared_ptr<Reachable> Reachable::holding_copy(DeviceState& device, std::string_view contents, size_t bytes,
                                                   Kind kind, std::string name, size_t alignment) {
  const size_t slack = alignment > kAlignment ? alignment : 0;
  std::shared_ptr<Memory> memory = Memory::allocate(device, bytes + slack, MemoryKind::Device, nullptr);
  std::byte* data = memory->data() + -reinterpret_cast<uintptr_t>(memory->data()) % alignment;
  std::memset(std::copy_n(reinterpret_cast<const std::byte*>(contents.data()), contents.size(), data), 0,
              bytes - contents.size());
  memory->note_use(device.default_queue(), 0);
  return enter(std::make_shared<Reachable>(Key(), std::move(memory), data, bytes, kind, std::move(name)));
}

std::shared_ptr<Reachable> Reachable::holding(uint64_t address) {
  return owner_found_by(allocations::holding, address);
}

std::shared_ptr<Reachable> Reachable::near(uint64_t address) {
  if (address == 0) return nullptr;
  if (std::shared_ptr<Reachable> found = holding(address)) return found;
  std::shared_ptr<Reachable> found = owner_found_by(allocations::nearest, address);
  if (!found) return nullptr;
  const uint64_t begin = found->address(), end = begin + found->bytes;
  return (address < begin ? begin - address : address - end) <= std::max(found->bytes, kAlignment) ? found : nullptr;
}

std::vector<std::shared_ptr<Reachable>> Reachable::all() {
  std::vector<std::shared_ptr<Reachable>> found;
  for (const allocations::Allocation& entry : allocations::all()) {
    if (std::shared_ptr<Reachable> owner = holding(entry.address)) found.push_back(std::move(owner));
  }
  return found;
}

}  // namespace lanewise::runtime
