#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Rebuilds expressions and conditions from code that has a variable for every step.
///
///     t = load(memory, p)
///     if c: u = gt(t, 0)            =>        while and_then(c, gt(load(memory, p), 0)): ...
///     else: u = false
///     ... while true: if not(u): break; ...
///
/// A constant, copy or fixed address replaces every read of its variable, and any other value the only read, if nothing
/// that it depends on has changed and it does not move into a loop. What is then known about addresses and constant
/// memory is folded, and so are branches. Needs the form of `addressing.h`, or what `resolve_addresses` makes of it.
/// The assignments stay, for `remove_dead_code`. Says whether another run may find more.
bool forward_values(const ir::Module& module, ir::Function& function);

}  // namespace lanewise::passes
