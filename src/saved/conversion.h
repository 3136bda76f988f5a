// Between the IR and the frozen structures of the saved format.
#pragma once

#include "saved/file.h"
#include "saved/format.h"

namespace lanewise::saved {

/// Throws `Invalid` if the format has no place for something, such as an inlined function.
v1::Entry freeze(const Entry& entry);
v1::Module freeze(const ir::Module& module);

/// Throws `Invalid` at an unknown name. The modules still need `complete`, and their nodes know only their types'
/// ranges.
Entry thaw(const v1::Entry& entry);
ir::Module thaw(const v1::Module& module);

}  // namespace lanewise::saved
