#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Replaces each `Element` with arithmetic. With `within_int32`, takes for granted that every index and offset fits in
/// 32 bits, which suits a target where a stray access has no defined result.
void lower_indexing(ir::Module& module, bool within_int32);

}  // namespace lanewise::passes
