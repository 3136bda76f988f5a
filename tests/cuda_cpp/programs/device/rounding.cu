// nvcc: -Xcompiler -frounding-math
// Arithmetic and conversions in each rounding mode, bit for bit against the host's, over the whole range of each type.
#include <cfenv>
#include <climits>
#include <cmath>
#include <cstring>

#include "table.h"

constexpr int n = 4096;
struct Case {
  double a, b, c;
  float x, y, z;
  long long k;
};

int saturated(float x) { return x != x ? 0 : x <= -0x1p31f ? INT_MIN : x >= 0x1p31f ? INT_MAX : lrintf(x); }

// (on the device, on the host)
#define ROWS(ROW, m)                                                                                             \
  ROW(__fadd_##m(x, y), x + y) ROW(__fsub_##m(x, y), x - y) ROW(__fmul_##m(x, y), x * y) ROW(__fdiv_##m(x, y), x / y) \
  ROW(__frcp_##m(x), 1 / x) ROW(__fsqrt_##m(x), sqrtf(x)) ROW(__fmaf_##m(x, y, z), fmaf(x, y, z))                \
  ROW(__dadd_##m(a, b), a + b) ROW(__dsub_##m(a, b), a - b) ROW(__dmul_##m(a, b), a * b) ROW(__ddiv_##m(a, b), a / b) \
  ROW(__drcp_##m(a), 1 / a) ROW(__dsqrt_##m(a), sqrt(a)) ROW(__fma_##m(a, b, c), fma(a, b, c))                   \
  ROW(__double2float_##m(a), float(a)) ROW(__int2float_##m(k), float(int(k))) ROW(__ll2float_##m(k), float(k))   \
  ROW(__uint2float_##m(k), float(0LL + unsigned(k))) ROW(__ll2double_##m(k), double(k))                          \
  ROW(__float2int_##m(x), saturated(x))

__global__ void evaluate(const Case* cases, double* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const double a = cases[i].a, b = cases[i].b, c = cases[i].c;
  const float x = cases[i].x, y = cases[i].y, z = cases[i].z;
  const long long k = cases[i].k;
#define ROW(device, host) STORE_ROW(device)
  ROWS(ROW, rn) ROWS(ROW, rz) ROWS(ROW, ru) ROWS(ROW, rd)
#undef ROW
}

/// Often special, small or short, so that results are often exact, tied, cancelled, subnormal or too large.
double number(int largest_exponent) {
  static unsigned long long seed = 0;
  const unsigned long long choice = mixed(++seed), digits = mixed(++seed) >> (choice % 3 == 0 ? 61 : 11) | 1;
  const double special[] = {0, INFINITY, 1, 3};
  const int exponent = choice % 5 < 2 ? int(choice >> 32) % 3 : int(choice >> 32) % (largest_exponent + 24);
  const double size = choice % 11 == 0 ? special[digits / 2 % 4] : scalbn(digits, exponent - ilogb(digits));
  return choice & 1024 ? size : -size;
}

int main() {
  Case* cases = managed<Case>(n);
  for (int i = 0; i < n; ++i) {
    cases[i] = {number(1024), number(1024), number(1024), float(number(128)), float(number(128)), float(number(128)),
                (long long)mixed(i) >> i % 64};
    if (i % 7 == 0) cases[i].c = -cases[i].a * cases[i].b, cases[i].z = -cases[i].x * cases[i].y;
  }
  double* out = managed<double>(80 * n);
  evaluate<<<n / 128, 128>>>(cases, out);
  finish();
  int agreed = 0;
#define ROW(device, host)                                                                             \
  for (int i = 0; i < n; ++i, ++agreed) {                                                             \
    const volatile double a = cases[i].a, b = cases[i].b, c = cases[i].c;                             \
    const volatile float x = cases[i].x, y = cases[i].y, z = cases[i].z;                              \
    const volatile long long k = cases[i].k;                                                          \
    const double want = host;                                                                         \
    if (want != want ? out[i] != out[i] : memcmp(&want, out + i, 8) == 0) continue;                   \
    printf(#device " of %a %a %a, %a %a %a, %lld is %a, not %a\n", a, b, c, x, y, z, k, out[i], want); \
    break;                                                                                            \
  }                                                                                                   \
  out += n;
  ROWS(ROW, rn)
  fesetround(FE_TOWARDZERO);
  ROWS(ROW, rz)
  fesetround(FE_UPWARD);
  ROWS(ROW, ru)
  fesetround(FE_DOWNWARD);
  ROWS(ROW, rd)
  printf("%d results agree\n", agreed);
}
