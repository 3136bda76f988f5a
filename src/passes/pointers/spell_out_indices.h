#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Makes each index into a short local array a choice among fixed places, if the array or its object holds pointers.
///
///     store(memory, address(p), address(a))                 ...
///     store(memory, address(p) + 8, address(b))      =>     if ge(i, 2): raise
///     q = load(memory, address(p) + 8 * element(i))         q = load(memory, select(eq(i, 0), address(p), ...))
///
/// `promote_objects` then turns the object into variables, and the pointers are traced instead of looked up. An object
/// that would stay in memory anyway is left alone. Needs the form of `addressing.h`. Says whether it changed any.
bool spell_out_indices(ir::Module& module, ir::Function& function);

}  // namespace lanewise::passes
