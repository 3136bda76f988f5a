// The one way from the bindings up into the Python package.
#pragma once

#include <nanobind/nanobind.h>

namespace lanewise::bindings {

/// What `python/lanewise/_hooks.py` has under this name.
nanobind::object hook(const char* name);

void bind_hooks(nanobind::module_& module);

}  // namespace lanewise::bindings
