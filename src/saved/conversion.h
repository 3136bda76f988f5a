// Between the IR and the frozen structures of the saved format.
#pragma once

#include "saved/file.h"
#include "saved/format.h"

namespace lanewise::saved {

/// Throws `Invalid` if the format has no place for something, such as an inlined function.
v1::Entry freeze(const Entry& entry);

/// Throws `Invalid` at an unknown name. The modules still need `validate`, and their nodes know only their types'
/// ranges.
Entry thaw(const v1::Entry& entry);

}  // namespace lanewise::saved
