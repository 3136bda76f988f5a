// Kernels as source text in a dialect of C.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "codegen/c/dialect.h"
#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::c {

/// Where the first thread that raises an exception says so.
struct FaultRecord {
  /// What CUDA code sets `raised` to once it has written the rest, since the host may look while the kernel runs.
  static constexpr uint32_t kWhole = 2;

  uint32_t raised = 0;
  ir::SiteId site = 0;
  Dim3 block, thread;
};

/// How a printed kernel is launched. Its parameters are, in this order:
struct Signature {
  /// some of `Module::inputs`, each read from the low end of its word; where pointers have address spaces, an array is
  /// a buffer and then a 64-bit offset in bytes;
  std::vector<uint32_t> inputs;
  /// if it has a grid barrier, the address of a 64-bit zero, which no other launch uses meanwhile and which ends as 0;
  bool takes_grid = false;
  /// if it may raise under `debug`, the address of a `FaultRecord` that has not been raised.
  bool takes_fault = false;
  /// in a dialect with address spaces, dynamic shared memory if it uses that, and its size, in 32 bits, if it asks.
  bool takes_shared = false, takes_shared_bytes = false;
};

struct Source {
  std::string text;  ///< Needs no header.
  std::string kernel_name;
  Signature signature;
};

/// Prints a module that `passes::prepare_for_c` has prepared under the same assumptions.
Source print(const ir::Module& module, const ir::Assumptions& assumptions, const Dialect& dialect);

}  // namespace lanewise::c
