// Python's ways to name a device, a queue, a graph and a timer.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <vector>

#include "lanewise/error.h"
#include "lanewise/graph.h"
#include "lanewise/queue.h"
#include "lanewise/timer.h"

namespace lanewise::bindings {

/// A `Device`, a filter, or None for the default device.
Device device_of(nanobind::handle device);

/// `queue` itself, unless it is the per-thread stream: then the calling thread's.
Queue for_this_thread(const Queue& queue);

/// A `Queue`, or another library's stream that offers `__cuda_stream__`. Absent for None and 0, which stand for a
/// default. Throws `TypeError` for anything else.
std::optional<Queue> queue_of(nanobind::handle stream);

/// `with queue.capture() as graph:`
struct PythonGraph {
  std::optional<Queue> queue = {};  ///< Absent if C++ captured it.
  std::optional<Graph> graph = {};

  const Graph& captured() const {
    if (!graph) throw LaunchError("nothing has been captured\nhelp: write `with queue.capture() as graph:`");
    return *graph;
  }
};

/// `with timer(queue):`
struct PythonTimer {
  Timer timer;
  std::optional<Queue> next_queue;
};

/// An event, an iterable of them, or None.
std::vector<Event> events_of(nanobind::handle depends);

}  // namespace lanewise::bindings
