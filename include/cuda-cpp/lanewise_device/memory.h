// Loads and stores with cache hints, which the twin does not need, and the address spaces.
#pragma once

#include "primitives.h"

namespace __lanewise {

constexpr unsigned long long kSharedWindow = 1ULL << 48, kLocalWindow = 2ULL << 48;

/// Code that reaches this gets those windows even where it would otherwise see real addresses.
[[clang::annotate("lanewise_windows")]] __device__ inline void use_windows() {}

__device__ inline bool lies_in(const void* pointer, unsigned long long window) {
  use_windows();
  return reinterpret_cast<unsigned long long>(pointer) >> 32 == window >> 32;
}

/// A load that a loop may poll with.
template <class Type>
__device__ Type load_afresh(const Type* from) {
  if constexpr (__is_scalar(Type)) {
    return *const_cast<const volatile Type*>(from);
  } else {
    return *from;
  }
}

}  // namespace __lanewise

#define __LANEWISE_LOAD(name, value)       \
  template <class Type>                    \
  __device__ Type name(const Type* from) { \
    return value;                          \
  }
__LANEWISE_LOAD(__ldg, *from)
__LANEWISE_LOAD(__ldca, *from)
__LANEWISE_LOAD(__ldcs, *from)
__LANEWISE_LOAD(__ldlu, *from)
__LANEWISE_LOAD(__ldcg, __lanewise::load_afresh(from))
__LANEWISE_LOAD(__ldcv, __lanewise::load_afresh(from))
#undef __LANEWISE_LOAD

#define __LANEWISE_STORE(name)                                                      \
  template <class Type>                                                             \
  __device__ void name(Type* to, typename __lanewise::Identity<Type>::type value) { \
    *to = value;                                                                    \
  }
__LANEWISE_STORE(__stwb)
__LANEWISE_STORE(__stcg)
__LANEWISE_STORE(__stcs)
__LANEWISE_STORE(__stwt)
#undef __LANEWISE_STORE

/// Only a hint to the caches.
__device__ inline void* __nv_associate_access_property(const void* pointer, unsigned long long) {
  return const_cast<void*>(pointer);
}

/// How many atomic stores of 16 bytes in inline PTX have begun, and how many have ended.
__device__ inline unsigned* __lanewise_wide_store_counts() {
  static unsigned counts[2];
  return counts;
}

__device__ inline unsigned __isShared(const void* p) { return __lanewise::lies_in(p, __lanewise::kSharedWindow); }
/// Each block is a cluster of its own.
__device__ inline unsigned __isClusterShared(const void* p) { return __isShared(p); }
__device__ inline unsigned __isLocal(const void* p) { return __lanewise::lies_in(p, __lanewise::kLocalWindow); }
__device__ inline unsigned __isGlobal(const void* p) { return !__isShared(p) && !__isLocal(p); }
__device__ inline unsigned __isConstant(const void*) {
  __lanewise_unsupported("__isConstant");
  return 0;
}
__device__ inline unsigned __isGridConstant(const void*) {
  __lanewise_unsupported("__isGridConstant");
  return 0;
}

#define __LANEWISE_SPACE(space, window)                                            \
  __device__ inline __SIZE_TYPE__ __cvta_generic_to_##space(const void* pointer) { \
    if (window != 0) __lanewise::use_windows();                                    \
    return reinterpret_cast<__SIZE_TYPE__>(pointer) - window;                      \
  }                                                                                \
  __device__ inline void* __cvta_##space##_to_generic(__SIZE_TYPE__ address) {     \
    if (window != 0) __lanewise::use_windows();                                    \
    return reinterpret_cast<void*>(address + window);                              \
  }
__LANEWISE_SPACE(global, 0)
__LANEWISE_SPACE(constant, 0)
__LANEWISE_SPACE(shared, __lanewise::kSharedWindow)
__LANEWISE_SPACE(local, __lanewise::kLocalWindow)
#undef __LANEWISE_SPACE
