// Lays the marks of a launch's workers over each other.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "checker/screen/worker.h"

namespace lanewise::checker {

/// What all workers together did to a region.
struct Tally {
  uint64_t coverage = 0;  ///< As `Trails::add` takes it.
  uintptr_t changed_cells = 0;
};

/// Stops the crew if two workers, or a worker and a rival, have used a cell in ways that conflict. `rivals` and the
/// result have an item for each region.
std::vector<Tally> compare_workers(Screening& screening, std::span<const std::unique_ptr<Worker>> workers,
                                   std::span<const std::vector<Queues::Rival>> rivals);

}  // namespace lanewise::checker
