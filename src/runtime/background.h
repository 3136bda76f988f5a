// Work that nobody waits for, such as compiling code that may turn out to be faster.
#pragma once

#include <functional>

namespace lanewise::runtime {

/// Starts `work`, which throws nothing, on a thread of its own and a large stack. It is critical work, so a fork or an
/// exit waits for it, and it must be short. It finds no settings. False if other such work is running, or if none may
/// begin now.
bool start_in_background(std::function<void()> work) noexcept;

/// Waits for such work, and lets no more begin.
void end_background_work();

}  // namespace lanewise::runtime
