#pragma once

#include "analysis/gang_layout.h"

namespace lanewise::analysis {

struct GangCost {
  double instructions;  ///< A guess at what one gang executes, good only for comparing layouts.
  int bool_bits;        ///< The size of the values that most comparisons and blends work on.
};

GangCost estimate_gang_cost(const ir::Module& module, const GangLayout& layout, const ir::Assumptions& assumptions,
                            VectorUnit unit);

}  // namespace lanewise::analysis
