#include "frontend/cuda/lower.h"

#include "frontend/cuda/program.h"
#include "support/large_stack.h"

namespace lanewise::frontend::cuda {

ir::Image lower(std::span<clang::ASTContext* const> units, const LoweringOptions& options) {
  return on_large_stack([&] {
    Program program(units, options);
    program.lower();
    return make_image(program);
  });
}

}  // namespace lanewise::frontend::cuda
