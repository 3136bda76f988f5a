// Tests that run before an access.
#pragma once

#include <functional>
#include <string>

#include "ir/access.h"
#include "ir/addresses.h"
#include "ir/module.h"

namespace lanewise::passes {

/// `if (condition) raise`, at the place of the site `at`.
ir::Statement raise_if(ir::Module& module, ir::Expr condition, ir::Site at, ir::DeviceFault fault, std::string message);

/// Gets the buffer and the offset, and may change them. The offset is the variable that `out` has just assigned.
using Guard = std::function<void(const ir::Access& access, ir::Expr& buffer, ir::Expr& offset, ir::Block& out)>;

/// Puts statements before chosen accesses, which a loop's condition and a lazy operand have no place for.
void guard_accesses(ir::Function& function, std::function<bool(const ir::Access&)> is_chosen, Guard guard);

}  // namespace lanewise::passes
