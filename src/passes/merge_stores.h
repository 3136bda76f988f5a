#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Where both arms of a branch end by storing to the same element, stores once after it, which needs no mask.
/// Needs every access to name its buffer.
void merge_stores(ir::Module& module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
