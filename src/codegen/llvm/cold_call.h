// Every guard has a call on its cold path. If that could change registers, LLVM would keep values on the stack in the
// loops around it, and split each live range there, which makes code longer and slower to compile.
#pragma once

#include <string_view>

namespace lanewise::cpu {

/// Each calls the function in r10 with the arguments that it was given, and changes no register but the result's: rax
/// for the first, and the first vector register for the second.
inline constexpr const char *kColdCallName = "cold_call", *kColdMathsCallName = "cold_maths_call";

/// Null for any other name.
void* find_cold_call(std::string_view name);

}  // namespace lanewise::cpu
