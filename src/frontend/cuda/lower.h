// From Clang's syntax trees of CUDA C++, parsed for the device, to IR.
#pragma once

#include <span>

#include "ir/image.h"

namespace clang {
class ASTContext;
}

namespace lanewise::frontend::cuda {

struct LoweringOptions {
  bool fast_math = false;
  bool fuses_products = true;  ///< Unless `--fmad=false`.
};

/// Every kernel and device variable that `units` define. Several units call each other's functions, as with `-rdc`.
/// Throws `CompileError` at the first thing that a kernel needs and that is not supported.
ir::Image lower(std::span<clang::ASTContext* const> units, const LoweringOptions& options);

/// For an executable, whose `image` that has made: adds a build for the debugger of each kernel that is not a
/// library's. One that needs inlining to compile, or is then too large, gets none.
void add_debug_builds(ir::Image& image, std::span<clang::ASTContext* const> units, const LoweringOptions& options);

}  // namespace lanewise::frontend::cuda
