// Every guard has a call on its cold path. If that could change registers, LLVM would split each live range around it,
// which makes code longer and slower to compile.
#pragma once

namespace lanewise::cpu {

inline constexpr const char* kColdAccessName = "cold_access_lanes";

/// `access_lanes` in LLVM's `preserve_all` convention: it changes only rax, r11 and what AVX-512 adds.
void* cold_access_lanes();

}  // namespace lanewise::cpu
