// What the probes of a CUDA C++ kernel know of how an access was written.
#pragma once

#include <string_view>

#include "instrument/probes.h"

namespace lanewise::instrument {

/// Empty if it takes several lines, or its source is not known.
std::string_view text_of(const ir::Module& module, ir::Span span);

/// Whether the access is `name[...]` and no more, so that its indices say which element it uses.
bool is_plain_subscript(const ir::Module& module, const Probe& access, const ir::Expr& buffer);

/// Sets `Probe::is_volatile`.
void mark_volatile_accesses(Instrumented& kernel);

/// If `branch` is the test before an access through a pointer that was traced to no array: the address.
ir::Expr tested_address(const ir::If& branch);

}  // namespace lanewise::instrument
