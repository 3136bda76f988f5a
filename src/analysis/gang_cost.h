#pragma once

#include "analysis/schedule.h"

namespace lanewise::analysis {

struct GangCost {
  double instructions;  ///< A guess at what one gang executes, good only for comparing schedules.
  int bool_bits;        ///< The size of the values that most comparisons and blends work on.
  bool has_gathers;
  bool revisits_memory;  ///< The next row of threads is likely to want the lines that this one loads.
};

/// `module` has been through the passes that carry `schedule` out.
GangCost estimate_gang_cost(const ir::Module& module, const Schedule& schedule, const ir::Assumptions& assumptions,
                            const Processor& processor);

}  // namespace lanewise::analysis
