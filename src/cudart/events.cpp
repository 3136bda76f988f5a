#include <mutex>

#include "cudart/graphs/capture.h"
#include "cudart/handles.h"
#include "cudart/streams.h"

namespace lanewise::cudart {
namespace {

auto& event_handles() {
  static auto& handles = Handles<cudaEvent_t, Event>::create("event");
  return handles;
}

/// Absent if it was never recorded.
std::optional<lanewise::Event> last_record(Event& event) {
  if (event.is_captured) fail(cudaErrorCapturedEvent, "the event was last recorded in a capture");
  const std::lock_guard lock(event.lock);
  return event.last;
}

/// Throws the errors of work that has ended.
bool has_happened(const std::optional<lanewise::Event>& record) {
  if (!record) return true;
  if (!record->done()) return false;
  record->wait();
  return true;
}

}  // namespace

std::shared_ptr<Event> event_at(cudaEvent_t handle) { return event_handles()[handle]; }

void reset_events() { event_handles().clear(); }

void run(const RecordWork& work, runtime::QueueState& queue) {
  std::optional<lanewise::Event> record = queue.conclude(queue.commence({}));
  const std::lock_guard lock(work.event->lock);
  work.event->last.swap(record);
  work.event->is_captured = false;
}

void run(const WaitWork& work, runtime::QueueState& queue) {
  const std::optional<lanewise::Event> record = last_record(*work.event);
  if (record) queue.commence({&*record, 1});
}

extern "C" {

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return api([&] {
    require(flags <= (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess), "the flags ", flags,
            " mean nothing");
    given(event) = event_handles().add(std::make_shared<Event>(flags));
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api([&] { event_handles().take(event); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t handle, unsigned flags) {
  return api(
      [&] {
        const std::shared_ptr<Stream> stream = stream_at(handle);
        if (stream->is_captured && flags != cudaEventRecordExternal) return capture_record(*stream, *event_at(event));
        submit(*stream, RecordWork{event_at(event)});
      },
      "cudaEventRecord");
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event_handle, unsigned flags) {
  return api([&] {
    const std::shared_ptr<Stream> stream = stream_at(handle);
    const std::shared_ptr<Event> event = event_at(event_handle);
    if ((stream->is_captured || event->is_captured) && flags != cudaEventWaitExternal)
      return capture_wait(stream, *event);
    submit(*stream, WaitWork{event});
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  bool is_ready = true;
  const cudaError_t error = api([&] { is_ready = has_happened(last_record(*event_at(event))); });
  return is_ready ? error : cudaErrorNotReady;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api([&] {
    if (const std::optional<lanewise::Event> record = last_record(*event_at(event))) record->wait();
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  bool is_ready = true;
  const cudaError_t error = api([&] {
    const auto timed = [](cudaEvent_t handle) {
      const std::shared_ptr<Event> event = event_at(handle);
      const std::optional<lanewise::Event> record = last_record(*event);
      if (!record || (event->flags & cudaEventDisableTiming) != 0) {
        fail(cudaErrorInvalidResourceHandle, "an event was never recorded, or was created without timing");
      }
      return *record;
    };
    const lanewise::Event first = timed(start), second = timed(end);
    is_ready = has_happened(first) && has_happened(second);
    if (is_ready) given(milliseconds) = static_cast<float>(static_cast<double>(second.nanoseconds_since(first)) / 1e6);
  });
  return is_ready ? error : cudaErrorNotReady;
}

}  // extern "C"
}  // namespace lanewise::cudart
