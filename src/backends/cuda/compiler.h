// From the front end's IR to CUDA C++, PTX or machine code. None of this needs a GPU.
#pragma once

#include <string>
#include <string_view>

#include "backends/cuda/nvrtc.h"
#include "codegen/c/printer.h"

namespace lanewise::cuda {

/// The defaults stand for a GPU where there is none.
struct Target {
  int architecture = 90;
  int driver_major = 13;

  const Nvrtc& nvrtc() const { return Nvrtc::find(architecture, driver_major); }
  /// For a cache.
  std::string key() const;
};

/// A compiled kernel, with what a launch must know about it.
struct Binary {
  std::string kernel_name;
  c::Signature signature;
  std::string image;

  /// For the disk cache.
  std::string packed() const;
  static Binary unpacked(std::string_view bytes);
};

/// Throws `CompileError` if they take more than CUDA allows.
void check_shared_arrays(const ir::Module& module);

c::Source to_cuda(const ir::Module& module, const ir::Assumptions& assumptions);
/// Any warnings of NVRTC's come first, as comments.
std::string to_ptx(const ir::Module& module, const ir::Assumptions& assumptions, const Target& target);
Binary compile(const ir::Module& module, const ir::Assumptions& assumptions, const Target& target);

}  // namespace lanewise::cuda
