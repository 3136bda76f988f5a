#pragma once

#include <vector>

#include "ir/forward.h"

namespace lanewise::analysis {

struct CallGraph {
  /// The functions that the kernel reaches. Each comes after those that it calls, unless they also call it.
  std::vector<ir::FunctionId> callees_first;
  /// For each of the module's functions, whether it can reach itself.
  std::vector<bool> recursive;
};

CallGraph call_graph(const ir::Module& module);

}  // namespace lanewise::analysis
