// The instructions for dynamic programming.
#include "table.h"

constexpr int n = 64;

#define ANY(ROW, which, type) ROW(__vi##which##3_##type(x, y, z)) ROW(__viadd##which##_##type(x, y, z))
#define SIGNED(ROW, which, type)                                                          \
  ANY(ROW, which, type) ROW(__vi##which##_##type##_relu(x, y))                            \
  ROW(__vi##which##3_##type##_relu(x, y, z)) ROW(__viadd##which##_##type##_relu(x, y, z))
#define TELLING(ROW, which, sign)                                                         \
  ROW(__vib##which##_##sign##32(x, y, &low)) ROW(low)                                     \
  ROW(__vib##which##_##sign##16x2(x, y, &high, &low)) ROW(2 * high + low)
#define ALL(ROW, which)                                                                   \
  SIGNED(ROW, which, s32) SIGNED(ROW, which, s16x2) ANY(ROW, which, u32) ANY(ROW, which, u16x2) \
  TELLING(ROW, which, s) TELLING(ROW, which, u)

__host__ __device__ void fill(unsigned long long* out, int i) {
  const unsigned x = mixed(i), y = i % 8 == 0 ? x : mixed(i + n), z = mixed(i + 2 * n);
  bool high, low;
  ALL(STORE_ROW, max) ALL(STORE_ROW, min)
}

__global__ void fill_all(unsigned long long* out) { fill(out, threadIdx.x); }

int main() {
  unsigned long long* out = managed<unsigned long long>(44 * n);
  fill_all<<<1, n>>>(out);
  finish();
  ALL(PRINT_ROW, max) ALL(PRINT_ROW, min)
}
