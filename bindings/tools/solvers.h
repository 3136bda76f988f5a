#pragma once

#include <nanobind/nanobind.h>

namespace lanewise::bindings {

void bind_solvers(nanobind::module_& module);

}  // namespace lanewise::bindings
