#pragma once

#include <nanobind/nanobind.h>

namespace lanewise::bindings {

void bind_emit(nanobind::module_& module);

}  // namespace lanewise::bindings
