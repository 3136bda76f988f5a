// Exceptions on their way from kernels to the host. A kernel writes one into host memory, and waits look there, so a
// launch that may raise costs no more than one that cannot.
#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "codegen/c/printer.h"
#include "runtime/backend.h"

namespace lanewise::cuda {

class FaultSlot;

/// All slots of one context.
class Faults {
 public:
  /// Tells the listeners what has been raised so far. Call it when a wait has ended.
  void deliver();

 private:
  friend class FaultSlot;

  std::mutex mutex_;
  std::vector<FaultSlot*> slots_;
  std::atomic<bool> has_slots_ = false;
  std::vector<c::FaultRecord*> spare_;  ///< Their memory lasts as long as the context.
};

/// Serves all launches that a report would describe alike. It must outlive them.
class FaultSlot {
 public:
  /// Needs the context's relaxed scope.
  FaultSlot(Faults& faults, runtime::Listener& listener, runtime::Fault launch);
  FaultSlot(const FaultSlot&) = delete;
  FaultSlot& operator=(const FaultSlot&) = delete;
  /// Delivers what is left, and calls no driver.
  ~FaultSlot();

  bool serves(const runtime::Fault& launch) const;
  const c::FaultRecord* record() const { return record_; }

 private:
  friend class Faults;

  void deliver();

  Faults& faults_;
  runtime::Listener& listener_;
  const runtime::Fault launch_;
  c::FaultRecord* record_;
};

}  // namespace lanewise::cuda
