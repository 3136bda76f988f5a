#include "support/allocations.h"

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <shared_mutex>

namespace lanewise::allocations {
namespace {

struct Table {
  std::shared_mutex mutex;
  std::map<uint64_t, Allocation> by_address;
  std::atomic<uint64_t> removals = 0;
};

/// Never destroyed: programs free memory in their own static destructors.
Table& table() {
  static auto* const instance = new Table;
  return *instance;
}

bool holds(const Allocation& allocation, uint64_t address) { return address - allocation.address < allocation.bytes; }

}  // namespace

void add(Allocation allocation) {
  const std::unique_lock lock(table().mutex);
  table().by_address[allocation.address] = allocation;
}

void remove(uint64_t address) {
  const std::unique_lock lock(table().mutex);
  table().by_address.erase(address);
  ++table().removals;
}

std::optional<Allocation> holding(uint64_t address) {
  thread_local struct {
    std::array<Allocation, 8> found;
    size_t next = 0;
    uint64_t removals = 0;
  } recent;
  if (const uint64_t removals = table().removals.load(std::memory_order_acquire); removals != recent.removals)
    recent = {.removals = removals};
  for (const Allocation& allocation : recent.found) {
    if (holds(allocation, address)) return allocation;
  }
  const std::optional<Allocation> found = nearest(address);
  if (!found || !holds(*found, address)) return std::nullopt;
  return recent.found[recent.next++ % recent.found.size()] = *found;
}

std::optional<Allocation> nearest(uint64_t address) {
  const std::shared_lock lock(table().mutex);
  const std::map<uint64_t, Allocation>& all = table().by_address;
  if (all.empty()) return std::nullopt;
  const auto above = all.upper_bound(address);
  if (above == all.begin()) return above->second;
  const Allocation& below = std::prev(above)->second;
  const bool is_below =
      above == all.end() || holds(below, address) || address - (below.address + below.bytes) <= above->first - address;
  return is_below ? below : above->second;
}

std::vector<Allocation> all() {
  std::vector<Allocation> listed;
  const std::shared_lock lock(table().mutex);
  for (const auto& [address, allocation] : table().by_address) listed.push_back(allocation);
  return listed;
}

}  // namespace lanewise::allocations
