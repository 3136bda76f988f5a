// Stream capture, which turns the work that streams are given into a graph.
#pragma once

#include <memory>

#include "cudart/streams.h"

namespace lanewise::cudart {

/// Adds a node for the work of a stream that is captured.
void capture(Stream& stream, Work work);

void submit(Stream& stream, const auto& work) {
  if (stream.is_captured) return capture(stream, work);
  run(work, *stream.queue);
}

/// Events are the edges between captured streams. Waiting for one draws a stream into the capture.
void capture_record(Stream& stream, Event& event);
void capture_wait(const std::shared_ptr<Stream>& stream, Event& event);

// Calls that cannot be captured. Each of these fails, and spoils the captures, if there is one that forbids the call.

[[noreturn]] void refuse_in_capture(Stream& stream);
void refuse_in_any_capture();
/// By the captures' modes and this thread's.
void refuse_in_strict_capture();
void refuse_legacy_stream_in_capture();

/// For a stream that is destroyed.
void abandon_capture(Stream& stream);
void reset_captures();

}  // namespace lanewise::cudart
