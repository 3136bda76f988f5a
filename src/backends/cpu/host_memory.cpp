#include "backends/cpu/host_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <string>

#include "runtime/backend.h"

namespace lanewise::cpu {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

/// Large arrays start at staggered offsets in their first huge page. Otherwise the same index in each would fall into
/// the same cache set, and loads would falsely depend on stores 4 KiB apart.
constexpr size_t kStagger = 4096 + 3 * runtime::kAlignment;
constexpr size_t kStaggerSteps = 16;

constexpr size_t round_up(size_t bytes, size_t step) { return (bytes + step - 1) / step * step; }

size_t mapped_bytes(size_t bytes) { return round_up(bytes + kStagger * kStaggerSteps, kHugePage); }

}  // namespace

std::byte* allocate_host(size_t bytes) {
  if (bytes < kHugePage) {
    return static_cast<std::byte*>(std::aligned_alloc(runtime::kAlignment, round_up(bytes, runtime::kAlignment)));
  }
  const size_t kept = mapped_bytes(bytes);
  void* mapping = mmap(nullptr, kept + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const size_t lead = -reinterpret_cast<uintptr_t>(mapping) % kHugePage;
  std::byte* start = static_cast<std::byte*>(mapping) + lead;
  if (lead > 0) munmap(mapping, lead);
  munmap(start + kept, kHugePage - lead);
  madvise(start, kept, MADV_HUGEPAGE);

  static std::atomic<size_t> count = 0;
  return start + count++ % kStaggerSteps * kStagger;
}

void release_host(std::byte* memory, size_t bytes) noexcept {
  if (bytes < kHugePage) return std::free(memory);
  munmap(memory - reinterpret_cast<uintptr_t>(memory) % kHugePage, mapped_bytes(bytes));
}

MemoryInfo host_memory() {
  const int64_t page = sysconf(_SC_PAGESIZE);
  MemoryInfo memory{sysconf(_SC_AVPHYS_PAGES) * page, sysconf(_SC_PHYS_PAGES) * page};
  // This also counts what the system would take back from its file cache.
  std::ifstream table("/proc/meminfo");
  std::string name;
  for (int64_t kibibytes = 0; table >> name >> kibibytes; table.ignore(std::numeric_limits<int>::max(), '\n')) {
    if (name == "MemAvailable:") return {kibibytes << 10, memory.total};
  }
  return memory;
}

}  // namespace lanewise::cpu
