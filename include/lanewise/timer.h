// Host and device time for stretches of work.
#pragma once

#include <concepts>
#include <cstdint>
#include <vector>

#include "lanewise/event.h"
#include "lanewise/queue.h"

namespace lanewise {

struct Lap {
  Event begin, end;

  double host_seconds() const { return static_cast<double>(end.submit_ns() - begin.submit_ns()) / 1e9; }
  /// Waits for the lap's work.
  double device_seconds() const { return static_cast<double>(end.nanoseconds_since(begin)) / 1e9; }
};

/// Neither starting nor stopping waits. Laps may nest.
class Timer {
 public:
  /// Makes a lap of the work that `submit_work()` gives `queue`. The lap ends even if that throws.
  Lap measure(const Queue& queue, std::invocable auto&& submit_work) {
    start(queue);
    try {
      submit_work();
    } catch (...) {
      stop();
      throw;
    }
    stop();
    return last();
  }

  void start(const Queue& queue);
  /// Ends the lap that was started last.
  void stop();

  const std::vector<Lap>& laps() const { return laps_; }
  /// Throws `Error` if no lap has ended.
  const Lap& last() const;

 private:
  struct Started {
    Queue queue;
    Event begin;
  };
  std::vector<Started> started_;
  std::vector<Lap> laps_;
};

}  // namespace lanewise
