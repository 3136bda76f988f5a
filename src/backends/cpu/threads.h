// What the CPU back end needs from the system's threads.
#pragma once

namespace lanewise::cpu {

/// LANEWISE_THREADS, or else the cores that the process may use. Throws `DeviceError` if the variable is no count.
int thread_count();

/// Runs `function` on a new, detached thread that can run any kernel and takes no signals. False if the system refuses.
bool start_thread(void (*function)());

/// Whether the calling thread has enough stack left to run any kernel.
bool has_stack_for_kernels();

}  // namespace lanewise::cpu
