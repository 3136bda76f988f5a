// Copies and fills of device memory. Those with strides take a kernel, which is compiled when it is first needed.
#pragma once

#include <mutex>

#include "backends/cuda/context.h"
#include "runtime/backend.h"

namespace lanewise::cuda {

/// Its functions need the context's scope.
class Transfers {
 public:
  explicit Transfers(Context& context) : context_(context) {}

  void copy(const runtime::Transfer& transfer, StreamHandle stream);
  void fill(const runtime::Transfer& transfer, StreamHandle stream);
  /// Fills with one of the driver's memsets, if one will do.
  static bool set(const runtime::Transfer& transfer, StreamHandle stream);

 private:
  FunctionHandle strided_copy();

  Context& context_;
  std::mutex mutex_;
  FunctionHandle strided_copy_ = {};
};

}  // namespace lanewise::cuda
