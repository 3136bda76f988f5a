#include "runtime/memory/record_gaps.h"

#include <algorithm>

namespace lanewise::runtime {

std::optional<std::vector<Bounds>> runs_between_gaps(const DType& element) {
  if (element.record() == nullptr) return std::nullopt;
  std::vector<Bounds> held;
  for (const Field& field : element.record()->fields) {
    int64_t end = field.type.size();
    for (const int64_t extent : field.shape) end *= extent;
    end += field.offset;
    if (const auto inner = runs_between_gaps(field.type)) {
      for (int64_t start = field.offset; start < end; start += field.type.size()) {
        for (const Bounds run : *inner) held.push_back({start + run.begin, start + run.end});
      }
    } else if (end > field.offset) {
      held.push_back({field.offset, end});
    }
  }
  std::ranges::sort(held, {}, &Bounds::begin);
  std::vector<Bounds> runs;
  for (const Bounds run : held) {
    if (runs.empty() || runs.back().end < run.begin) runs.push_back(run);
    runs.back().end = std::max(runs.back().end, run.end);
  }
  if (runs.size() == 1 && runs[0].end - runs[0].begin == element.size()) return std::nullopt;
  return runs;
}

}  // namespace lanewise::runtime
