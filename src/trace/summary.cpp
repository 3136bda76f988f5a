#include <string_view>

#include "trace/tools.h"

namespace lanewise::trace {

Points Summary::points() {
  return points_of({Point::TaskBegin, Point::Signal, Point::WaitBegin, Point::WaitEnd, Point::Allocate, Point::Release,
                    Point::StageBegin, Point::StageEnd, Point::CacheHit});
}

Totals Summary::totals() const {
  const std::lock_guard lock(mutex_);
  Totals totals = totals_;
  std::erase_if(totals.unfreed, [](const auto& row) { return row.second.count == 0; });
  return totals;
}

void Summary::receive(Point point, const Record& record) {
  const auto number = [&](const char* key) { return lanewise_trace_number(&record, key); };
  const std::lock_guard lock(mutex_);
  switch (point) {
    case Point::TaskBegin: return add_task(record);
    case Point::Signal:
      if (const std::string_view kind = lanewise_trace_text(&record, "kind"); kind == "kernel" || kind == "replay") {
        totals_.kernels[record.name].add(number("end_ns") - number("start_ns"));
      }
      return;
    case Point::WaitBegin: begin_ns_[record.instance] = record.time_ns; return;
    case Point::WaitEnd: return totals_.waits[source_of(record)].add(take_duration(record));
    case Point::StageBegin:
      if (open_stages_[record.thread]++ == 0) begin_ns_[record.instance] = record.time_ns;
      return;
    case Point::StageEnd:
      if (--open_stages_[record.thread] > 0) return;
      open_stages_.erase(record.thread);
      return totals_.compiling[lanewise_trace_text(&record, "stage")].add(take_duration(record));
    case Point::CacheHit: ++totals_.cache_hits; return;
    case Point::Allocate: return totals_.unfreed[source_of(record)].add(number("bytes"));
    case Point::Release: {
      Tally& tally = totals_.unfreed[source_of(record)];
      --tally.count;
      tally.amount -= number("bytes");
      return;
    }
    default: return;
  }
}

void Summary::add_task(const Record& record) {
  if (const int64_t bytes = lanewise_trace_number(&record, "host_bytes"); bytes > 0) {
    totals_.avoided[source_of(record)].add(bytes);
  }
  const std::string_view direction = lanewise_trace_text(&record, "direction");
  if (direction.empty()) return;
  const int64_t bytes = lanewise_trace_number(&record, "bytes");
  totals_.copies[std::string(direction)].add(bytes);
  const bool crosses = direction == "host_to_device" || direction == "device_to_host";
  if (crosses && lanewise_trace_number(&record, "hidden") != 0) totals_.hidden[source_of(record)].add(bytes);
}

int64_t Summary::take_duration(const Record& end) {
  const auto begin = begin_ns_.extract(end.instance);
  return begin ? end.time_ns - begin.mapped() : 0;
}

}  // namespace lanewise::trace
