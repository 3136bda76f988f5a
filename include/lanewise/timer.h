// Host and device time for stretches of work.
#pragma once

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
