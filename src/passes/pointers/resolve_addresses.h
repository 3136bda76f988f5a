#pragma once

#include <map>
#include <optional>

#include "ir/module.h"

namespace lanewise::passes {

struct AddressOptions {
  /// A write that is traced to one of these fails. Each comes with its size.
  std::map<ir::BufferId, int64_t> constants = {};
  /// `Address` is left of shared and local buffers too, for the passes of `lower/window_addresses.h`.
  bool keeps_addresses = false;
  /// If set, these are all the global buffers that a pointer can lead to, so the process's allocations are not
  /// searched. Each comes with the address at which it ends.
  std::optional<std::map<ir::BufferId, ir::Expr>> only_memory = {};
};

/// Takes a module from the form of `addressing.h` to the ordinary one, in which an access has a buffer and counts its
/// offset in elements.
///
///     x = load.float32(memory, address(a) + 4 * i)    =>      x = load.float32(a, i)
///     y = load.float32(memory, p)                             if not(reachable(p, 4)): raise
///                                                             if ne(and(p, 3), 0): raise
///                                                             y = load.float32(memory, shr(p, 2))
///
/// `trace_pointers` finds the buffers. Any other pointer is looked for among the shared and local buffers whose
/// addresses the code still has a use for, and then among the process's allocations. An access that may be misaligned
/// is tested. The local objects of functions other than the kernel, which are recursive, move to a stack. Afterwards
/// `Address` is left only of global and constant buffers, whose addresses the launch must supply.
void resolve_addresses(ir::Module& module, const AddressOptions& options = {});

}  // namespace lanewise::passes
