// Tells Python code of what the interpreter compiles and runs.
#pragma once

#include <nanobind/nanobind.h>

namespace lanewise::bindings {

void bind_audit(nanobind::module_& module);

}  // namespace lanewise::bindings
