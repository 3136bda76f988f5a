// Work that is recorded once and run many times.
#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "lanewise/event.h"
#include "lanewise/queue.h"

namespace lanewise {

namespace runtime {
class GraphState;
}

/// A cheap handle to launches and copies. It keeps their arrays alive; numbers are as they were when captured.
class Graph {
 public:
  /// Records the work that `submit_work()` gives `queue`.
  static Graph capture(const Queue& queue, std::invocable auto&& submit_work) {
    Graph graph = begin_capture(queue);
    submit_work();
    graph.end_capture();
    return graph;
  }
  /// From now until `end_capture`, work for `queue` is recorded and not run. What would have to wait for that work
  /// throws `LaunchError`. If the last handle goes first, the queue drops what was recorded.
  static Graph begin_capture(const Queue& queue);
  void end_capture() const;
  /// Ends the capture, and makes `replay` an error.
  void abandon_capture() const;

  /// Submits all of the work to the queue that captured it, and returns at once.
  Event replay(const std::vector<Event>& depends = {}) const;

  /// The number of launches, copies and fills.
  size_t size() const;
  /// Whether the device takes it in one piece, as a CUDA graph, rather than as a list.
  bool is_native() const;

 private:
  explicit Graph(std::shared_ptr<runtime::GraphState> state) : state_(std::move(state)) {}

  std::shared_ptr<runtime::GraphState> state_;
};

}  // namespace lanewise
