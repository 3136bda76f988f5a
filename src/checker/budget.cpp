#include "checker/budget.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "analysis/cost.h"
#include "backends/cpu/host_memory.h"
#include "checker/shadow.h"
#include "lanewise/error.h"
#include "runtime/backend.h"
#include "support/settings.h"
#include "support/text.h"

namespace lanewise::checker {
namespace {

constexpr double kMebibyte = 1 << 20;
/// Less than this is not worth asking the system about.
constexpr double kSurelyFits = 16 * kMebibyte;
constexpr int64_t kLifeOfAnswerNs = 250'000'000;

double shadow_bytes(const instrument::Launch& launch) {
  double bytes = 0;
  for (const instrument::Memory& memory : launch.buffers) {
    if (memory.space != Space::Global || memory.is_all_memory()) continue;
    const double cells = std::min(static_cast<double>(memory.bounds.end - memory.bounds.begin) / memory.grain,
                                  static_cast<double>(memory.elements) * Shadow::kPageCells);
    bytes += cells * sizeof(Stamp) * ((memory.is_read ? 1 : 0) + (memory.is_written ? 1 : 0));
  }
  return bytes;
}

/// The number that a file of the system starts with.
std::optional<double> number_in(const char* path) {
  double number = 0;
  return std::ifstream(path) >> number ? std::optional(number) : std::nullopt;
}

/// Asking the system takes as long as screening a launch, so a recent answer stands if it left room to spare.
double free_bytes(double needed) {
  thread_local double answer = 0;
  thread_local int64_t asked_at_ns = 0;
  if (const int64_t now = runtime::now_ns(); needed > answer / 4 || now - asked_at_ns > kLifeOfAnswerNs) {
    answer = static_cast<double>(cpu::host_memory().free);
    asked_at_ns = now;
  }
  return answer;
}

double available_bytes(double needed) {
  double bytes = free_bytes(needed);
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    const double used = number_in("/proc/self/statm").value_or(0) * static_cast<double>(sysconf(_SC_PAGESIZE));
    bytes = std::min(bytes, static_cast<double>(limit.rlim_cur) - used);
  }
  return std::max(bytes, 0.0);
}

}  // namespace

void require_room_for_shadow(const instrument::Launch& launch) {
  const std::optional<double> allowed = settings::check_bytes();
  double needed = shadow_bytes(launch);
  if (needed <= allowed.value_or(kSurelyFits)) return;
  // A few threads without a long loop cannot touch much of a large array.
  const double accesses = analysis::max_operations(launch.kernel->module) * static_cast<double>(launch.grid.count()) *
                          static_cast<double>(launch.block.count());
  needed = std::min(needed, accesses * sizeof(Stamp));
  const double room = allowed ? *allowed : available_bytes(needed);
  if (needed <= room) return;
  throw LaunchError(
      cat("checking kernel ", launch.kernel->module.kernel().name, " may need ",
          static_cast<int64_t>(std::ceil(needed / kMebibyte)), " MiB of shadow memory, but ",
          allowed ? "LANEWISE_CHECK_MEMORY allows " : "there is room for ", static_cast<int64_t>(room / kMebibyte),
          " MiB\nhelp: check a smaller input, or set LANEWISE_CHECK_MEMORY to the MiB that it may use if the "
          "kernel touches only a part of its arrays"));
}

}  // namespace lanewise::checker
