#pragma once

#include <functional>
#include <set>

#include "ir/access.h"
#include "ir/module.h"

namespace lanewise::passes {

/// May add statements before a write, whose offset is still an address, given the buffers that it may go to.
using BeforeWrite = std::function<void(const ir::Access& write, const std::set<ir::BufferId>& origins, ir::Block& out)>;

/// Makes each access whose pointer comes from the `Address` of a buffer name that buffer, with an offset in bytes.
///
///     p = address(a) + 4 * i                  p_offset = 4 * i
///     store(memory, p + 8, x)         =>      store(a, p_offset + 8, x)
///
/// As in C, adding to a pointer never takes it to another object. A variable that may point into several buffers gets a
/// `Buffer` variable too, and one that is assigned a constant, such as null, gets an offset at which every access
/// fails. The old variables stay, for whatever else reads them. Needs the form of `addressing.h`. Returns the new
/// offsets.
std::vector<ir::VariableId> trace_pointers(const ir::Module& module, ir::Function& function,
                                           const BeforeWrite& before_write = nullptr);

}  // namespace lanewise::passes
