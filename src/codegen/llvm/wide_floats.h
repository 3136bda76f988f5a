// Instructions of AVX-512 that do in one step what a formula does in several, with the same bits.
#pragma once

#include "codegen/llvm/builder.h"

namespace lanewise::cpu {

/// Whether the functions below take `floats`: a vector that fills one or more registers of 512 bits.
bool fills_wide_registers(const Builder& b, const Value* floats);

/// The lesser or greater of each pair, where -0 is less than 0. Of a number and a quiet NaN it is the number.
Value* wide_extreme(Builder& b, bool is_least, Value* x, Value* y);
/// `x` times 2 to the power of the whole number `n`, rounded once.
Value* wide_scale(Builder& b, Value* x, Value* n);
/// The magnitude of `x` is its mantissa, from 1 up to 2, times 2 to the power of its exponent.
Value* wide_mantissa(Builder& b, Value* x);
Value* wide_exponent(Builder& b, Value* x);

}  // namespace lanewise::cpu
