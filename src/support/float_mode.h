#pragma once

#include <xmmintrin.h>

#include <cfenv>
#include <optional>

namespace lanewise {

/// While it lives, this thread rounds to the nearest, keeps subnormal numbers and traps nothing, as a GPU does. A
/// library that was built with -ffast-math leaves a process in another mode, and threads inherit it.
class StandardFloatMode {
 public:
  StandardFloatMode() {
    if ((_mm_getcsr() & ~_MM_EXCEPT_MASK) == _MM_MASK_MASK) [[likely]]
      return;
    std::fegetenv(&callers_.emplace());
    std::fesetenv(FE_DFL_ENV);
  }
  StandardFloatMode(const StandardFloatMode&) = delete;
  StandardFloatMode& operator=(const StandardFloatMode&) = delete;
  ~StandardFloatMode() {
    if (callers_) std::fesetenv(&*callers_);
  }

 private:
  std::optional<std::fenv_t> callers_;
};

}  // namespace lanewise
