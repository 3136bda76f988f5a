// Streams and events.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "cudart/work.h"
#include "lanewise/event.h"
#include "runtime/spin_lock.h"

namespace lanewise::cudart {

struct Capture;

/// A place in a capture: the nodes that come just before it. Under `graph_mutex`.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  std::vector<cudaGraphNode_t> nodes;
};

struct Stream {
  std::shared_ptr<runtime::QueueState> queue;
  unsigned flags = cudaStreamDefault;
  int priority = 0;
  cudaAccessPolicyWindow window = {};

  std::atomic<bool> is_captured = false;
  CapturePoint point = {};

  bool is_legacy() const { return queue->kind() == runtime::StreamKind::Default; }
};

struct Event {
  unsigned flags;
  runtime::SpinLock lock = {};
  std::optional<lanewise::Event> last = {};  ///< Under the lock.

  /// Whether it was last recorded in a capture.
  std::atomic<bool> is_captured = false;
  CapturePoint point = {};
};

/// For giving it work or waiting for it. The legacy stream fails if that would involve a captured one.
std::shared_ptr<Stream> stream_at(cudaStream_t handle);
/// For anything else.
std::shared_ptr<Stream> find_stream(cudaStream_t handle);
std::shared_ptr<Event> event_at(cudaEvent_t handle);

void reset_streams();
void reset_events();

}  // namespace lanewise::cudart
