// NVTX's ranges for C++.
#pragma once

#include <string>

#include "nvToolsExt.h"

namespace nvtx3 {

class scoped_range {
 public:
  explicit scoped_range(const char* message = "") { nvtxRangePushA(message); }
  explicit scoped_range(const std::string& message) : scoped_range(message.c_str()) {}
  scoped_range(const scoped_range&) = delete;
  scoped_range& operator=(const scoped_range&) = delete;
  ~scoped_range() { nvtxRangePop(); }
};

inline void mark(const char* message) { nvtxMarkA(message); }
inline void mark(const std::string& message) { mark(message.c_str()); }

}  // namespace nvtx3

#define NVTX3_FUNC_RANGE() const ::nvtx3::scoped_range __nvtx3_range(__func__)
