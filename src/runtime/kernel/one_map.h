// Compiled code and the tools tell by addresses whether arrays overlap, which two maps of one file would defeat.
#pragma once

#include "runtime/kernel/arguments.h"
#include "runtime/kernel/kernel_state.h"

namespace lanewise::runtime {

/// For a device that uses host memory in place. Arguments that have written bytes of a file in common all get their
/// addresses in one writable map of it. If no argument's map holds them all they stay as they are, unless the kernel
/// asks how far apart arrays lie: then this throws `LaunchError`.
void pass_through_one_map(const KernelState& kernel, Arguments& arguments);

}  // namespace lanewise::runtime
