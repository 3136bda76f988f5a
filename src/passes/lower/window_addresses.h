#pragma once

#include <map>

#include "ir/module.h"

namespace lanewise::passes {

/// The place in the windows of `ir/addresses.h` of each shared and local buffer whose `Address` the module takes. With
/// `constants`, also of such constant buffers.
std::map<ir::BufferId, int64_t> window_addresses(const ir::Module& module, bool constants);

/// Leaves `Address` only of global buffers, as no other has one address for all threads.
///
///     p = address(tile)      =>      p = 281474976710656
///
/// Needs `resolve_buffers`.
void place_in_windows(ir::Module& module);

/// For a debug build, where the others keep their real addresses so that a debugger can follow pointers to them. Each
/// function starts by putting those in variables, which may differ from lane to lane. Needs `resolve_buffers`.
void hoist_addresses(ir::Module& module);

}  // namespace lanewise::passes
