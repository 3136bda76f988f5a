#pragma once

#include <memory>

#include "runtime/backend.h"

namespace lanewise::opencl {

/// Opens no library and starts no thread.
std::unique_ptr<runtime::Backend> make_backend();

}  // namespace lanewise::opencl
