// Copies a function of CUDA C++, with all that it calls, into the module of a Python kernel.
#pragma once

#include "frontend/python/program.h"

namespace lanewise::frontend {

/// Does so once. The function has a parameter for each input of `linked.code`, but for the extents and strides.
ir::FunctionId import_linked(Program& program, const LinkedFunction& linked);

}  // namespace lanewise::frontend
