// From a kernel and its arguments to work on a queue.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "lanewise/event.h"
#include "runtime/kernel/kernel_state.h"

namespace lanewise::runtime {

// Each of these uses up `arguments`, which have the kernel's types. Whatever is wrong with a launch is thrown as a
// `LaunchError` before anything is queued.

/// `kernel[...](...)`: waits if an argument is host memory, or the kernel is compiled for debugging. Without a queue
/// it runs on the default queue of its arrays' device, or else of the default device. With `waits` it waits in any
/// case, unless the queue is being captured.
void launch(KernelState& kernel, const LaunchShape& shape, Arguments& arguments, QueueState* queue, bool waits = false);

/// Never waits.
Event submit(KernelState& kernel, const LaunchShape& shape, Arguments& arguments, QueueState& queue,
             std::span<const Event> depends);

/// The code that a first launch with these arguments would run.
std::string source_for(const KernelState& kernel, std::string_view format, Dim3 grid, std::optional<Dim3> block,
                       Arguments& arguments);

}  // namespace lanewise::runtime
