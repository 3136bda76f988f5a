#include "cudart/graphs/capture.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "cudart/graphs/graph.h"

namespace lanewise::cudart {

struct Capture {
  cudaGraph_t graph;
  cudaStreamCaptureMode mode;
  runtime::ThreadNumber thread;
  std::vector<std::shared_ptr<Stream>> streams = {};  ///< The one that began it is first. Empty once it has ended.
  bool is_spoiled = false;
};

namespace {

std::vector<std::shared_ptr<Capture>>& open_captures() {
  static auto& captures = *new std::vector<std::shared_ptr<Capture>>;
  return captures;
}
std::atomic<bool> has_open_captures = false;
thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

void join_capture(const std::shared_ptr<Stream>& stream, const std::shared_ptr<Capture>& capture) {
  capture->streams.push_back(stream);
  stream->point = {capture};
  stream->is_captured = true;
}

void close_capture(
    std::shared_ptr<Capture> capture) {  // NOLINT(performance-unnecessary-value-param): streams let go of it
  for (const std::shared_ptr<Stream>& stream : std::exchange(capture->streams, {})) {
    stream->is_captured = false;
    stream->point = {};
  }
  std::erase(open_captures(), capture);
  has_open_captures = !open_captures().empty();
}

Capture& sound_capture(const Stream& stream) {
  if (!stream.point.capture) fail(cudaErrorIllegalState, "the stream is not being captured");
  if (stream.point.capture->is_spoiled) decline(cudaErrorStreamCaptureInvalidated);
  return *stream.point.capture;
}

[[noreturn]] void spoil(Capture& capture, cudaError_t code, std::string_view reason) {
  capture.is_spoiled = true;
  fail(code, reason);
}

constexpr std::string_view kUncapturable = "this call is not allowed while a stream is being captured";

void spoil_captures_where(auto forbids, cudaError_t code, std::string_view reason) {
  if (!has_open_captures.load(std::memory_order_relaxed)) return;
  const std::lock_guard lock(graph_mutex());
  bool is_refused = false;
  for (const std::shared_ptr<Capture>& capture : open_captures()) {
    if (forbids(*capture)) is_refused = capture->is_spoiled = true;
  }
  if (is_refused) fail(code, reason);
}

void add_missing(std::vector<cudaGraphNode_t>& nodes, std::span<const cudaGraphNode_t> more) {
  for (cudaGraphNode_t node : more) {
    if (std::ranges::count(nodes, node) == 0) nodes.push_back(node);
  }
}

/// Whether all captured work comes before the present point of the stream that began the capture.
bool is_joined(const Capture& capture) {
  const std::vector<cudaGraphNode_t>& last = capture.streams.front()->point.nodes;
  const std::vector<cudaGraphNode_t> leaves = leaves_of(capture.graph);
  return std::ranges::none_of(capture.streams, [&](const std::shared_ptr<Stream>& stream) {
    return std::ranges::any_of(stream->point.nodes, [&](cudaGraphNode_t node) {
      return std::ranges::count(leaves, node) > 0 && std::ranges::count(last, node) == 0;
    });
  });
}

}  // namespace

void capture(Stream& stream, Work work) {
  const std::lock_guard lock(graph_mutex());
  stream.point.nodes = {add_node(sound_capture(stream).graph, stream.point.nodes, std::move(work))};
}

void capture_record(Stream& stream, Event& event) {
  const std::lock_guard lock(graph_mutex());
  sound_capture(stream);
  event.point = stream.point;
  event.is_captured = true;
}

void capture_wait(const std::shared_ptr<Stream>& stream, Event& event) {
  const std::lock_guard lock(graph_mutex());
  if (!event.is_captured) {
    if (!event.last) return;
    spoil(sound_capture(*stream), cudaErrorStreamCaptureIsolation,
          "a captured stream cannot wait for work outside the capture");
  }
  const std::shared_ptr<Capture>& capture = event.point.capture;
  if (capture->streams.empty()) fail(cudaErrorInvalidValue, "the event was last recorded in a capture that has ended");
  if (stream->is_legacy()) spoil(*capture, cudaErrorStreamCaptureImplicit, "the default stream cannot join a capture");
  if (!stream->is_captured) join_capture(stream, capture);
  if (&sound_capture(*stream) != capture.get()) {
    spoil(sound_capture(*stream), cudaErrorStreamCaptureMerge, "the event belongs to another capture");
  }
  add_missing(stream->point.nodes, event.point.nodes);
}

void refuse_in_capture(Stream& stream) {
  const std::lock_guard lock(graph_mutex());
  spoil(sound_capture(stream), cudaErrorStreamCaptureUnsupported, kUncapturable);
}

void refuse_in_any_capture() {
  spoil_captures_where([](const Capture& /*capture*/) { return true; }, cudaErrorStreamCaptureUnsupported,
                       kUncapturable);
}

void refuse_in_strict_capture() {
  const auto forbids = [](const Capture& capture) {
    if (capture.mode == cudaStreamCaptureModeRelaxed || thread_mode == cudaStreamCaptureModeRelaxed) return false;
    return capture.thread == runtime::calling_thread() ||
           (capture.mode == cudaStreamCaptureModeGlobal && thread_mode == cudaStreamCaptureModeGlobal);
  };
  spoil_captures_where(forbids, cudaErrorStreamCaptureUnsupported, kUncapturable);
}

void refuse_legacy_stream_in_capture() {
  const auto has_linked_stream = [](const Capture& capture) {
    return std::ranges::any_of(capture.streams,
                               [](const auto& stream) { return stream->flags != cudaStreamNonBlocking; });
  };
  spoil_captures_where(has_linked_stream, cudaErrorStreamCaptureImplicit,
                       "the default stream would wait for a stream that is being captured");
}

void abandon_capture(Stream& stream) {
  const std::lock_guard lock(graph_mutex());
  const std::shared_ptr<Capture> capture = stream.point.capture;
  if (!capture || capture->streams.front().get() != &stream) return;
  close_capture(capture);
  destroy_graph(capture->graph);
}

void reset_captures() {
  const std::lock_guard lock(graph_mutex());
  while (!open_captures().empty()) close_capture(open_captures().back());
}

extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return graph_api([&] {
    const std::shared_ptr<Stream> stream = find_stream(handle);
    if (stream->is_legacy()) fail(cudaErrorStreamCaptureUnsupported, "the default stream cannot be captured");
    if (stream->is_captured) fail(cudaErrorIllegalState, "the stream is being captured already");
    join_capture(stream, open_captures().emplace_back(
                             std::make_shared<Capture>(create_graph(), mode, runtime::calling_thread())));
    has_open_captures = true;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return graph_api([&] {
    given(graph) = nullptr;
    const std::shared_ptr<Stream> stream = find_stream(handle);
    const std::shared_ptr<Capture> capture = stream->point.capture;
    if (!capture) fail(cudaErrorIllegalState, "the stream is not being captured");
    if (capture->streams.front() != stream)
      spoil(*capture, cudaErrorStreamCaptureUnmatched, "another stream began the capture");
    if (capture->mode != cudaStreamCaptureModeRelaxed && capture->thread != runtime::calling_thread()) {
      fail(cudaErrorStreamCaptureWrongThread, "another thread began the capture");
    }
    const bool was_joined = is_joined(*capture);
    close_capture(capture);
    if (was_joined && !capture->is_spoiled) return void(*graph = capture->graph);
    destroy_graph(capture->graph);
    if (capture->is_spoiled) decline(cudaErrorStreamCaptureInvalidated);
    fail(cudaErrorStreamCaptureUnjoined, "the stream has not waited for all the others in its capture");
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** after, size_t* count) {
  return graph_api([&] {
    const auto& [capture, nodes] = find_stream(handle)->point;
    given(status) = !capture              ? cudaStreamCaptureStatusNone
                    : capture->is_spoiled ? cudaStreamCaptureStatusInvalidated
                                          : cudaStreamCaptureStatusActive;
    if (!capture) return;
    if (id != nullptr) *id = reinterpret_cast<uintptr_t>(capture->graph);
    if (graph != nullptr) *graph = capture->graph;
    if (after != nullptr) *after = nodes.data();
    if (count != nullptr) *count = nodes.size();
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamGetCaptureInfo(stream, status, nullptr, nullptr, nullptr, nullptr);
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t handle, cudaGraphNode_t* after, size_t count,
                                                unsigned flags) {
  return graph_api([&] {
    const std::shared_ptr<Stream> stream = find_stream(handle);
    require(after != nullptr || count == 0, "a parameter is a null pointer");
    const std::vector<cudaGraphNode_t> more(after, after + count);
    for (cudaGraphNode_t node : more) node_in(sound_capture(*stream).graph, node);
    if (flags == cudaStreamSetCaptureDependencies) stream->point.nodes.clear();
    add_missing(stream->point.nodes, more);
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return query([&] { std::swap(given(mode), thread_mode); });
}

}  // extern "C"
}  // namespace lanewise::cudart
