// A kernel's parameter that is too large to pass number by number lies in memory, of which a launch has one copy.
#pragma once

#include "frontend/cuda/kernels.h"

namespace lanewise::frontend::cuda {

/// The most numbers and pointers of one parameter that become arguments.
inline constexpr size_t kMostPartsOfParameter = 256;

/// What the number or pointer that is the binding `index` stands for in the kernel's `function`.
ir::Expr value_of_binding(const LoweredKernel& kernel, const ir::Function& function, size_t index);

/// Once its calls are inlined. If the kernel only reads such a parameter, the parts that it reads at known places
/// become arguments after all, so that pointers among them are traced. If not, each thread takes a copy of its own.
void settle_large_parameters(ir::Module& module, const LoweredKernel& kernel);

}  // namespace lanewise::frontend::cuda
