#pragma once

#include "bindings/host.h"
#include "bindings/objects.h"
#include "instrument/session.h"

namespace lanewise::bindings {

/// A Python callable as a tool's progress function, which may be called and dropped without the GIL.
inline instrument::Progress progress_of(nanobind::handle callable) {
  return [held = share_object(callable)](const std::string& kernel, uint64_t done, uint64_t total) {
    const nanobind::gil_scoped_acquire gil;
    nanobind::handle(static_cast<PyObject*>(held.get()))(decode(kernel), done, total);
  };
}

}  // namespace lanewise::bindings
