#pragma once

#include <memory>

#include "runtime/backend.h"

namespace lanewise::cpu {

/// Work that is sure to be tiny runs at once if the stream is idle; all other work goes to the scheduler.
std::unique_ptr<runtime::Stream> make_stream(runtime::Listener& listener, uintptr_t handle);

}  // namespace lanewise::cpu
