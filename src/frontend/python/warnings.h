// Code that numba accepts, and so must run, but that cannot be doing what its author meant.
#pragma once

#include <span>
#include <vector>

#include "frontend/python/program.h"

namespace lanewise::frontend {

/// For every function that `program` has lowered, each once.
std::vector<ir::Diagnostic> find_warnings(const Program& program);

}  // namespace lanewise::frontend
