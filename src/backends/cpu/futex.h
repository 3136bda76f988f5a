// Sleeping on a word. Unlike the standard library's tools this takes a timeout, wakes many threads in one call, and has
// no state that a fork could leave locked.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdint>
#include <ctime>
#include <optional>

namespace lanewise::cpu {

/// Sleeps unless `word` has stopped being `expected`. May return early.
inline void sleep_on(std::atomic<uint32_t>& word, uint32_t expected, std::optional<int64_t> nanoseconds = {}) {
  const timespec timeout{nanoseconds.value_or(0) / 1'000'000'000, nanoseconds.value_or(0) % 1'000'000'000};
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, expected, nanoseconds ? &timeout : nullptr, nullptr, 0);
}

inline void wake(std::atomic<uint32_t>& word, int threads = INT_MAX) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, threads, nullptr, nullptr, 0);
}

}  // namespace lanewise::cpu
