#include "cudart/streams.h"

#include <algorithm>

#include "cudart/device.h"
#include "cudart/graphs/capture.h"
#include "cudart/handles.h"
#include "cudart/library_work.h"
#include "cudart/watcher.h"

namespace lanewise::cudart {
namespace {

constexpr int kLeastPriority = 0, kGreatestPriority = -5;

auto& stream_handles() {
  static auto& handles = Handles<cudaStream_t, Stream>::create("stream");
  return handles;
}

std::shared_ptr<Stream> create_stream(unsigned flags, int priority) {
  const auto kind = flags == cudaStreamNonBlocking ? runtime::StreamKind::Independent : runtime::StreamKind::Linked;
  return std::make_shared<Stream>(runtime::traced_handle(device().create_queue(kind)), flags,
                                  std::clamp(priority, kGreatestPriority, kLeastPriority));
}

/// Only what is not captured can be waited for.
std::shared_ptr<Stream> stream_to_await(cudaStream_t handle) {
  std::shared_ptr<Stream> stream = stream_at(handle);
  if (stream->is_captured) refuse_in_capture(*stream);
  return stream;
}

}  // namespace

std::shared_ptr<Stream> find_stream(cudaStream_t handle) {
  if (handle == nullptr || handle == cudaStreamLegacy) {
    static const auto& legacy = *new auto(std::make_shared<Stream>(device().default_queue().shared_from_this()));
    return legacy;
  }
  if (handle != cudaStreamPerThread) return stream_handles()[handle];
  thread_local const std::shared_ptr<Stream> own = create_stream(cudaStreamDefault, 0);
  return own;
}

std::shared_ptr<Stream> stream_at(cudaStream_t handle) {
  if (handle == nullptr || handle == cudaStreamLegacy) refuse_legacy_stream_in_capture();
  return find_stream(handle);
}

void reset_streams() {
  stream_handles().clear();
  reset_events();
}

void run(const HostWork& work, runtime::QueueState& queue) {
  if (work.library) return run(work.library, queue);
  if (Watcher* listening = watcher()) listening->on_host_function();
  queue.enqueue({}, [&](runtime::Stream& stream) {
    stream.call([function = work.function] {
      runtime::deliver_prints();
      function();
    });
  });
}

extern "C" {

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return api([&] {
    require(flags <= cudaStreamNonBlocking, "the flags ", flags, " mean nothing");
    given(stream) = stream_handles().add(create_stream(flags, priority));
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  return api([&] { abandon_capture(*stream_handles().take(handle)); });
}

cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned* flags) {
  return api([&] { given(flags) = find_stream(handle)->flags; });
}
cudaError_t cudaStreamGetPriority(cudaStream_t handle, int* priority) {
  return api([&] { given(priority) = find_stream(handle)->priority; });
}
cudaError_t cudaStreamGetId(cudaStream_t handle, unsigned long long* id) {
  return api([&] { given(id) = find_stream(handle)->queue->trace().number; });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return api([&] {
    if (least != nullptr) *least = kLeastPriority;
    if (greatest != nullptr) *greatest = kGreatestPriority;
  });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t handle, cudaStreamAttrID attribute, const cudaStreamAttrValue* value) {
  return api([&] {
    const std::shared_ptr<Stream> stream = find_stream(handle);
    if (attribute == cudaStreamAttributeAccessPolicyWindow)
      return void(stream->window = given(value).accessPolicyWindow);
    require(attribute == cudaStreamAttributePriority, "streams have no such attribute");
    stream->priority = std::clamp(given(value).priority, kGreatestPriority, kLeastPriority);
  });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t handle, cudaStreamAttrID attribute, cudaStreamAttrValue* value) {
  return api([&] {
    const std::shared_ptr<Stream> stream = find_stream(handle);
    if (attribute == cudaStreamAttributeAccessPolicyWindow)
      return void(given(value).accessPolicyWindow = stream->window);
    require(attribute == cudaStreamAttributePriority, "streams have no such attribute");
    given(value).priority = stream->priority;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return api([&] { stream_to_await(handle)->queue->wait(); });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  bool is_ready = true;
  const cudaError_t error = api([&] {
    const std::shared_ptr<Stream> stream = stream_to_await(handle);
    is_ready = stream->queue->is_idle();
    if (!is_ready) return;
    runtime::deliver_output();
    stream->queue->reports().throw_error();
  });
  return is_ready ? error : cudaErrorNotReady;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t handle, cudaHostFn_t function, void* data) {
  return api([&] {
    require(function != nullptr, "the function is a null pointer");
    submit(*stream_at(handle), HostWork{[=] { function(data); }});
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t handle, cudaStreamCallback_t callback, void* data, unsigned flags) {
  return api([&] {
    require(callback != nullptr && flags == 0, "the function is a null pointer, or the flags are not 0");
    const std::shared_ptr<runtime::QueueState> queue = stream_to_await(handle)->queue;
    const auto call = [=, reports = &queue->reports()] {
      const cudaError_t sticky = detail::sticky_error;
      callback(handle, sticky == cudaSuccess && reports->has_error() ? cudaErrorLaunchFailure : sticky, data);
    };
    run(HostWork{call}, *queue);
  });
}

}  // extern "C"
}  // namespace lanewise::cudart
