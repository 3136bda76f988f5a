#include "cudart/memory/host_ranges.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <fstream>
#include <limits>
#include <string>

namespace lanewise::cudart {
namespace {

/// MADV_POPULATE_READ and MADV_POPULATE_WRITE, which do to each page what an access would, and fail where that would
/// crash. Older headers lack their names.
constexpr int kPopulateForReading = 22, kPopulateForWriting = 23;

int advise(uintptr_t first, uintptr_t end, int advice) {
  static const auto page = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  first -= first % page;
  return madvise(reinterpret_cast<void*>(first), end - first, advice);
}

/// For Linux before 5.14. It is slow, so the thread remembers the last mapping that it was told of.
bool is_mapped_for(uintptr_t first, uintptr_t end, bool writes) {
  thread_local uintptr_t writable_begin = 0, writable_end = 0;
  if (first >= writable_begin && end <= writable_end) return advise(first, end, MADV_NORMAL) == 0;
  std::ifstream table("/proc/self/maps");
  if (!table) return advise(first, end, MADV_NORMAL) == 0;
  uintptr_t from = 0, to = 0;
  char dash = 0;
  for (std::string rights; table >> std::hex >> from >> dash >> to >> rights;
       table.ignore(std::numeric_limits<int>::max(), '\n')) {
    if (to <= first) continue;
    if (from > first || rights.find(writes ? 'w' : 'r') == std::string::npos) return false;
    if (rights.starts_with("rw")) writable_begin = from, writable_end = to;
    if ((first = to) >= end) return true;
  }
  return false;
}

bool host_can_use(const void* pointer, size_t bytes, bool writes) {
  const auto first = reinterpret_cast<uintptr_t>(pointer);
  if (first + bytes < first) return false;
  static const bool can_populate = [] {
    const auto own = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    return advise(own, own + 1, kPopulateForReading) == 0;
  }();
  if (!can_populate) return is_mapped_for(first, first + bytes, writes);
  return advise(first, first + bytes, writes ? kPopulateForWriting : kPopulateForReading) == 0;
}

}  // namespace

bool host_can_read(const void* first, size_t bytes) { return host_can_use(first, bytes, false); }
bool host_can_write(const void* first, size_t bytes) { return host_can_use(first, bytes, true); }

}  // namespace lanewise::cudart
