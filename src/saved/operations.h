// The rules in the comments of `ir/ops.def`, for operations as the front end writes them. They add to `ir::verify`, and
// rely on it for the number of operands.
#pragma once

#include "ir/instructions.h"
#include "ir/module.h"

namespace lanewise::saved {

bool is_sound(const ir::Module& module, const ir::Node& node);
bool is_sound(const ir::Module& module, const ir::Function& function, const ir::Perform& perform);

/// Whether `function` takes and returns what `instruction` does.
bool emulates(const ir::Function& function, const ir::Instruction& instruction);

}  // namespace lanewise::saved
