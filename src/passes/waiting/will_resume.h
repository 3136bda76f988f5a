#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// `needs_resuming`, for a pipeline that will not inline and simplify the module as far as the proof takes. Needs
/// indexing lowered.
bool will_resume(ir::Module module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
