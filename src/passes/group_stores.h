#pragma once

#include <span>

#include "ir/assumptions.h"
#include "ir/module.h"
#include "passes/divergence.h"

namespace lanewise::passes {

/// Delays stores to neighbouring elements, such as the parts of a complex number or of a short row, until they stand
/// together. Needs every access to name its buffer.
void group_stores(ir::Module& module, const ir::Assumptions& assumptions);

/// How many of `statements`, from the first, are stores that together fill one contiguous run across a gang: 0, or from
/// 2 to 4.
size_t interleaved_stores(std::span<const ir::Statement> statements, const Divergence& divergence);

}  // namespace lanewise::passes
