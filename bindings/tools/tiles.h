// The parts of the extension module that serve writers of tiled kernels.
#pragma once

#include <nanobind/nanobind.h>

namespace lanewise::bindings {

void bind_layouts(nanobind::module_& module);
void bind_inspector(nanobind::module_& module);

}  // namespace lanewise::bindings
