#pragma once

#include <mutex>

namespace lanewise {

/// One mutex that `fork` waits for, so that no child finds it locked. It is for brief sections that take no other lock
/// of ours, on threads that a fork cannot stop otherwise.
std::mutex& fork_safe_mutex();

}  // namespace lanewise
