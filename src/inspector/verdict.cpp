#include "inspector/verdict.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "inspector/advisor.h"
#include "inspector/gpu_code.h"

namespace lanewise::inspector {
namespace {

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

Estimate estimate_of(const std::pair<const LaunchShape, ShapeTotals>& launches, int registers, const Gpu& gpu) {
  const auto& [shape, totals] = launches;
  return estimate(totals.work, {shape.threads(), shape.shared_bytes, registers}, gpu, true);
}

KernelReport report_of(const Place& place, const Advisor& advisor) {
  const KernelTotals& kernel = advisor.kernel;
  const Work& work = advisor.work;
  const Gpu& gpu = advisor.gpu;
  const Occupancy occupancy = occupancy_of(advisor.needs, gpu);
  KernelReport report{.name = kernel.name,
                      .place = place,
                      .launches = kernel.launches,
                      .blocks = kernel.blocks,
                      .blocks_counted = kernel.blocks_counted,
                      .launch = {advisor.shape.grid, advisor.shape.block},
                      .needs = advisor.needs,
                      .occupancy = occupancy,
                      .waves = static_cast<double>(advisor.shape.blocks()) / (occupancy.blocks * gpu.multiprocessors),
                      .past_block = ratio(work.warps * kWarpSize - work.threads, work.warps * kWarpSize),
                      .unused = ratio(work.threads - work.busy_threads, work.warps * kWarpSize),
                      .active = ratio(work.lane_instructions, work.issued.instructions * kWarpSize),
                      .bytes = work.memory_sectors * kSectorBytes,
                      .flops = work.flops32 + work.flops64};
  report.roofline_seconds =
      std::max({report.bytes / gpu.memory_bytes_per_second, work.flops32 / gpu.flops(gpu.float32_lanes),
                work.flops64 / gpu.flops(gpu.float64_lanes)});
  for (const auto& launches : kernel.shapes) {
    const Estimate part = estimate_of(launches, advisor.needs.registers, gpu);
    report.seconds += part.seconds;
    if (launches.first == advisor.shape) report.limit = part.limit;
  }
  return report;
}

}  // namespace

Verdict judge(const Totals& totals, const Gpu& gpu) {
  Verdict verdict;
  std::set<Place> float64;
  for (const auto& [place, kernel] : totals.kernels) {
    if (kernel.shapes.empty()) continue;
    const auto& [shape, main] = *std::max_element(
        kernel.shapes.begin(), kernel.shapes.end(),
        [&](const auto& a, const auto& b) { return estimate_of(a, 0, gpu).seconds < estimate_of(b, 0, gpu).seconds; });
    const Dim3 block = {shape.block[0], shape.block[1], shape.block[2]};
    Advisor advisor{totals,
                    kernel,
                    place,
                    shape,
                    main,
                    gpu,
                    {shape.threads(), shape.shared_bytes, registers_of(*main.module, block, gpu)}};
    for (const auto& [other, launches] : kernel.shapes) advisor.work.add(launches.work, 1);
    verdict.kernels.push_back(report_of(place, advisor));

    advise_on_memory(advisor);
    advise_on_atomics(advisor);
    advise_on_launch(advisor);
    advise_on_branches(advisor);
    if (!kernel.float64.empty() && has_float64_code(*main.module, block, gpu).value_or(true)) {
      float64.insert(kernel.float64.begin(), kernel.float64.end());
      advise_on_float64(advisor);
    }
    verdict.advice.insert(verdict.advice.end(), advisor.advice.begin(), advisor.advice.end());
  }
  verdict.float64.assign(float64.begin(), float64.end());
  std::sort(verdict.advice.begin(), verdict.advice.end(), [](const Advice& a, const Advice& b) {
    return std::tie(b.seconds_saved, a.place, a.kind) < std::tie(a.seconds_saved, b.place, b.kind);
  });
  return verdict;
}

}  // namespace lanewise::inspector
