// The arithmetic of the types of small_float.h, which includes this for each format. A float has more than twice their
// digits, so a sum, product, quotient or root that is computed as a float and rounded again is still correctly rounded.

// A formula has the operands as the floats `a` and `b`.
#define __LANEWISE_UNARY(where, name, pair_name, formula) \
  where inline __LANEWISE_ONE name(__LANEWISE_ONE x) {    \
    const float a = __lanewise::wide(x);                  \
    return __LANEWISE_NEAREST(formula);                   \
  }                                                       \
  where inline __LANEWISE_TWO pair_name(__LANEWISE_TWO v) { return {name(v.x), name(v.y)}; }
#define __LANEWISE_BINARY(name, variant, formula)                                           \
  __LANEWISE_ANYWHERE __LANEWISE_ONE name##variant(__LANEWISE_ONE x, __LANEWISE_ONE y) {    \
    const float a = __lanewise::wide(x), b = __lanewise::wide(y);                           \
    return __LANEWISE_NEAREST(formula);                                                     \
  }                                                                                         \
  __LANEWISE_ANYWHERE __LANEWISE_TWO name##2##variant(__LANEWISE_TWO v, __LANEWISE_TWO w) { \
    return {name##variant(v.x, w.x), name##variant(v.y, w.y)};                              \
  }
#define __LANEWISE_ARITHMETIC(name, formula) \
  __LANEWISE_BINARY(name, , formula)         \
  __LANEWISE_BINARY(name, _rn, formula)      \
  __LANEWISE_BINARY(name, _sat, __lanewise::within_unit(formula))
__LANEWISE_ARITHMETIC(__hadd, a + b)
__LANEWISE_ARITHMETIC(__hsub, a - b)
__LANEWISE_ARITHMETIC(__hmul, (a * b))
__LANEWISE_BINARY(__hdiv, , a / b)
__LANEWISE_BINARY(__hmin, , __lanewise::lesser(a, b))
__LANEWISE_BINARY(__hmax, , -__lanewise::lesser(-a, -b))
__LANEWISE_BINARY(__hmin, _nan, a != a || b != b ? a + b : __lanewise::lesser(a, b))
__LANEWISE_BINARY(__hmax, _nan, a != a || b != b ? a + b : -__lanewise::lesser(-a, -b))
__LANEWISE_UNARY(__host__ __device__, __hneg, __hneg2, -a)
__LANEWISE_UNARY(__host__ __device__, __habs, __habs2, __builtin_fabsf(a))
__LANEWISE_ANYWHERE __LANEWISE_TWO __h2div(__LANEWISE_TWO v, __LANEWISE_TWO w) { return __hdiv2(v, w); }

#define __LANEWISE_COMPARE(name, formula)                                                 \
  __LANEWISE_ANYWHERE bool __h##name(__LANEWISE_ONE x, __LANEWISE_ONE y) {                \
    const float a = __lanewise::wide(x), b = __lanewise::wide(y);                         \
    return formula;                                                                       \
  }                                                                                       \
  __LANEWISE_ANYWHERE bool __hb##name##2(__LANEWISE_TWO v, __LANEWISE_TWO w) {            \
    return __h##name(v.x, w.x) && __h##name(v.y, w.y);                                    \
  }                                                                                       \
  __LANEWISE_ANYWHERE __LANEWISE_TWO __h##name##2(__LANEWISE_TWO v, __LANEWISE_TWO w) {   \
    return __LANEWISE_NAME(__floats2, 2_rn)(__h##name(v.x, w.x), __h##name(v.y, w.y));    \
  }                                                                                       \
  __LANEWISE_ANYWHERE unsigned __h##name##2_mask(__LANEWISE_TWO v, __LANEWISE_TWO w) {    \
    return (__h##name(v.x, w.x) ? 0xffffU : 0) | (__h##name(v.y, w.y) ? 0xffff0000U : 0); \
  }
// The second of each is also true of a NaN.
#define __LANEWISE_COMPARISONS(name, formula) \
  __LANEWISE_COMPARE(name, formula) __LANEWISE_COMPARE(name##u, formula || a != a || b != b)
__LANEWISE_COMPARISONS(eq, a == b)
__LANEWISE_COMPARISONS(ne, (a < b) || (a > b))
__LANEWISE_COMPARISONS(lt, a < b)
__LANEWISE_COMPARISONS(le, a <= b)
__LANEWISE_COMPARISONS(gt, a > b)
__LANEWISE_COMPARISONS(ge, a >= b)
__LANEWISE_ANYWHERE bool __hisnan(__LANEWISE_ONE x) { return (x.__x & 0x7fff) > __LANEWISE_FORMAT::kInfinity; }
__LANEWISE_ANYWHERE __LANEWISE_TWO __hisnan2(__LANEWISE_TWO v) { return __hneu2(v, v); }
__LANEWISE_ANYWHERE int __hisinf(__LANEWISE_ONE x) {
  return (x.__x & 0x7fff) != __LANEWISE_FORMAT::kInfinity ? 0 : x.__x > 0x7fff ? -1 : 1;
}

#define __LANEWISE_OPERATOR(type, symbol, function)                                                 \
  __LANEWISE_ANYWHERE type operator symbol(const type& x, const type& y) { return function(x, y); } \
  __LANEWISE_ANYWHERE type& operator symbol##=(type & x, const type & y) { return x = function(x, y); }
#define __LANEWISE_STEP(type, symbol, change, unit)                             \
  __LANEWISE_ANYWHERE type& operator symbol(type & x) { return x change unit; } \
  __LANEWISE_ANYWHERE type operator symbol(type& x, int) {                      \
    const type old = x;                                                         \
    x change unit;                                                              \
    return old;                                                                 \
  }
#define __LANEWISE_RELATION(type, symbol, function) \
  __LANEWISE_ANYWHERE bool operator symbol(const type& x, const type& y) { return function(x, y); }
#define __LANEWISE_OPERATORS(type, both, two, unit)               \
  __LANEWISE_OPERATOR(type, +, __hadd##two)                       \
  __LANEWISE_OPERATOR(type, -, __hsub##two)                       \
  __LANEWISE_OPERATOR(type, *, __hmul##two)                       \
  __LANEWISE_OPERATOR(type, /, __hdiv##two)                       \
  __LANEWISE_STEP(type, ++, +=, unit)                             \
  __LANEWISE_STEP(type, --, -=, unit)                             \
  __LANEWISE_RELATION(type, ==, both##eq##two)                    \
  __LANEWISE_RELATION(type, !=, both##neu##two)                   \
  __LANEWISE_RELATION(type, <, both##lt##two)                     \
  __LANEWISE_RELATION(type, <=, both##le##two)                    \
  __LANEWISE_RELATION(type, >, both##gt##two)                     \
  __LANEWISE_RELATION(type, >=, both##ge##two)                    \
  __LANEWISE_ANYWHERE type operator+(const type& x) { return x; } \
  __LANEWISE_ANYWHERE type operator-(const type& x) { return __hneg##two(x); }
#ifndef __LANEWISE_NO_OPERATORS
__LANEWISE_OPERATORS(__LANEWISE_ONE, __h, , __LANEWISE_NEAREST(1))
#endif
#ifndef __LANEWISE_NO_PAIR_OPERATORS
__LANEWISE_OPERATORS(__LANEWISE_TWO, __hb, 2, __LANEWISE_DUPLICATE(__LANEWISE_NEAREST(1)))
#endif

#ifdef __CUDACC__
#define __LANEWISE_MATHS(name) __LANEWISE_UNARY(__device__, h##name, h2##name, name##f(a))
__LANEWISE_MATHS(sqrt)
__LANEWISE_MATHS(rsqrt)
__LANEWISE_MATHS(exp)
__LANEWISE_MATHS(exp2)
__LANEWISE_MATHS(exp10)
__LANEWISE_MATHS(log)
__LANEWISE_MATHS(log2)
__LANEWISE_MATHS(log10)
__LANEWISE_MATHS(sin)
__LANEWISE_MATHS(cos)
__LANEWISE_MATHS(tanh)
__LANEWISE_MATHS(floor)
__LANEWISE_MATHS(ceil)
__LANEWISE_MATHS(trunc)
__LANEWISE_MATHS(rint)
__LANEWISE_UNARY(__device__, hrcp, h2rcp, 1 / a)
__LANEWISE_UNARY(__device__, htanh_approx, h2tanh_approx, tanhf(a))

#define __LANEWISE_FUSED(variant, formula)                                                                  \
  __device__ inline __LANEWISE_ONE __hfma##variant(__LANEWISE_ONE x, __LANEWISE_ONE y, __LANEWISE_ONE z) {  \
    const __LANEWISE_ONE sum = __LANEWISE_ONE_RAW{__LANEWISE_FORMAT::fma(x.__x, y.__x, z.__x)};             \
    return formula;                                                                                         \
  }                                                                                                         \
  __device__ inline __LANEWISE_TWO __hfma2##variant(__LANEWISE_TWO u, __LANEWISE_TWO v, __LANEWISE_TWO w) { \
    return {__hfma##variant(u.x, v.x, w.x), __hfma##variant(u.y, v.y, w.y)};                                \
  }
__LANEWISE_FUSED(, sum)
__LANEWISE_FUSED(_sat, __LANEWISE_NEAREST(__lanewise::within_unit(__lanewise::wide(sum))))
__LANEWISE_FUSED(_relu, __hmax_nan(sum, __LANEWISE_ONE_RAW{0}))
/// The pairs are complex numbers.
__device__ inline __LANEWISE_TWO __hcmadd(__LANEWISE_TWO u, __LANEWISE_TWO v, __LANEWISE_TWO w) {
  return {__hfma(__hneg(u.y), v.y, __hfma(u.x, v.x, w.x)), __hfma(u.y, v.x, __hfma(u.x, v.y, w.y))};
}

#define __LANEWISE_SHUFFLE(name, selector_type)                                                           \
  __LANEWISE_WEAK __device__ __LANEWISE_ONE name(unsigned mask, __LANEWISE_ONE x, selector_type selector, \
                                                 int width = 32) {                                        \
    return __LANEWISE_ONE_RAW{static_cast<unsigned short>(name(mask, unsigned{x.__x}, selector, width))}; \
  }                                                                                                       \
  __LANEWISE_WEAK __device__ __LANEWISE_TWO name(unsigned mask, __LANEWISE_TWO v, selector_type selector, \
                                                 int width = 32) {                                        \
    return {name(mask, v.x, selector, width), name(mask, v.y, selector, width)};                          \
  }
__LANEWISE_SHUFFLE(__shfl_sync, int)
__LANEWISE_SHUFFLE(__shfl_up_sync, unsigned)
__LANEWISE_SHUFFLE(__shfl_down_sync, unsigned)
__LANEWISE_SHUFFLE(__shfl_xor_sync, int)

__LANEWISE_WEAK __device__ __LANEWISE_ONE atomicAdd(__LANEWISE_ONE* address, __LANEWISE_ONE value) {
  return __LANEWISE_ONE_RAW{__lanewise::update(
      &address->__x, [=](unsigned short old) { return __hadd(__LANEWISE_ONE_RAW{old}, value).__x; })};
}
__LANEWISE_WEAK __device__ __LANEWISE_TWO atomicAdd(__LANEWISE_TWO* address, __LANEWISE_TWO value) {
  return __builtin_bit_cast(__LANEWISE_TWO, __lanewise::update(reinterpret_cast<unsigned*>(address), [=](unsigned old) {
                              return __builtin_bit_cast(unsigned,
                                                        __hadd2(__builtin_bit_cast(__LANEWISE_TWO, old), value));
                            }));
}
#undef __LANEWISE_SHUFFLE
#undef __LANEWISE_FUSED
#undef __LANEWISE_MATHS
#endif

#undef __LANEWISE_OPERATORS
#undef __LANEWISE_RELATION
#undef __LANEWISE_STEP
#undef __LANEWISE_OPERATOR
#undef __LANEWISE_COMPARISONS
#undef __LANEWISE_COMPARE
#undef __LANEWISE_ARITHMETIC
#undef __LANEWISE_BINARY
#undef __LANEWISE_UNARY
