#pragma once

#include <unordered_map>

#include "ir/module.h"

namespace lanewise::instrument {

/// Numbers the statements of a body without calls. Two that a block's threads may run with no barrier between them get
/// the same number, provided that all threads reach each barrier together.
std::unordered_map<const ir::Statement*, size_t> find_phases(const ir::Block& body);

}  // namespace lanewise::instrument
