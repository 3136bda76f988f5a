// Whether the host's side of a copy can be used without a crash.
#pragma once

#include <cstddef>

namespace lanewise::cudart {

bool host_can_read(const void* first, size_t bytes);
bool host_can_write(const void* first, size_t bytes);

}  // namespace lanewise::cudart
