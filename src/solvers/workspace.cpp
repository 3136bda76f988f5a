#include "solvers/workspace.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

#include "solvers/inputs.h"

namespace lanewise::solvers {
namespace {

// As in python/lanewise/solvers/_iterations.py.
constexpr int64_t kStateSize = 16, kHistoryColumns = 3;
enum ReportField : uint8_t { kStop, kIterations, kReportSize };

constexpr int64_t kLongestHistory = int64_t{1} << 20;

/// Making a CUDA graph costs as much as launching some tens of iterations. A list of launches costs next to nothing.
constexpr int64_t kIterationsBeforeNativeGraph = 32;

/// Each batch costs the host a wait, and up to two run idle after the last iteration. So a batch has just enough
/// iterations to last some tens of microseconds.
int64_t batch_for(Device device, const Matrix& a) {
  constexpr int64_t kMostIterations = 8, kGpuBytes = int64_t{256} << 20, kCpuBytes = int64_t{16} << 20;
  const auto* sparse = std::get_if<CsrMatrix>(&a);
  const int64_t bytes = (sparse != nullptr ? sparse->data : std::get<Array>(a)).geometry().bytes();
  const int64_t enough = device.info().type == "cpu" ? kCpuBytes : kGpuBytes;
  return std::clamp<int64_t>(enough / std::max<int64_t>(bytes, 1), 1, kMostIterations);
}

int64_t iterations_before_graph(Device device, const Share& share) {
  if (share.ranks > 1) return std::numeric_limits<int64_t>::max();
  return device.info().backend == "cuda" ? kIterationsBeforeNativeGraph : 0;
}

std::optional<int64_t> entries_of(const Matrix& a) {
  const auto* sparse = std::get_if<CsrMatrix>(&a);
  return sparse != nullptr ? std::optional(sparse->data.size()) : std::nullopt;
}

/// Kernels write to it, so that the host can look without a copy.
Array mapped(const Queue& queue, Scalar element, Extents shape) {
  return {queue.device(), HostMemory::Mapped, Geometry::dense(element, std::move(shape))};
}

template <class Value>
std::span<Value> values_of(const Array& array) {
  return {reinterpret_cast<Value*>(array.share()), static_cast<size_t>(array.size())};
}

}  // namespace

ProductShape system_shape(Device device, int64_t size, std::optional<int64_t> entries) {
  return entries ? sparse_shape(device, size, *entries) : dense_shape(device, size, size);
}

Workspace::Plan::Plan(Device device, const Matrix& a, const Array& b, const Options& options, const Share& share)
    : whole(system_shape(device, b.size(), share.entries ? share.entries : entries_of(a))),
      split(whole, b.size(), share.ranks) {
  check_system(device, a, split.rows.at(share.rank + 1) - split.rows.at(share.rank), b, options);
}

Workspace::Workspace(const Queue& given_queue, const Matrix& a, const Array& given_b, const Options& options,
                     std::optional<Bounds> bounds, Share share)
    : plan_(given_queue.device(), a, given_b, options, share),
      share_(std::move(share)),
      judge_(given_b, options, bounds),
      queue(given_queue),
      is_chebyshev(bounds.has_value()),
      needs_submit(queue.device().info().backend == "cpu"),
      direct_iterations(iterations_before_graph(queue.device(), share_)),
      batch(batch_for(queue.device(), a)),
      vector_launch(vector_shape(queue.device(), given_b.size())),
      product_launch(std::max<int64_t>(plan_.split.blocks[share_.rank + 1] - plan_.split.blocks[share_.rank], 1),
                     plan_.whole.launch.block),
      block_rows(plan_.whole.block_rows),
      first_block(plan_.split.blocks[share_.rank]),
      matrix(resident_parts(queue, a)),
      x0(options.x0),
      b(resident(queue, given_b)),
      x(queue.empty(b.element(), b.size())),
      operands{.r = queue.empty(b.element(), b.size()),
               .p = queue.empty(b.element(), b.size()),
               .q = queue.empty(b.element(), b.size()),
               .d = queue.empty(b.element(), b.size()),
               .weights = queue.empty(b.element(), options.preconditioner == Preconditioner::Jacobi ? b.size() : 0),
               .curvatures = queue.empty<double>(plan_.whole.launch.grid.x),
               .sums = queue.empty<double>({vector_launch.grid.x, 2}),
               .state = queue.empty<double>(kStateSize),
               .report = mapped(queue, Scalar::Int64, {kReportSize}),
               .history = queue.empty<double>(
                   {options.history ? std::min(judge_.max_iterations(), kLongestHistory) : 0, kHistoryColumns})},
      image(b.element() == Scalar::Float64 ? operands.q : queue.empty<double>(b.size())),
      norms(mapped(queue, Scalar::Float64, {vector_launch.grid.x, 2})),
      keeps_history_(options.history) {
  std::ranges::fill(values_of<int64_t>(operands.report), 0);
}

Stop Workspace::stop() const {
  return static_cast<Stop>(std::atomic_ref(values_of<int64_t>(operands.report)[kStop]).load(std::memory_order_relaxed));
}

std::optional<Round> Workspace::next_round() {
  queue.wait();
  const std::span report = values_of<int64_t>(operands.report);
  last_ = {.iterations = report[kIterations], .stop = stop()};
  const std::span parts = values_of<double>(norms);
  for (size_t block = 0; block < parts.size(); block += 2) {
    last_.b_norm = std::hypot(last_.b_norm, parts[block]);
    last_.residual = std::hypot(last_.residual, parts[block + 1]);
  }
  if (last_.b_norm == 0 && x0) {
    queue.fill(x, 0).wait();
    last_.residual = 0;
  }
  first_residual_ = first_residual_.value_or(last_.residual);

  report[kStop] = static_cast<int64_t>(Stop::NotYet);
  queued_ = 0;
  last_batch_.reset();
  return judge_.next_round(last_);
}

bool Workspace::has_enough(int64_t count) {
  queued_ += count;
  if (last_.iterations + queued_ >= judge_.max_iterations()) return true;
  if (share_.ranks > 1) {
    // Every rank must queue the same number.
    queue.wait();
  } else if (queued_ % batch == 0 && stop() == Stop::NotYet) {
    if (const std::optional<Event> earlier = std::exchange(last_batch_, queue.barrier())) earlier->wait();
  }
  return stop() != Stop::NotYet;
}

void Workspace::take_own_queue() {
  if (std::exchange(has_own_queue_, true)) return;
  const Event so_far = queue.barrier();
  queue = Queue(queue.device());
  queue.barrier({so_far});
}

void Workspace::gather(const Array& vector, bool with_curvatures) const {
  if (share_.ranks == 1) return;
  share_.gather(queue, vector, plan_.split.rows);
  if (with_curvatures) share_.gather(queue, operands.curvatures, plan_.split.blocks);
}

Result Workspace::result() const {
  Result result{x, judge_.reason().empty(), last_.iterations, last_.residual, judge_.reason()};
  if (keeps_history_) {
    const int64_t rows = std::min(last_.iterations, operands.history.shape()[0]);
    result.history = queue.to_host<double>(operands.history.slice(0, 0, rows).at(1, 0));
    result.history.insert(result.history.begin(), first_residual_.value_or(0));
  }
  return result;
}

}  // namespace lanewise::solvers
