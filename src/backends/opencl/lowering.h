// From the front end's IR to what OpenCL C can say. None of this needs a device.
#pragma once

#include "backends/opencl/target.h"
#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::opencl {

/// Where a kernel's prints and exceptions go.
enum class Reporting : uint8_t {
  Buffer,  ///< As in `reports.h`. Constant arrays that the device has no room for become inputs too.
  Printf,  ///< For code that runs without lanewise. The module has no reported `Raise`.
};

struct Lowered {
  ir::Module module;  ///< For the C printer. Any inputs that it has gained are buffers.
  bool may_optimise;  ///< If not, the driver's optimiser would give wrong results if there are barriers.
};

/// Throws `CompileError` for what `target` lacks.
Lowered lower(ir::Module module, const ir::Assumptions& assumptions, const Target& target, Reporting reporting);

}  // namespace lanewise::opencl
