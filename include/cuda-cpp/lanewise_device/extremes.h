// The instructions for dynamic programming: a least or greatest value with one more step. The host has them too.
#pragma once

#include "weak.h"

namespace __lanewise {

template <bool is_max, class Part>
__host__ __device__ bool first_wins(unsigned a, unsigned b) {
  return is_max ? Part(a) >= Part(b) : Part(a) <= Part(b);
}

/// For each `Part` of the words, the better of `a + more` and `b`.
template <bool is_max, class Part>
__host__ __device__ unsigned extreme(unsigned a, unsigned b, unsigned more = 0) {
  const unsigned low = first_wins<is_max, Part>(a + more, b) ? a + more : b;
  if (sizeof(Part) == 4) return low;
  const unsigned sum = (a >> 16) + (more >> 16);
  return (first_wins<is_max, Part>(sum, b >> 16) ? sum : b >> 16) << 16 | (low & 0xffff);
}

}  // namespace __lanewise

#define __LANEWISE_EXTREME(Word) __LANEWISE_WEAK __host__ __device__ Word
#define __LANEWISE_OF_ANY_SIGN(which, is_max, suffix, Word, Part)                         \
  __LANEWISE_EXTREME(Word) __vi##which##3_##suffix(Word a, Word b, Word c) {              \
    return __lanewise::extreme<is_max, Part>(__lanewise::extreme<is_max, Part>(a, b), c); \
  }                                                                                       \
  __LANEWISE_EXTREME(Word) __viadd##which##_##suffix(Word a, Word b, Word c) {            \
    return __lanewise::extreme<is_max, Part>(a, c, b);                                    \
  }
#define __LANEWISE_SIGNED(which, is_max, suffix, Word, Part)                            \
  __LANEWISE_OF_ANY_SIGN(which, is_max, suffix, Word, Part)                             \
  __LANEWISE_EXTREME(Word) __vi##which##_##suffix##_relu(Word a, Word b) {              \
    return __lanewise::extreme<true, Part>(__lanewise::extreme<is_max, Part>(a, b), 0); \
  }                                                                                     \
  __LANEWISE_EXTREME(Word) __vi##which##3_##suffix##_relu(Word a, Word b, Word c) {     \
    return __lanewise::extreme<true, Part>(__vi##which##3_##suffix(a, b, c), 0);        \
  }                                                                                     \
  __LANEWISE_EXTREME(Word) __viadd##which##_##suffix##_relu(Word a, Word b, Word c) {   \
    return __lanewise::extreme<true, Part>(__viadd##which##_##suffix(a, b, c), 0);      \
  }
#define __LANEWISE_TELLING(which, is_max, letter, sign)                                                       \
  __LANEWISE_EXTREME(sign int) __vib##which##_##letter##32(sign int a, sign int b, bool* is_first) {          \
    return (*is_first = __lanewise::first_wins<is_max, sign int>(a, b)) ? a : b;                              \
  }                                                                                                           \
  __LANEWISE_EXTREME(unsigned) __vib##which##_##letter##16x2(unsigned a, unsigned b, bool* high, bool* low) { \
    *high = __lanewise::first_wins<is_max, sign short>(a >> 16, b >> 16);                                     \
    *low = __lanewise::first_wins<is_max, sign short>(a, b);                                                  \
    return __lanewise::extreme<is_max, sign short>(a, b);                                                     \
  }
#define __LANEWISE_EXTREMES(which, is_max)                               \
  __LANEWISE_SIGNED(which, is_max, s32, int, int)                        \
  __LANEWISE_SIGNED(which, is_max, s16x2, unsigned, short)               \
  __LANEWISE_OF_ANY_SIGN(which, is_max, u32, unsigned, unsigned)         \
  __LANEWISE_OF_ANY_SIGN(which, is_max, u16x2, unsigned, unsigned short) \
  __LANEWISE_TELLING(which, is_max, s, signed)                           \
  __LANEWISE_TELLING(which, is_max, u, unsigned)
__LANEWISE_EXTREMES(max, true)
__LANEWISE_EXTREMES(min, false)
#undef __LANEWISE_EXTREMES
#undef __LANEWISE_TELLING
#undef __LANEWISE_SIGNED
#undef __LANEWISE_OF_ANY_SIGN
#undef __LANEWISE_EXTREME
