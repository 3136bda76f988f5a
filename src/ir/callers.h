// The calls that a front end has inlined.
#pragma once

#include <vector>

#include "ir/module.h"

namespace lanewise::ir {

/// Those that lead to `site`, innermost first.
inline std::vector<Span> inlined_callers(const Module& module, const Site& site) {
  std::vector<Span> callers;
  for (uint32_t caller = site.caller; caller != 0; caller = module.sites[caller - 1].caller) {
    callers.push_back(module.sites[caller - 1].span);
  }
  return callers;
}

}  // namespace lanewise::ir
