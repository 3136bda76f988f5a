// Work in the middle of which a process must neither fork nor exit, such as compiling: it holds locks and uses static
// objects of other libraries. Both sides give up waiting after some seconds, so neither can deadlock the other.
#pragma once

#include <chrono>
#include <memory>

namespace lanewise::runtime {

/// Such work, on this thread, while it lives. It waits to begin while another thread holds such work back.
class CriticalWork {
 public:
  CriticalWork();
  CriticalWork(const CriticalWork&) = delete;
  CriticalWork& operator=(const CriticalWork&) = delete;
  ~CriticalWork();
};

/// Counts as such work while it lives, on whichever thread. The caller is in some.
std::shared_ptr<void> extend_critical_work();

/// The same for work that need not be done: null while such work is held back.
std::shared_ptr<void> try_critical_work();

/// Waits for the critical work of other threads to end, and holds more back until `allow_critical_work`.
void hold_back_critical_work(std::chrono::nanoseconds patience);
void allow_critical_work();

}  // namespace lanewise::runtime
