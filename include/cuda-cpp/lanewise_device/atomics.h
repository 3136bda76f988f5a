// The atomic functions. Every scope is served by the widest.
#pragma once

#include "primitives.h"

#define __LANEWISE_SCOPES(define, name, ...) \
  define(name, "", __VA_ARGS__) define(name##_block, "", __VA_ARGS__) define(name##_system, ".sys", __VA_ARGS__)
#define __LANEWISE_UPDATE(name, scope, op, type)                    \
  __LANEWISE_WEAK __device__ type name(type* address, type value) { \
    return __lanewise_op<type>(op scope, address, value);           \
  }
#define __LANEWISE_SWAP(name, scope, type)                                         \
  __LANEWISE_WEAK __device__ type name(type* address, type expected, type value) { \
    return __lanewise_op<type>("atomic_cas" scope, address, expected, value);      \
  }
#define __LANEWISE_ATOMIC(name, op, type) __LANEWISE_SCOPES(__LANEWISE_UPDATE, name, op, type)
#define __LANEWISE_INTEGER_ATOMIC(name, op) \
  __LANEWISE_ATOMIC(name, op, int)          \
  __LANEWISE_ATOMIC(name, op, unsigned)     \
  __LANEWISE_ATOMIC(name, op, unsigned long long)
#define __LANEWISE_WIDE_ATOMIC(name, op) __LANEWISE_INTEGER_ATOMIC(name, op) __LANEWISE_ATOMIC(name, op, long long)

__LANEWISE_INTEGER_ATOMIC(atomicAdd, "atomic_add")
__LANEWISE_ATOMIC(atomicAdd, "atomic_add", float)
__LANEWISE_ATOMIC(atomicAdd, "atomic_add", double)
__LANEWISE_ATOMIC(atomicSub, "atomic_sub", int)
__LANEWISE_ATOMIC(atomicSub, "atomic_sub", unsigned)
__LANEWISE_INTEGER_ATOMIC(atomicExch, "atomic_exch")
__LANEWISE_ATOMIC(atomicExch, "atomic_exch", float)
__LANEWISE_WIDE_ATOMIC(atomicMin, "atomic_min")
__LANEWISE_WIDE_ATOMIC(atomicMax, "atomic_max")
__LANEWISE_WIDE_ATOMIC(atomicAnd, "atomic_and")
__LANEWISE_WIDE_ATOMIC(atomicOr, "atomic_or")
__LANEWISE_WIDE_ATOMIC(atomicXor, "atomic_xor")
__LANEWISE_ATOMIC(atomicInc, "atomic_inc", unsigned)
__LANEWISE_ATOMIC(atomicDec, "atomic_dec", unsigned)
__LANEWISE_SCOPES(__LANEWISE_SWAP, atomicCAS, unsigned short)
__LANEWISE_SCOPES(__LANEWISE_SWAP, atomicCAS, int)
__LANEWISE_SCOPES(__LANEWISE_SWAP, atomicCAS, unsigned)
__LANEWISE_SCOPES(__LANEWISE_SWAP, atomicCAS, unsigned long long)

// A vector is atomic in each element, not as a whole.
#define __LANEWISE_ADD_VECTORS(name, ...)                                                                \
  __LANEWISE_WEAK __device__ float2 name(float2* to, float2 value) {                                     \
    return {name(&to->x, value.x), name(&to->y, value.y)};                                               \
  }                                                                                                      \
  __LANEWISE_WEAK __device__ float4 name(float4* to, float4 value) {                                     \
    return {name(&to->x, value.x), name(&to->y, value.y), name(&to->z, value.z), name(&to->w, value.w)}; \
  }
__LANEWISE_SCOPES(__LANEWISE_ADD_VECTORS, atomicAdd, )

#undef __LANEWISE_ADD_VECTORS
#undef __LANEWISE_WIDE_ATOMIC
#undef __LANEWISE_INTEGER_ATOMIC
#undef __LANEWISE_ATOMIC
#undef __LANEWISE_SWAP
#undef __LANEWISE_UPDATE
#undef __LANEWISE_SCOPES

namespace __lanewise {

/// Replaces a word by what `change` makes of it, atomically, and gives the old one.
template <class Word, class Change>
__device__ Word update(Word* address, Change change) {
  Word expected = 0;
  for (;;) {
    const Word seen = __lanewise_op<Word>("atomic_cas", address, expected, Word(change(expected)));
    if (seen == expected) return seen;
    expected = seen;
  }
}

}  // namespace __lanewise
