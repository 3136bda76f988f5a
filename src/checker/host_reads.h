// Finds the host's reads of memory that work on a queue may still write.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "backends/cpu/page_guard.h"
#include "checker/findings.h"
#include "checker/host_writes.h"
#include "checker/queues.h"
#include "checker/written.h"

namespace lanewise::checker {

/// A page in which unfinished work has written all that there is may not be touched at all, so it gets a guard until
/// the host has waited. Guards are opened for our own use of the memory, and closed again by `resume`.
class HostReads {
 public:
  HostReads(Queues& queues, Findings& findings, HostWrites& host_writes)
      : queues_(queues), findings_(findings), host_writes_(host_writes) {}

  /// A debugger would stop at each touch.
  void disable() { is_enabled_ = false; }

  void begin_launch(const instrument::Launch& launch);
  /// Where the launch must note the bytes of this buffer that it writes, counted from the lowest. Usually null.
  Written* changes(ir::BufferId buffer);
  /// `begin` is the time of its work.
  void end_launch(const instrument::Launch& launch, Clock begin);

  /// Guards on either side stay open until `end_copies`.
  void begin_copy(const runtime::QueueState& queue, const Array& target, const Array* source);
  /// For a copy that the host does not wait for.
  void guard_target(const runtime::QueueState& queue, const Array& target, Clock begin);
  bool has_copies(const runtime::QueueState& queue) const;
  void end_copies(const runtime::QueueState& queue);

  void open(runtime::AddressRange range) const;
  /// Reports the touches so far. It must come before the work that they race with is forgotten.
  void report();
  /// Closes the guards whose work the host has not waited for, and drops the others.
  void resume();
  void clear();

 private:
  struct Watch {
    std::shared_ptr<runtime::Memory> memory;
    std::unique_ptr<cpu::PageGuard> guard;
    runtime::AddressRange written;
    const runtime::QueueState* queue;
    Clock begin;
    const runtime::QueueState* copier = nullptr;  ///< Whose copy may be using the pages.
  };

  bool can_guard(const runtime::Memory* memory, runtime::AddressRange written) const;
  /// Null if no page can be guarded.
  Watch* add(runtime::Memory& memory, runtime::AddressRange written, const runtime::QueueState& queue, Clock begin);

  Queues& queues_;
  Findings& findings_;
  HostWrites& host_writes_;
  bool is_enabled_ = true;
  std::map<ir::BufferId, Written> changes_;
  std::vector<Watch> watches_;
};

}  // namespace lanewise::checker
