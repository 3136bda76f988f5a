#pragma once

#include <sched.h>

#include <atomic>

namespace lanewise::runtime {

/// Tells the core that this is one turn of a busy wait.
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// For sections of a few instructions, where putting a thread to sleep would cost more than the wait.
class SpinLock {
 public:
  void lock() {
    while (held_.exchange(true, std::memory_order_acquire)) {
      for (int turns = 0; held_.load(std::memory_order_relaxed); ++turns) {
        if (turns < kTurnsBeforeYielding) {
          relax();
        } else {
          sched_yield();
        }
      }
    }
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  static constexpr int kTurnsBeforeYielding = 256;
  std::atomic<bool> held_ = false;
};

}  // namespace lanewise::runtime
