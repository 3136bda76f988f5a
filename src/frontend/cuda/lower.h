// From Clang's syntax trees of CUDA C++, parsed for the device, to IR.
#pragma once

#include <span>
#include <string>

#include "ir/image.h"

namespace clang {
class ASTContext;
}

namespace lanewise::frontend::cuda {

struct LoweringOptions {
  bool fast_math = false;
  bool fuses_products = true;  ///< Unless `--fmad=false`.
  /// If set, the image has no kernels but this `extern "C"` device function, in the form of `ir/exports.h`.
  std::string exported = {};
};

/// Every kernel and device variable that `units` define. Several units call each other's functions, as with `-rdc`.
/// Throws `CompileError` at the first thing that a kernel needs and that is not supported.
ir::Image lower(std::span<clang::ASTContext* const> units, const LoweringOptions& options);

/// For an executable, whose `image` that has made: adds a build for the debugger of each kernel that runs
/// any of the user's code. One that needs inlining to compile, or is then too large, gets none.
void add_debug_builds(ir::Image& image, std::span<clang::ASTContext* const> units, const LoweringOptions& options);

}  // namespace lanewise::frontend::cuda
