// An empty native subscriber, and a loop that makes records as the runtime does. tracing.py builds and loads it.
#include "trace/trace.h"

namespace trace = lanewise::trace;

LANEWISE_TRACE_SUBSCRIBER

int lanewise_trace_init(lanewise_trace_host* host) {
  host->subscribe(host, nullptr, nullptr, [](const lanewise_trace_record* /*record*/, void* /*data*/) {}, nullptr);
  return 0;
}

void lanewise_trace_finish() {}

/// Includes the test for a subscriber, the time stamp and the metadata.
extern "C" double nanoseconds_per_record(int count) {
  const trace::Subject subject = trace::Subject::create("benchmark", "benchmark", {__FILE__, __LINE__});
  const int64_t start = trace::now_ns();
  for (int i = 0; i < count; ++i) {
    if (!trace::is_on(trace::Point::Allocate)) continue;
    trace::emit(trace::Point::Allocate, subject,
                {trace::field("device", "cpu"), trace::field("address", i), trace::field("bytes", i)});
  }
  return static_cast<double>(trace::now_ns() - start) / count;
}

extern "C" double nanoseconds_per_clock_reading(int count) {
  const int64_t start = trace::now_ns();
  for (int i = 0; i < count; ++i) trace::now_ns();
  return static_cast<double>(trace::now_ns() - start) / count;
}
