#pragma once

#include "codegen/llvm/context.h"

namespace lanewise::cpu {

/// A shuffle, vote or match, in a gang that is a warp. Returns its result, if it has one.
Lanes perform_in_warp(Context& context, const ir::Perform& operation, const Mask& active);

}  // namespace lanewise::cpu
