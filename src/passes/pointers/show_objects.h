#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Turns each store that only marks a named object into a `Local`: an array with no axes, which lies where it does.
///
///     store(v, 8, 0, site="total")      =>      total_buffer = v; total_offset = 8
///
/// The marks are stores so that `resolve_addresses`, which must have run, finds their buffers. The element of such an
/// array is a record of one byte, whose field has the description of the C++ type for its name.
void show_objects(ir::Module& module);

}  // namespace lanewise::passes
