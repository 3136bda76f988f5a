#include "inspector/estimate.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "inspector/cost.h"

namespace lanewise::inspector {
namespace {

// Round figures for an H100 or H200, which are taken for every GPU. `benchmarks/inspecting.py` compares the result with
// real times.
constexpr double kLaunchSeconds = 2e-6;
constexpr double kReachableBandwidth = 0.9;
constexpr double kL2SectorsInCycle = 0.6;  // for each multiprocessor
constexpr double kIssuesInCycle = 4;
constexpr double kCyclesToStartBlock = 160;  // on one multiprocessor
constexpr double kCyclesOfAtomicTurn = 3.5;
constexpr double kCyclesOfInstruction = 4;
/// To start, to wait for its first load and to end. Its later loads mostly overlap.
constexpr double kCyclesOfWarp = 900, kCyclesOfSlowLoad = 100;
constexpr double kNorm = 3;

}  // namespace

void Operations::add(const Operations& more, double times) {
  instructions += times * more.instructions;
  float32 += times * more.float32;
  float64 += times * more.float64;
}

void Work::add(const Work& more, double times) {
  issued.add(more.issued, times);
  for (double Work::* count : {&Work::launches, &Work::blocks, &Work::warps, &Work::threads, &Work::busy_threads,
                               &Work::lane_instructions, &Work::flops32, &Work::flops64, &Work::l1_cycles,
                               &Work::l2_sectors, &Work::memory_sectors, &Work::slow_loads, &Work::atomic_turns})
    this->*count += times * more.*count;
}

Estimate estimate(const Work& work, const BlockNeeds& needs, const Gpu& gpu, bool is_grid_counted) {
  double multiprocessors = gpu.multiprocessors;
  double resident_warps = multiprocessors * occupancy_of(needs, gpu).warps;
  if (is_grid_counted) {
    multiprocessors = std::min(multiprocessors, work.blocks / work.launches);
    resident_warps = std::min(resident_warps, work.warps / work.launches);
  }
  const double cycle = 1 / gpu.hertz, shared_cycle = cycle / multiprocessors;
  const Operations& issued = work.issued;
  const double waiting =
      kCyclesOfWarp * work.warps + kCyclesOfSlowLoad * work.slow_loads + kCyclesOfInstruction * issued.instructions;
  const std::pair<double, std::string_view> units[] = {
      {work.memory_sectors * kSectorBytes / (kReachableBandwidth * gpu.memory_bytes_per_second), "memory bandwidth"},
      {work.l2_sectors / kL2SectorsInCycle * shared_cycle, "L2 traffic"},
      {work.l1_cycles * shared_cycle, "L1 and shared memory"},
      {std::max(issued.instructions / kIssuesInCycle, issued.float32 * kWarpSize / gpu.float32_lanes) * shared_cycle,
       "instructions"},
      {issued.float64 * kWarpSize / gpu.float64_lanes * shared_cycle, "float64 arithmetic"},
      {work.atomic_turns * kCyclesOfAtomicTurn * cycle, "contended atomics"},
      {waiting / resident_warps * cycle, "latency"},
      {work.blocks * kCyclesToStartBlock * shared_cycle, "starting blocks"},
  };
  double sum = 0;
  for (const auto& [seconds, name] : units) sum += std::pow(seconds, kNorm);
  const double running = std::pow(sum, 1 / kNorm), starting = is_grid_counted ? work.launches * kLaunchSeconds : 0;
  return {running + starting, starting > running ? "launching" : std::max_element(units, std::end(units))->second};
}

}  // namespace lanewise::inspector
