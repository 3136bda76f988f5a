// Ctrl-C during work that cannot look for it, such as LLVM's, NVRTC's or an OpenCL driver's.
#pragma once

#include <functional>
#include <string>

namespace lanewise::runtime {

/// Returns `work()`, which runs on a large stack, and on another thread while this one asks the host for interrupts. If
/// the host throws, the work is abandoned: it goes on to its end unheeded, so it must own whatever it uses.
/// The caller is in `CriticalWork`, and is `Blocking`.
std::string run_interruptibly(std::function<std::string()> work);

/// Whether any is still running.
bool has_abandoned_work();

}  // namespace lanewise::runtime
