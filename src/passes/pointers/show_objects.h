#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Turns each `Show` into a `Local`: an array with no axes, which lies where it does.
///
///     show(v, 8, false, site="total")      =>      total_buffer = v; total_offset = 8
///
/// Needs `resolve_addresses` first, which finds their buffers. The element of such an array is a record of one byte,
/// whose field has the description of the C++ type for its name.
void show_objects(ir::Module& module);

}  // namespace lanewise::passes
