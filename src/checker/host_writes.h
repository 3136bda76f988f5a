// Finds the host's writes to memory that work on a queue may still use.
#pragma once

#include <functional>

#include "checker/findings.h"
#include "checker/queues.h"

namespace lanewise::checker {

/// The host's own accesses cannot be heard. So each footprint in its memory keeps the bytes that the work left there,
/// and they are compared before the host learns that the work has ended. The shadow tells which of them the work used.
class HostWrites {
 public:
  /// `open` is called before a range of memory is read.
  HostWrites(Queues& queues, Findings& findings, std::function<void(runtime::AddressRange)> open)
      : queues_(queues), findings_(findings), open_(std::move(open)) {}

  /// Before work on `queue` that uses `range`: reports the host's changes so far.
  void check_before(const runtime::QueueState& queue, runtime::AddressRange range, bool writes);
  /// Before some of the queue's work is known to have ended.
  void check(Queues::History& history);
  /// After work on `queue` has used `range`. If it `writes`, it has done so by now.
  void remember(const runtime::QueueState& queue, runtime::AddressRange range, bool writes);
  /// For work that writes to `range` at a time that is not known.
  void forget(runtime::AddressRange range);
  /// The same if the range is not known either.
  void give_up() { has_given_up_ = true; }

  /// Whether the host can write to it.
  static bool is_watched(const runtime::Memory* memory);

 private:
  void check(const Queues::Place& place);

  Queues& queues_;
  Findings& findings_;
  std::function<void(runtime::AddressRange)> open_;
  bool has_given_up_ = false;
};

}  // namespace lanewise::checker
