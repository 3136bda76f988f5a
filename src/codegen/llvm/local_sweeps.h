// Loads and stores at each lane's own place in a short local array, done by going over all of its elements.
#pragma once

#include "codegen/llvm/access.h"

namespace lanewise::cpu {

/// Whether that is quicker than taking the lanes one by one.
bool can_sweep(const Access& access);

/// These two are for a safe access.
Value* load_by_sweep(Builder& b, Access& access);
void store_by_sweep(Builder& b, Access& access, Value* values, const Mask& active);

}  // namespace lanewise::cpu
