#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Turns each local object whose accesses all have known places into one variable for each of its parts.
///
///     p = address(v) + 4                      p = ...
///     store(memory, p, x)           =>        v_4 = x
///     y = load(memory, address(v) + 4)        y = v_4
///
/// Accesses of different sizes cut the object into the pieces that they have in common. A pointer that has one of a
/// few places, as `std::min` returns, becomes a choice among their variables. An object stays if its address is stored,
/// passed on or computed with; storing it in an object that goes may free it for the next run. Needs the form of
/// `addressing.h`, and that no other function names the objects. Says whether any went.
bool promote_objects(const ir::Module& module, ir::Function& function);

}  // namespace lanewise::passes
