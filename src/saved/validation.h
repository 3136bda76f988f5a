// What the front end guarantees of a module, checked for one that came from a file.
#pragma once

#include "ir/module.h"

namespace lanewise::saved {

/// Throws `Invalid` unless every pass and code generator can take `module`: it keeps the IR's rules, the limits on a
/// kernel's size and those on recursion.
void validate(const ir::Module& module);

/// Validates a thawed module, and then adds what is not stored but follows from the rest: ranges, and how the kernel is
/// launched.
void complete(ir::Module& module);

}  // namespace lanewise::saved
