#pragma once

#include <set>

#include "ir/module.h"

namespace lanewise::c {

/// The IR gives each call and each effect a statement of its own. These are the nameless results that can be written
/// where they are used instead, as in `total += f(x)`, because C's freedom to order an expression changes nothing
/// there.
std::set<ir::VariableId> needless_temporaries(const ir::Module& module, const ir::Function& function);

}  // namespace lanewise::c
