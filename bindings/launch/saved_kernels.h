// Python's kernels as the C++ API's, and the other way round.
#pragma once

#include <nanobind/nanobind.h>

#include <string>

#include "lanewise/kernel.h"
#include "lanewise/saved.h"

namespace lanewise::bindings {

bool is_kernel(nanobind::handle value);

/// `kernel` is a `lanewise.Kernel`. One that declares no signature is typed by the launches that need it, which take
/// the GIL to do so. Throws `Error` for a device function, and for a kernel that captures a device array.
Kernel kernel_of(nanobind::handle kernel);

/// A `lanewise.Kernel` with the signatures that `kernel` has now.
nanobind::object to_python(const std::string& name, const Kernel& kernel);
nanobind::dict to_python(const KernelSet& kernels);

}  // namespace lanewise::bindings
