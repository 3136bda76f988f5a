#pragma once

#include <nanobind/nanobind.h>

#include <memory>

namespace lanewise::bindings {

/// A reference to `object` that may be dropped with or without the GIL.
std::shared_ptr<void> share_object(nanobind::handle object);

}  // namespace lanewise::bindings
