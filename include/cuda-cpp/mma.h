// Matrix fragments that a warp holds between its lanes, and their product.
//
// A fragment is made of tiles. With (g, t) = divmod(lane, 4), a lane has a run of neighbouring elements from line g of
// each tile, starting at t runs in. A line is a row, but in B a column. That is how the tensor cores hold them.
#pragma once

#include <type_traits>

#include "cuda_bf16.h"

#ifdef __CUDACC__
namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
namespace precision {
struct tf32;
}
enum layout_t { mem_row_major, mem_col_major };

/// To the nearest, with ties away from zero.
__device__ inline float __float_to_tf32(float x) {
  return isfinite(x) ? __uint_as_float((__float_as_uint(x) + 0x1000) & ~0x1fffU) : x;
}

template <class Use, int kRows, int kColumns, int kDepth, class Element, class Layout = void>
struct fragment {
  static constexpr bool __is_tf32 = __is_same(Element, precision::tf32), __is_sum = __is_same(Use, accumulator);
  using element_type = Element;
  using storage_element_type = typename std::conditional<__is_tf32, float, Element>::type;

  static constexpr int __run = __is_sum ? 2 : sizeof(storage_element_type) > 4 ? 1 : 4 / sizeof(storage_element_type);
  /// The tiles down its lines, and along them.
  static constexpr int __down = (__is_same(Use, matrix_b) ? kColumns : kRows) / 8;
  static constexpr int __along = (__is_sum ? kColumns : kDepth) / (4 * __run);
  static constexpr int __distinct = __down * __along * __run;
  static_assert(kDepth == 16 ? kRows * kColumns == 256 && kRows >= 8 && kColumns >= 8
                             : kRows == kColumns && kRows == 2 * kDepth && (kDepth == 4 || kDepth == 8),
                "wmma has no fragment of this shape");

  /// Operands in half precision repeat their elements.
  static constexpr int num_elements = !__is_sum && __is_same(Element, __half) ? 16 : __distinct;
  static constexpr int num_storage_elements = num_elements;

  __device__ static int __index(int down, int along, int within) {
    return (__is_same(Use, matrix_b) ? down * __along + along : along * __down + down) * __run + within;
  }

  storage_element_type x[num_elements];
};

}  // namespace wmma
}  // namespace nvcuda

namespace __lanewise {

/// Calls `visit` with the index of each distinct element of this lane, and its offset in a matrix.
template <class Fragment, class Visit>
__device__ void visit_fragment(unsigned stride, bool lines_are_contiguous, Visit visit) {
  constexpr int kRun = Fragment::__run, kDown = Fragment::__down;
  const long line_step = lines_are_contiguous ? stride : 1, element_step = lines_are_contiguous ? 1 : stride;
  const long first = lane() / 4 * line_step + lane() % 4 * kRun * element_step;
  unrolled<Fragment::__distinct>([&](int k) {
    const int within = k % kRun, down = k / kRun % kDown, along = k / kRun / kDown;
    visit(Fragment::__index(down, along, within),
          first + 8 * down * line_step + (4 * kRun * along + within) * element_step);
  });
}

/// An element as the number that is multiplied.
template <class Fragment, class Element>
__device__ Element factor(Element x) {
  return x;
}
template <class Fragment>
__device__ float factor(float x) {
  return Fragment::__is_tf32 ? __uint_as_float(__float_as_uint(x) & ~0x1fffU) : x;
}
template <class Fragment>
__device__ float factor(__half x) {
  return wide(x);
}
template <class Fragment>
__device__ float factor(__nv_bfloat16 x) {
  return wide(x);
}

}  // namespace __lanewise

namespace nvcuda {
namespace wmma {

#define __LANEWISE_SHAPE int kRows, int kColumns, int kDepth
#define __LANEWISE_FRAGMENT(use, ...) fragment<use, kRows, kColumns, kDepth, __VA_ARGS__>

template <class Use, __LANEWISE_SHAPE, class Element, class Layout>
__device__ void fill_fragment(__LANEWISE_FRAGMENT(Use, Element, Layout) & to,
                              const typename __LANEWISE_FRAGMENT(Use, Element, Layout)::storage_element_type& value) {
  __lanewise::unrolled<__LANEWISE_FRAGMENT(Use, Element, Layout)::num_elements>([&](int k) { to.x[k] = value; });
}

template <class Use, __LANEWISE_SHAPE, class Element, class Layout>
__device__ void load_matrix_sync(__LANEWISE_FRAGMENT(Use, Element, Layout) & to,
                                 const typename __LANEWISE_FRAGMENT(Use, Element, Layout)::storage_element_type* from,
                                 unsigned stride) {
  using Fragment = __LANEWISE_FRAGMENT(Use, Element, Layout);
  static_assert(!Fragment::__is_sum, "an accumulator is loaded with a layout");
  __syncwarp();
  __lanewise::visit_fragment<Fragment>(stride, __is_same(Use, matrix_a) == __is_same(Layout, row_major),
                                       [&](int k, long offset) { to.x[k] = from[offset]; });
  __lanewise::unrolled<Fragment::num_elements - Fragment::__distinct>(
      [&](int k) { to.x[Fragment::__distinct + k] = to.x[k]; });
  __syncwarp();
}

template <__LANEWISE_SHAPE, class Element>
__device__ void load_matrix_sync(__LANEWISE_FRAGMENT(accumulator, Element) & to, const Element* from, unsigned stride,
                                 layout_t layout) {
  __syncwarp();
  __lanewise::visit_fragment<__LANEWISE_FRAGMENT(accumulator, Element)>(
      stride, layout == mem_row_major, [&](int k, long offset) { to.x[k] = from[offset]; });
  __syncwarp();
}

template <__LANEWISE_SHAPE, class Element>
__device__ void store_matrix_sync(Element* to, const __LANEWISE_FRAGMENT(accumulator, Element) & from, unsigned stride,
                                  layout_t layout) {
  __syncwarp();
  __lanewise::visit_fragment<__LANEWISE_FRAGMENT(accumulator, Element)>(
      stride, layout == mem_row_major, [&](int k, long offset) { to[offset] = from.x[k]; });
  __syncwarp();
}

/// d = a * b + c. With `saturate`, integers do not wrap, and floats stay finite.
template <__LANEWISE_SHAPE, class Result, class Element, class LayoutOfA, class LayoutOfB, class Addend>
__device__ void mma_sync(__LANEWISE_FRAGMENT(accumulator, Result) & d,
                         const __LANEWISE_FRAGMENT(matrix_a, Element, LayoutOfA) & a,
                         const __LANEWISE_FRAGMENT(matrix_b, Element, LayoutOfB) & b,
                         const __LANEWISE_FRAGMENT(accumulator, Addend) & c, bool saturate = false) {
  using Left = __LANEWISE_FRAGMENT(matrix_a, Element, LayoutOfA);
  using Right = __LANEWISE_FRAGMENT(matrix_b, Element, LayoutOfB);
  using Sums = __LANEWISE_FRAGMENT(accumulator, Addend);
  using __lanewise::factor;
  using __lanewise::unrolled;
  using Number = decltype(factor<Sums>(c.x[0]));
  constexpr bool kIsWhole = __is_same(Number, int);
  const int lane = __lanewise::lane();

  Number sums[Sums::num_elements];
  unrolled<Sums::num_elements>([&](int k) { sums[k] = kIsWhole ? 0 : factor<Sums>(c.x[k]); });
  unrolled<kDepth>([&](int depth) {
    const int within = depth % Left::__run, holder = depth / Left::__run % 4, along = depth / Left::__run / 4;
    Number left[Left::__down];
    unrolled<Left::__down>([&](int row) {
      left[row] = __shfl_sync(~0U, factor<Left>(a.x[Left::__index(row, along, within)]), (lane & ~3) + holder);
    });
    unrolled<2 * Right::__down>([&](int column) {
      const Number right = __shfl_sync(~0U, factor<Right>(b.x[Right::__index(column / 2, along, within)]),
                                       8 * (lane & 3) + 4 * (column % 2) + holder);
      unrolled<Left::__down>([&](int row) { sums[Sums::__index(row, column / 2, column % 2)] += left[row] * right; });
    });
  });
  unrolled<Sums::num_elements>([&](int k) {
    if constexpr (kIsWhole) {
      const long long sum = 0LL + sums[k] + c.x[k];
      d.x[k] = !saturate ? sum : sum < INT_MIN ? INT_MIN : sum > INT_MAX ? INT_MAX : sum;
    } else {
      constexpr double kLargest = sizeof(Result) == 2 ? 65504 : sizeof(Result) == 4 ? __FLT_MAX__ : __DBL_MAX__;
      const Number sum = !saturate            ? sums[k]
                         : sums[k] != sums[k] ? 0
                                              : fmin(fmax(sums[k], Number(-kLargest)), Number(kLargest));
      if constexpr (__is_same(Result, __half)) {
        d.x[k] = __float2half(sum);
      } else {
        d.x[k] = sum;
      }
    }
  });
}

#undef __LANEWISE_FRAGMENT
#undef __LANEWISE_SHAPE

}  // namespace wmma
}  // namespace nvcuda
#endif
