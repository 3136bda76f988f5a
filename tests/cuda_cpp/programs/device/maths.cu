// The maths library, in both precisions, against the host's long double.
#include <algorithm>
#include <cmath>
#include <complex>

#include "table.h"

using Wide = long double;
const Wide kPi = 3.14159265358979323846264338327950288L;

Wide sine_of_half_turns(Wide x) { return sinl(kPi * x); }
template <class F>
Wide solve(F rising, Wide goal) {
  Wide low = -30, high = 30;
  for (int step = 0; step < 90; ++step) (rising((low + high) / 2) < goal ? low : high) = (low + high) / 2;
  return low;
}
Wide bell(Wide x) { return erfcl(-x / sqrtl(2)) / 2; }
Wide falling(Wide x) { return -erfcl(x); }

// (on the device, on the host), where x is within 8 of 0, u between 0 and 1, and p positive.
#define ROWS(ROW)                                                                                                  \
  ROW(sqrt(p), sqrtl(p)) ROW(rsqrt(p), 1 / sqrtl(p)) ROW(cbrt(x), cbrtl(x)) ROW(rcbrt(x), 1 / cbrtl(x))            \
  ROW(std::exp(x), expl(x)) ROW(exp2(x), exp2l(x)) ROW(exp10(x), powl(10, x)) ROW(expm1(x), expm1l(x))             \
  ROW(std::log(p), logl(p)) ROW(log2(p), log2l(p)) ROW(log10(p), log10l(p)) ROW(log1p(p), log1pl(p))               \
  ROW(logb(p), logbl(p)) ROW(ilogb(p), ilogbl(p)) ROW(pow(p, x), powl(p, x)) ROW(std::pow(x, 3), x * x * x)        \
  ROW(sin(x), sinl(x)) ROW(cos(x), cosl(x)) ROW(tan(u), tanl(u)) ROW(asin(u), asinl(u)) ROW(acos(u), acosl(u))     \
  ROW(atan(x), atanl(x)) ROW(atan2(x, p), atan2l(x, p)) ROW(sinh(x), sinhl(x)) ROW(cosh(x), coshl(x))              \
  ROW(tanh(x), tanhl(x)) ROW(asinh(x), asinhl(x)) ROW(acosh(p + 2), acoshl(p + 2)) ROW(atanh(u), atanhl(u))        \
  ROW(sinpi(x), sine_of_half_turns(x)) ROW(cospi(x), sine_of_half_turns(x + 0.5L))                                 \
  ROW(erf(x), erfl(x)) ROW(erfc(x), erfcl(x)) ROW(erfinv(u), solve(erfl, u)) ROW(erfcinv(u), solve(falling, -u))   \
  ROW(erfcx(p), expl(p * p) * erfcl(p)) ROW(normcdf(x), bell(x)) ROW(normcdfinv(u), solve(bell, u))                \
  ROW(tgamma(u), tgammal(u)) ROW(lgamma(p + 3), lgammal(p + 3)) ROW(j0(u), j0l(u)) ROW(j1(u), j1l(u))              \
  ROW(jn(12, x) + 1, jnl(12, x) + 1) ROW(jn(2, x) + 2, jnl(2, x) + 2) ROW(yn(3, u), ynl(3, u))                     \
  ROW(cyl_bessel_i0(p), std::cyl_bessel_il(0, p)) ROW(cyl_bessel_i1(p), std::cyl_bessel_il(1, p))                  \
  ROW(hypot(x, p), hypotl(x, p)) ROW(rhypot(x, p), 1 / hypotl(x, p))                                               \
  ROW(norm3d(x, p, u), sqrtl(x * x + p * p + u * u)) ROW(rnorm4d(x, p, u, u), 1 / sqrtl(x * x + p * p + 2 * u * u)) \
  ROW(fmod(p, u), fmodl(p, u)) ROW(remainder(p, u), remainderl(p, u)) ROW(fdim(x, u), fdiml(x, u))                 \
  ROW(floor(x), floorl(x)) ROW(ceil(x), ceill(x)) ROW(round(x), roundl(x)) ROW(lrint(x), lrintl(x))                \
  ROW(std::abs(x), fabsl(x)) ROW(max(x, u), fmaxl(x, u)) ROW(min(x, 0.5), fminl(x, 0.5)) ROW(ldexp(x, 5), 32 * x)  \
  ROW(fma(x, p, u), fmal(x, p, u)) ROW(copysign(p, x), copysignl(p, x))                                            \
  ROW(frexp(p, &k), frexpl(p, &k)) ROW((frexp(p, &k), k), (frexpl(p, &k), k)) ROW(modf(x, &t), modfl(x, &t))       \
  ROW((remquo(p, u, &k), k % 8), (remquol(p, u, &k), k % 8)) ROW((sincos(x, &t, &t2), t2), cosl(x))

constexpr int n = 64;
__host__ __device__ double unit(int seed) { return (mixed(seed) % 4095 + 1) / 4096.0; }

template <class Real>
__global__ void evaluate(double* out) {
  const int i = threadIdx.x;
  const Real x = 16 * unit(i) - 8, u = unit(i + n), p = 40 * unit(i + 2 * n);
  Real t, t2;
  int k;
#define ROW(device, host) STORE_ROW(device)
  ROWS(ROW)
#undef ROW
}

template <class Real>
void check(const char* name, double tolerance) {
  double* out = managed<double>(100 * n);
  evaluate<Real><<<1, n>>>(out);
  finish();
  int rows = 0;
#define ROW(device, host)                                                                  \
  for (int i = 0, k; i < n; ++i) {                                                         \
    Wide x = 16 * unit(i) - 8, u = unit(i + n), p = 40 * unit(i + 2 * n), t, want = host;  \
    if (fabsl(out[rows * n + i] - want) <= tolerance * fabsl(want) + 1e-17) continue;      \
    printf("%s is %.17g, not %.17Lg\n", #device, out[rows * n + i], want);                    \
    break;                                                                                 \
  }                                                                                        \
  ++rows;
  ROWS(ROW)
#undef ROW
  printf("%s: %d functions checked\n", name, rows);
}

// z is 0, which the compiler does not know.
#define EDGES(ROW)                                                                                              \
  ROW(sinpif(z + 1)) ROW(cospif(z + 0.5f)) ROW(erfinvf(z + 1)) ROW(erfcinvf(z + 2)) ROW(normcdfinvf(z))         \
  ROW(erfcxf(1 / z)) ROW(erfcxf(z - 30)) ROW(ilogbf(z)) ROW(ilogbf(1 / z)) ROW(frexpf(z + 1e-42f, &k)) ROW(k)   \
  ROW(modff(-1 / z, &t)) ROW(fminf(z / z, 2)) ROW(max(z / z, 3.0f)) ROW(__saturatef(z / z)) ROW(__saturatef(z + 7)) \
  ROW(isnan(z / z)) ROW(std::isinf(-1 / z)) ROW(isfinite(z)) ROW(signbit(-z)) ROW(nextafterf(z, 1))             \
  ROW(rsqrtf(z)) ROW(llroundf(z - 2.5f)) ROW(nearbyintf(z + 2.5f)) ROW(scalbnf(z + 1, 200)) ROW(min(int(z) - 1, 5u)) \
  ROW(abs(long(z) - 5000000000)) ROW(__expf(z)) ROW(__fdividef(z + 1, 4)) ROW(isnan(__powf(z - 2, z + 2.5f)))

__global__ void edges(double* out, float z) {
  const int i = 0, n = 1;
  float t;
  int k;
  EDGES(STORE_ROW)
}

int main() {
  check<float>("float", 2e-6);
  check<double>("double", 1e-11);
  double* out = managed<double>(64);
  edges<<<1, 1>>>(out, 0);
  finish();
#define ROW(...) printf("%s = %.10g\n", #__VA_ARGS__, *out++);
  EDGES(ROW)
  printf("host: %.5f %.5f %.5f %d %g\n", rsqrtf(2), erfinv(0.5), normcdf(1.0), max(1, 2), min(1.5f, 2.0));
}
