// What the front end guarantees of a module, checked for one that came from a file.
#pragma once

#include "ir/module.h"

namespace lanewise::saved {

/// Throws `Invalid` unless every pass and code generator can take `module`: it keeps the IR's rules, the limits on a
/// kernel's size and those on recursion.
void validate(const ir::Module& module);

}  // namespace lanewise::saved
