#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Makes every access name its buffer, with a branch for each candidate where threads choose among several.
/// Afterwards `Buffer` values appear nowhere else.
void resolve_buffers(ir::Module& module);

}  // namespace lanewise::passes
