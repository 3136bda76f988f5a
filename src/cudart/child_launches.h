// Launches that kernels make: see `lanewise_device/launches.h`.
#pragma once

#include <functional>

#include "cudart/images.h"
#include "cudart/work.h"

namespace lanewise::cudart {

/// Calls `launch`. If `parent` can launch kernels, it then waits for it, and runs those on the same queue.
void launch_with_children(Function& parent, runtime::QueueState& queue, const std::function<void()>& launch);

}  // namespace lanewise::cudart
