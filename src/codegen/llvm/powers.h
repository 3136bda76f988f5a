#pragma once

#include "codegen/llvm/builder.h"

namespace lanewise::cpu {

/// `pow`, in which the usual exponents are products and square roots. That goes by the exponent's value, so the bits
/// are the same whether or not a build knows it.
Value* power(Builder& b, Value* x, Value* y, const Mask& active);

}  // namespace lanewise::cpu
