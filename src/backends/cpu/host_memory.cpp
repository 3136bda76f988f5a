#include "backends/cpu/host_memory.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "backends/cpu/control_groups.h"
#include "lanewise/error.h"
#include "runtime/backend.h"
#include "support/sizes.h"
#include "support/text.h"

namespace lanewise::cpu {
namespace {

/// Large arrays start at staggered offsets in their first huge page. Otherwise the same index in each would fall into
/// the same cache set, and loads would falsely depend on stores 4 KiB apart.
constexpr size_t kStagger = 4096 + 3 * runtime::kAlignment;
constexpr size_t kStaggerSteps = 16;

size_t mapped_bytes(size_t bytes) { return rounded_up(bytes + kStagger * kStaggerSteps, kHugePage); }

void* map(size_t bytes) { return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

/// From a file with a name and a number on each line.
std::optional<int64_t> number_in(const std::string& path, std::string_view wanted) {
  std::ifstream table(path);
  std::string name;
  for (int64_t number = 0; table >> name >> number; table.ignore(std::numeric_limits<int>::max(), '\n')) {
    if (name == wanted) return number;
  }
  return std::nullopt;
}

/// Where each version of control groups keeps a limit, and the use that the system cannot take back.
struct GroupFiles {
  std::string_view limit, used;
};
constexpr GroupFiles kGroupFiles[] = {{"/memory.max", "anon"}, {"/memory.limit_in_bytes", "total_rss"}};

void limit_to_group(MemoryInfo& memory, const std::string& folder, const GroupFiles& files) {
  // Even a group with a higher limit than another may have less of it left.
  if (int64_t limit = 0; std::ifstream(cat(folder, files.limit)) >> limit) {
    const int64_t used = number_in(folder + "/memory.stat", files.used).value_or(0);
    memory = {std::clamp<int64_t>(limit - used, 0, memory.free), std::min(limit, memory.total)};
  }
}

/// Of large arrays, whose pages the system counts only once they are written.
std::atomic<size_t> promised_bytes = 0;

/// Asking takes some tens of microseconds, so it is done only once for this much.
constexpr size_t kBytesBetweenChecks = size_t{64} << 20;

bool has_room_for(size_t bytes) {
  const size_t before = promised_bytes;
  if (before / kBytesBetweenChecks == (before + bytes) / kBytesBetweenChecks) return true;
  const MemoryInfo memory = host_memory();
  struct sysinfo system = {};
  sysinfo(&system);
  return bytes <= memory.free + system.freeswap * system.mem_unit &&
         before + bytes <= memory.total + system.totalswap * system.mem_unit;
}

}  // namespace

std::byte* allocate_host(size_t bytes, size_t alignment) {
  if (bytes < kHugePage) {
    return static_cast<std::byte*>(std::aligned_alloc(alignment, rounded_up(bytes, alignment)));
  }
  const size_t kept = mapped_bytes(bytes);
  void* mapping = has_room_for(bytes) ? map(kept + kHugePage) : MAP_FAILED;
  if (mapping == MAP_FAILED) return nullptr;
  promised_bytes += bytes;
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
  promised_bytes -= bytes;
  munmap(memory - reinterpret_cast<uintptr_t>(memory) % kHugePage, mapped_bytes(bytes));
}

MemoryInfo host_memory(const std::string& root) {
  // This also counts what the system would take back from its file cache.
  const std::optional<int64_t> available = number_in(root + "/proc/meminfo", "MemAvailable:");
  const int64_t page = sysconf(_SC_PAGESIZE);
  MemoryInfo memory{available ? *available << 10 : sysconf(_SC_AVPHYS_PAGES) * page, sysconf(_SC_PHYS_PAGES) * page};
  for (const std::string& folder : control_groups("memory", root)) {
    for (const GroupFiles& files : kGroupFiles) limit_to_group(memory, folder, files);
  }
  return memory;
}

MemoryInfo unpromised_memory() {
  const MemoryInfo memory = host_memory();
  return {std::clamp<int64_t>(memory.total - static_cast<int64_t>(promised_bytes), 0, memory.free), memory.total};
}

void check_room_for_llvm() {
  constexpr size_t kRoom = size_t{32} << 20;
  void* const room = map(kRoom);
  if (room == MAP_FAILED) {
    throw DeviceError(
        "out of host memory: too little is left to compile a kernel\n"
        "help: delete arrays that are no longer needed and call lanewise.Device('cpu').trim(), or raise `ulimit -v`");
  }
  munmap(room, kRoom);
}

}  // namespace lanewise::cpu
