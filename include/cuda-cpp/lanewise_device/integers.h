// min and max, the integer intrinsics, and those that treat a word as two or four numbers.
#pragma once

#include "maths.h"

#ifdef __CUDA_ARCH__
#define __LANEWISE_EXTREME(op, type, compare) __lanewise_op<type>(#op, (type)x, (type)y)
#else
#define __LANEWISE_EXTREME(op, type, compare) ((type)x compare(type) y || y != y ? (type)x : (type)y)
#endif
#define __LANEWISE_EXTREMES(prefix, type, left, right)                                                               \
  __LANEWISE_WEAK __host__ __device__ type prefix##min(left x, right y) { return __LANEWISE_EXTREME(min, type, <); } \
  __LANEWISE_WEAK __host__ __device__ type prefix##max(left x, right y) { return __LANEWISE_EXTREME(max, type, >); }
#define __LANEWISE_MIXED_EXTREMES(weaker, stronger) \
  __LANEWISE_EXTREMES(, weaker, weaker, weaker)     \
  __LANEWISE_EXTREMES(, stronger, stronger, weaker) \
  __LANEWISE_EXTREMES(, stronger, weaker, stronger) \
  __LANEWISE_EXTREMES(, stronger, stronger, stronger)
__LANEWISE_MIXED_EXTREMES(int, unsigned)
__LANEWISE_MIXED_EXTREMES(long, unsigned long)
__LANEWISE_MIXED_EXTREMES(long long, unsigned long long)
__LANEWISE_MIXED_EXTREMES(float, double)
__LANEWISE_EXTREMES(u, unsigned, unsigned, unsigned)
__LANEWISE_EXTREMES(ll, long long, long long, long long)
__LANEWISE_EXTREMES(ull, unsigned long long, unsigned long long, unsigned long long)
#undef __LANEWISE_MIXED_EXTREMES
#undef __LANEWISE_EXTREMES
#undef __LANEWISE_EXTREME

__device__ inline int __popc(unsigned x) { return __lanewise_op<unsigned>("popc", x); }
__device__ inline int __popcll(unsigned long long x) { return __lanewise_op<unsigned long long>("popc", x); }
__device__ inline int __clz(int x) { return __lanewise_op<int>("clz", x); }
__device__ inline int __clzll(long long x) { return __lanewise_op<long long>("clz", x); }
__device__ inline int __ffs(int x) { return __lanewise_op<int>("ffs", x); }
__device__ inline int __ffsll(long long x) { return __lanewise_op<long long>("ffs", x); }
__device__ inline unsigned __brev(unsigned x) { return __lanewise_op<unsigned>("brev", x); }
__device__ inline unsigned long long __brevll(unsigned long long x) {
  return __lanewise_op<unsigned long long>("brev", x);
}
__device__ inline int __mulhi(int x, int y) { return __lanewise_op<int>("mulhi", x, y); }
__device__ inline unsigned __umulhi(unsigned x, unsigned y) { return __lanewise_op<unsigned>("mulhi", x, y); }
__device__ inline long long __mul64hi(long long x, long long y) { return __lanewise_op<long long>("mulhi", x, y); }
__device__ inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return __lanewise_op<unsigned long long>("mulhi", x, y);
}
__device__ inline int __mul24(int x, int y) {
  return unsigned(int(unsigned(x) << 8) >> 8) * unsigned(int(unsigned(y) << 8) >> 8);
}
__device__ inline unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
__device__ inline int __hadd(int x, int y) { return (x & y) + ((x ^ y) >> 1); }
__device__ inline int __rhadd(int x, int y) { return (x | y) - ((x ^ y) >> 1); }
__device__ inline unsigned __uhadd(unsigned x, unsigned y) { return (x & y) + ((x ^ y) >> 1); }
__device__ inline unsigned __urhadd(unsigned x, unsigned y) { return (x | y) - ((x ^ y) >> 1); }
__device__ inline unsigned __sad(int x, int y, unsigned z) { return z + (x < y ? 0U + y - x : 0U + x - y); }
__device__ inline unsigned __usad(unsigned x, unsigned y, unsigned z) { return z + (x < y ? y - x : x - y); }

namespace __lanewise {

__device__ inline unsigned long long joined(unsigned low, unsigned high) { return (0ULL + high) << 32 | low; }

/// The position of the set bit that has `below` others under it, or 32.
__device__ inline unsigned nth_set_bit(unsigned mask, unsigned below) {
  unsigned position = 0;
  unrolled<5>([&](int step) {
    const unsigned further = position + (16 >> step);
    position = unsigned(__popc(mask & ((1U << further) - 1))) <= below ? further : position;
  });
  return below < unsigned(__popc(mask)) ? position : 32;
}

template <class Part>
__device__ int part_of(unsigned word, int index) {
  return static_cast<Part>(word >> 8 * sizeof(Part) * index);
}

template <class Part>
__device__ int saturated(int x) {
  constexpr int kCount = 1 << 8 * sizeof(Part), kLowest = Part(-1) < 0 ? -kCount / 2 : 0;
  return __lanewise_op<int>("min", __lanewise_op<int>("max", x, kLowest), kLowest + kCount - 1);
}

template <class Part, class Formula>
__device__ unsigned packed(Formula formula) {
  constexpr int kBits = 8 * sizeof(Part);
  unsigned word = 0;
  unrolled<32 / kBits>([&](int k) { word |= (formula(k) & ((1U << kBits) - 1)) << kBits * k; });
  return word;
}

template <class Left, class Right>
__device__ unsigned dot(unsigned x, unsigned y, unsigned sum) {
  unrolled<4 / sizeof(Left)>([&](int k) { sum += part_of<Left>(x, k) * part_of<Right>(y, k); });
  return sum;
}

template <class Part>
__device__ unsigned sum_of_differences(unsigned x, unsigned y) {
  unsigned sum = 0;
  unrolled<4 / sizeof(Part)>([&](int k) { sum += abs(part_of<Part>(x, k) - part_of<Part>(y, k)); });
  return sum;
}

}  // namespace __lanewise

__device__ inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __lanewise::joined(low, high) << (shift & 31) >> 32;
}
__device__ inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return __lanewise::joined(low, high) << (shift < 32 ? shift : 32) >> 32;
}
__device__ inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __lanewise::joined(low, high) >> (shift & 31);
}
__device__ inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return __lanewise::joined(low, high) >> (shift < 32 ? shift : 32);
}
__LANEWISE_WEAK __device__ unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  return __lanewise::packed<char>(
      [=](int k) { return unsigned(__lanewise::joined(low, high) >> 8 * (selector >> 4 * k & 7)); });
}
__LANEWISE_WEAK __device__ unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return (mask >> base & 1) != 0 ? base : ~0U;
  const unsigned found = offset > 0 ? __lanewise::nth_set_bit(mask & ~0U << base, offset - 1)
                                    : __lanewise::nth_set_bit(__brev(mask) & ~0U << (31 - base), -offset - 1);
  return found == 32 ? ~0U : offset > 0 ? found : 31 - found;
}

#define __LANEWISE_DOT(name, word, left, right, left_vector, right_vector, shift) \
  __LANEWISE_WEAK __device__ word name(word x, word y, word sum) {                \
    return __lanewise::dot<left, right>(x, y >> shift, sum);                      \
  }                                                                               \
  __LANEWISE_WEAK __device__ word name(left_vector x, right_vector y, word sum) { \
    return name(__builtin_bit_cast(word, x), __builtin_bit_cast(word, y), sum);   \
  }
__LANEWISE_DOT(__dp4a, int, signed char, signed char, char4, char4, 0)
__LANEWISE_DOT(__dp4a, unsigned, unsigned char, unsigned char, uchar4, uchar4, 0)
__LANEWISE_DOT(__dp2a_lo, int, short, signed char, short2, char4, 0)
__LANEWISE_DOT(__dp2a_lo, unsigned, unsigned short, unsigned char, ushort2, uchar4, 0)
__LANEWISE_DOT(__dp2a_hi, int, short, signed char, short2, char4, 16)
__LANEWISE_DOT(__dp2a_hi, unsigned, unsigned short, unsigned char, ushort2, uchar4, 16)
#undef __LANEWISE_DOT

// A formula has the parts `a` and `b`, and their type `Part`.
#define __LANEWISE_PARTWISE(name, part, parameters, second, formula)                           \
  template <class Part = part>                                                                 \
  __device__ unsigned name parameters {                                                        \
    return __lanewise::packed<Part>([=](int k) {                                               \
      const int a = __lanewise::part_of<Part>(x, k), b = __lanewise::part_of<Part>(second, k); \
      return formula;                                                                          \
    });                                                                                        \
  }
#define __LANEWISE_SIMD(name, sign, formula)                                     \
  __LANEWISE_PARTWISE(name##2, sign short, (unsigned x, unsigned y), y, formula) \
  __LANEWISE_PARTWISE(name##4, sign char, (unsigned x, unsigned y), y, formula)
#define __LANEWISE_UNARY_SIMD(name, formula)                    \
  __LANEWISE_PARTWISE(name##2, short, (unsigned x), 0, formula) \
  __LANEWISE_PARTWISE(name##4, signed char, (unsigned x), 0, formula)
#define __LANEWISE_EITHER_SIGN(name, formula) \
  __LANEWISE_SIMD(name##s, signed, formula) __LANEWISE_SIMD(name##u, unsigned, formula)
#define __LANEWISE_ORDER(name, compare) \
  __LANEWISE_EITHER_SIGN(__vset##name, int(a compare b)) __LANEWISE_EITHER_SIGN(__vcmp##name, -int(a compare b))
__LANEWISE_UNARY_SIMD(__vabs, abs(a))
__LANEWISE_UNARY_SIMD(__vabsss, __lanewise::saturated<Part>(abs(a)))
__LANEWISE_UNARY_SIMD(__vneg, -a)
__LANEWISE_UNARY_SIMD(__vnegss, __lanewise::saturated<Part>(-a))
__LANEWISE_SIMD(__vadd, unsigned, a + b)
__LANEWISE_SIMD(__vsub, unsigned, a - b)
__LANEWISE_SIMD(__vaddss, signed, __lanewise::saturated<Part>(a + b))
__LANEWISE_SIMD(__vaddus, unsigned, __lanewise::saturated<Part>(a + b))
__LANEWISE_SIMD(__vsubss, signed, __lanewise::saturated<Part>(a - b))
__LANEWISE_SIMD(__vsubus, unsigned, __lanewise::saturated<Part>(a - b))
__LANEWISE_SIMD(__vhaddu, unsigned, (a + b) >> 1)
__LANEWISE_SIMD(__vseteq, unsigned, int(a == b))
__LANEWISE_SIMD(__vsetne, unsigned, int(a != b))
__LANEWISE_SIMD(__vcmpeq, unsigned, -int(a == b))
__LANEWISE_SIMD(__vcmpne, unsigned, -int(a != b))
__LANEWISE_EITHER_SIGN(__vavg, (a + b + (a + b >= 0)) >> 1)
__LANEWISE_EITHER_SIGN(__vabsdiff, abs(a - b))
__LANEWISE_EITHER_SIGN(__vmin, a < b ? a : b)
__LANEWISE_EITHER_SIGN(__vmax, a < b ? b : a)
__LANEWISE_ORDER(lt, <)
__LANEWISE_ORDER(le, <=)
__LANEWISE_ORDER(gt, >)
__LANEWISE_ORDER(ge, >=)
#undef __LANEWISE_ORDER
#undef __LANEWISE_EITHER_SIGN
#undef __LANEWISE_UNARY_SIMD
#undef __LANEWISE_SIMD
#undef __LANEWISE_PARTWISE

#define __LANEWISE_SAD(name, part)                                   \
  __LANEWISE_WEAK __device__ unsigned name(unsigned x, unsigned y) { \
    return __lanewise::sum_of_differences<part>(x, y);               \
  }
__LANEWISE_SAD(__vsads2, short)
__LANEWISE_SAD(__vsadu2, unsigned short)
__LANEWISE_SAD(__vsads4, signed char)
__LANEWISE_SAD(__vsadu4, unsigned char)
#undef __LANEWISE_SAD
