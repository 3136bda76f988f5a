// A placeholder until the front end is written: it finds no kernels.
#include "frontend/cuda/lower.h"

namespace lanewise::frontend::cuda {

ir::Image lower(std::span<clang::ASTContext* const> /*units*/, const LoweringOptions& /*options*/) { return {}; }

}  // namespace lanewise::frontend::cuda
