// The C++ driver. python/lanewise/solvers/_driver.py is its twin, launch for launch.
#pragma once

#include <string_view>

#include "lanewise/saved.h"
#include "solvers/workspace.h"

namespace lanewise::solvers {

/// Comes before each kernel's name in a set. Its number is the version of the kernels' arguments and their meaning.
inline constexpr std::string_view kKernelPrefix = "solvers.1.";

void drive(const KernelSet& kernels, Workspace& work);

}  // namespace lanewise::solvers
