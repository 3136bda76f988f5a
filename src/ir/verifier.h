#pragma once

#include "ir/module.h"

namespace lanewise::ir {

/// Throws `Error`, naming the operation and its line, if `module` breaks a rule of the IR.
void verify(const Module& module);

}  // namespace lanewise::ir
