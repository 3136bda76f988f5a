#include "runtime/memory/pointers.h"

#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include "runtime/host.h"
#include "runtime/tool.h"
#include "support/text.h"

namespace lanewise::runtime {
namespace {

constexpr size_t kMostFreedBytes = size_t{256} << 20, kMostFreedAllocations = size_t{1} << 16;

struct Quarantine {
  struct Entry {
    std::shared_ptr<Memory> memory;
    size_t bytes;
    std::string words;
  };

  std::atomic<bool> is_used = false;
  std::mutex mutex;
  std::map<uint64_t, Entry> by_address;
  std::deque<uint64_t> oldest_first;
  size_t bytes = 0;
};

Quarantine& quarantine() {
  static auto& instance = *new Quarantine;
  return instance;
}

std::string at_line(const Origin* origin) {
  return origin != nullptr ? cat(" at ", origin->file, ':', origin->line) : "";
}

}  // namespace

std::string describe(const Reachable& allocation) {
  const std::string size = cat("the ", allocation.bytes, " bytes ");
  if (allocation.kind == Reachable::Kind::Variable) return cat(size, "of `", allocation.name, '`');
  if (allocation.kind == Reachable::Kind::Internal) return cat(size, "of ", allocation.name);
  const char* how = allocation.kind == Reachable::Kind::Registered ? "registered" : "allocated";
  return allocation.origin != nullptr ? cat(size, how, at_line(allocation.origin)) : cat(size, "that were ", how);
}

std::string explain_pointer(uint64_t address) {
  if (is_null(address)) return "is null";
  if (const std::optional<std::string> words = freed::holding(address)) return cat("points to ", *words);
  return active_tool() ? "points to the host's memory, or to none"
                       : "points to the host's memory, or to memory that was freed";
}

void freed::remember(const Reachable& allocation) {
  if (allocation.kind == Reachable::Kind::Registered) return;
  Quarantine::Entry entry = {allocation.memory, allocation.bytes,
                             cat(describe(allocation), ", and freed", at_line(host().origin()))};
  Quarantine& all = quarantine();
  const std::lock_guard lock(all.mutex);
  all.is_used = true;
  // A graph's allocation is freed again at each launch.
  if (!all.by_address.insert_or_assign(allocation.address(), std::move(entry)).second) return;
  all.oldest_first.push_back(allocation.address());
  all.bytes += allocation.bytes;
  while (all.oldest_first.size() > 1 &&
         (all.bytes > kMostFreedBytes || all.oldest_first.size() > kMostFreedAllocations)) {
    all.bytes -= all.by_address.extract(all.oldest_first.front()).mapped().bytes;
    all.oldest_first.pop_front();
  }
}

std::optional<std::string> freed::holding(uint64_t address) {
  Quarantine& all = quarantine();
  if (!all.is_used) return std::nullopt;
  const std::lock_guard lock(all.mutex);
  const auto after = all.by_address.upper_bound(address);
  if (after == all.by_address.begin()) return std::nullopt;
  const auto& [start, entry] = *std::prev(after);
  return address - start < entry.bytes ? std::optional(entry.words) : std::nullopt;
}

}  // namespace lanewise::runtime
