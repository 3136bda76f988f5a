// Half precision and bfloat16, on the device and the host, and the tensor cores' products.
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <cstring>

#include "table.h"

using namespace nvcuda;
constexpr int n = 512;

// Every NaN counts as the same.
__host__ __device__ unsigned bits(half h) { return __hisnan(h) ? 0x7fff : __half_as_ushort(h); }
__host__ __device__ unsigned bits(nv_bfloat16 b) { return __hisnan(b) ? 0x7fff : __bfloat16_as_ushort(b); }
__host__ __device__ unsigned bits(half2 v) { return bits(v.x) | bits(v.y) << 16; }
__host__ __device__ unsigned bits(nv_bfloat162 v) { return bits(v.x) | bits(v.y) << 16; }

#define OPERANDS                                                                                \
  const unsigned long long w = mixed(i);                                                        \
  const half h = __ushort_as_half(w), g = __ushort_as_half(i % 2 ? w >> 16 : w ^ w >> 52);      \
  const nv_bfloat16 b = __ushort_as_bfloat16(w), c = __ushort_as_bfloat16(w ^ w >> 54);         \
  const float x = ldexpf(int(w) >> i % 24, i % 41 - 45);                                        \
  const half2 v = make_half2(h, g), u = __floats2half2_rn(x, 2)
#define ANYWHERE(ROW)                                                                                          \
  ROW(bits(__float2half(x))) ROW(bits(__float2half_rz(x))) ROW(bits(__float2half_ru(x))) ROW(bits(__float2half_rd(x))) \
  ROW(bits(__float2bfloat16(x))) ROW(bits(__float2bfloat16_rd(x))) ROW(bits(__double2half(x * (1 + 1e-12))))   \
  ROW(bits(__int2half_rz(int(w) >> i % 32)))              \
  ROW(__half2ushort_rz(h)) ROW(__bfloat162int_rz(b)) ROW(bits(h + g)) ROW(bits(h * g)) ROW(bits(b - c))        \
  ROW(bits(b * c)) ROW(bits(-h)) ROW(h < g) ROW(b != c) ROW(__hne(h, g)) ROW(__hgeu(h, g)) ROW(__hisinf(h))    \
  ROW(bits(__hmax(h, g))) ROW(bits(__hmin_nan(b, c))) ROW(bits(__hadd_sat(h, g))) ROW(bits(v * u))             \
  ROW(bits(__hlt2(v, u))) ROW(__hgt2_mask(v, u)) ROW(bits(__lowhigh2highlow(v))) ROW(bits(half(i) + half(0.5f))) \
  ROW(bits(__float22bfloat162_rn(__half22float2(v))))
#define ON_DEVICE(ROW) ROW(bits(__ll2bfloat16_ru(w))) ROW(__half2int_rn(h))                                                                                         \
  ROW(bits(__hfma(h, g, u.x))) ROW(bits(__hfma(b, c, b))) ROW(bits(__hfma2_relu(v, u, v))) ROW(bits(hfloor(h))) \
  ROW(bits(h2rint(v))) ROW(bits(hsqrt(half(i % 32 * (i % 32))))) ROW(bits(__shfl_xor_sync(~0u, v, 1)))         \
  ROW(bits(__shfl_down_sync(~0u, b, 2)))

__global__ void evaluate(unsigned long long* out, half* sums, nv_bfloat162* pair) {
  const int i = threadIdx.x;
  OPERANDS;
  ANYWHERE(STORE_ROW)
  ON_DEVICE(STORE_ROW)
  atomicAdd(sums + i % 3, half(1 + i % 3));
  if (i < 100) atomicAdd(pair, __floats2bfloat162_rn(1, -2));
}

template <int M, int N, int K, class Element, class Stored, class Sum, class LayoutA, class LayoutB>
__global__ void multiply(const Stored* a, const Stored* b, Sum* c) {
  wmma::fragment<wmma::matrix_a, M, N, K, Element, LayoutA> left;
  wmma::fragment<wmma::matrix_b, M, N, K, Element, LayoutB> right;
  wmma::fragment<wmma::accumulator, M, N, K, Sum> sum, start;
  wmma::load_matrix_sync(left, a, 32);
  wmma::load_matrix_sync(right, b, 32);
  wmma::load_matrix_sync(start, c, 32, wmma::mem_col_major);
  wmma::fill_fragment(sum, Sum(1));
  wmma::mma_sync(sum, left, right, sum);
  for (int k = 0; k < sum.num_elements; ++k) sum.x[k] += start.x[k];
  wmma::store_matrix_sync(c + 1024, sum, 32, wmma::mem_row_major);
}

template <int M, int N, int K, class Element, class Stored, class Sum, class LayoutA, class LayoutB>
void check_product(const char* name) {
  Stored *a = managed<Stored>(1024), *b = managed<Stored>(1024);
  Sum* c = managed<Sum>(2048);
  const auto small = [](int seed) { return int(mixed(seed) % 9) - 4; };
  for (int k = 0; k < 1024; ++k) a[k] = Stored(small(k)), b[k] = Stored(small(k + 1024)), c[k] = Sum(k % 50);
  multiply<M, N, K, Element, Stored, Sum, LayoutA, LayoutB><<<1, 32>>>(a, b, c);
  finish();
  const auto at = [](bool by_rows, int row, int column) { return by_rows ? 32 * row + column : 32 * column + row; };
  int right = 0;
  for (int i = 0; i < M; ++i) {
    for (int j = 0; j < N; ++j) {
      int want = 1 + at(false, i, j) % 50;
      for (int k = 0; k < K; ++k) {
        want += small(at(std::is_same<LayoutA, wmma::row_major>(), i, k)) *
                small(1024 + at(std::is_same<LayoutB, wmma::row_major>(), k, j));
      }
      right += float(c[1024 + at(true, i, j)]) == want;
    }
  }
  printf("%s: %d of %d right\n", name, right, M * N);
}

int main() {
  unsigned long long *out = managed<unsigned long long>(64 * n), *host = managed<unsigned long long>(64 * n);
  half* sums = managed<half>(3);
  nv_bfloat162* pair = managed<nv_bfloat162>(1);
  evaluate<<<1, n>>>(out, sums, pair);
  finish();
  for (int i = 0; i < n; ++i) {
    unsigned long long* out = host;
    OPERANDS;
    ANYWHERE(STORE_ROW)
  }
#define ROW(...)                                                                             \
  if (memcmp(out, host, n * sizeof *out) != 0) printf("the host differs: %s\n", #__VA_ARGS__); \
  host += n;                                                                                 \
  PRINT_ROW(__VA_ARGS__)
  ANYWHERE(ROW)
  ON_DEVICE(PRINT_ROW)
  printf("%g %g %g %g %g\n", float(sums[0]), float(sums[1]), float(sums[2]), __low2float(*pair), __high2float(*pair));
  const cuComplex z = cuCdivf(cuCmulf(make_cuComplex(1, 2), make_cuComplex(3, 4)), make_cuComplex(0, 2));
  printf("%g %g %g\n", cuCrealf(z), cuCimagf(z), cuCabs(make_cuDoubleComplex(3, 4)));

  using wmma::col_major;
  using wmma::row_major;
  check_product<16, 16, 16, half, half, float, row_major, col_major>("half");
  check_product<32, 8, 16, half, half, half, col_major, row_major>("half, summed in half");
  check_product<8, 32, 16, nv_bfloat16, nv_bfloat16, float, row_major, row_major>("bfloat16");
  check_product<16, 16, 16, signed char, signed char, int, col_major, col_major>("int8");
  check_product<16, 16, 8, wmma::precision::tf32, float, float, row_major, col_major>("tf32");
  check_product<8, 8, 4, double, double, double, row_major, col_major>("double");
}
