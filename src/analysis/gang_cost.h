#pragma once

#include "analysis/divergence.h"
#include "analysis/fixed_bounds.h"
#include "analysis/schedule.h"

namespace lanewise::analysis {

struct GangCost {
  double instructions;  ///< A guess at what one gang executes, good only for comparing schedules.
  double when_partial;  ///< What it executes besides if some of its lanes are empty.
  int bool_bits;        ///< The size of the values that most comparisons and blends work on.
  bool has_gathers, has_windows;
  bool revisits_memory;  ///< The next row of threads is likely to want the lines that this one loads.
};

/// Prices schedules for one form of a kernel, which it refers to.
class GangCosts {
 public:
  GangCosts(const ir::Module& module, const ir::Assumptions& assumptions, const Processor& processor)
      : module(module),
        assumptions(assumptions),
        processor(processor),
        bounds(module, assumptions),
        among_threads(module, 0, std::nullopt, assumptions.block) {}

  /// The kernel has been through the passes that carry `schedule` out.
  GangCost of(const Schedule& schedule) const;

  const ir::Module& module;
  const ir::Assumptions& assumptions;
  const Processor& processor;
  const FixedBounds bounds;
  const Divergence among_threads;
};

}  // namespace lanewise::analysis
