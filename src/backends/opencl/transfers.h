// Copies and fills with any strides.
#pragma once

#include <mutex>

#include "backends/opencl/commands.h"
#include "runtime/backend.h"

namespace lanewise::opencl {

/// Holds one device's kernel for strided copies, which it builds when that is first needed.
class Transfers {
 public:
  /// As the functions of `runtime::Stream`, but they never block.
  void copy(const runtime::Transfer& transfer, runtime::Direction direction, Commands& commands);
  void fill(const runtime::Transfer& transfer, Commands& commands);

 private:
  void copy_within(const runtime::Transfer& transfer, const Place& target, const Place& source, Commands& commands);

  std::mutex mutex_;
  Owned<ProgramObject> program_;
  Owned<KernelObject> kernel_;
};

}  // namespace lanewise::opencl
