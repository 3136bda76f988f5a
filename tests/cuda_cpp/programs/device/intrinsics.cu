// Integer, SIMD and warp intrinsics, atomics, address spaces, the clock and the heap.
#include <cassert>

#include "table.h"

constexpr int n = 64;
constexpr unsigned kAll = ~0u;

#define SIMD(ROW, name) ROW(name##2(x, y)) ROW(name##4(x, y))
#define INTEGERS(ROW)                                                                                               \
  ROW(__popc(x)) ROW(__popcll(w)) ROW(__clz(x >> i / 2)) ROW(__clzll(w >> i)) ROW(__ffs(x << i / 2)) ROW(__brev(x)) \
  ROW(__brevll(w)) ROW(__mulhi(x, y)) ROW(__umulhi(x, y)) ROW(__mul64hi(w, w)) ROW(__umul64hi(w, w))                \
  ROW(__mul24(x, y)) ROW(__umul24(x, y)) ROW(__rhadd(x, y)) ROW(__uhadd(x, y)) ROW(__urhadd(x, y))                  \
  ROW(__sad(x, y, 3)) ROW(__usad(x, y, 3)) ROW(__byte_perm(x, y, x & 0x7777)) ROW(__funnelshift_l(x, y, i))         \
  ROW(__funnelshift_lc(x, y, i)) ROW(__funnelshift_r(x, y, i)) ROW(__funnelshift_rc(x, y, i))                       \
  ROW(__fns(x, i % 32, i % 7 - 3)) ROW(__dp4a(x, y, 1u)) ROW(__dp4a(int(x), int(y), 1))                             \
  ROW(__dp2a_lo(int(x), int(y), 1)) ROW(__dp2a_hi(x, y, 1u)) ROW(__double2hiint(__hiloint2double(x >> 2, y)))       \
  ROW(__vabs4(x)) ROW(__vabsss4(x)) ROW(__vneg2(x)) ROW(__vnegss4(x)) SIMD(ROW, __vadd) SIMD(ROW, __vaddss)         \
  SIMD(ROW, __vsubus) SIMD(ROW, __vavgs) SIMD(ROW, __vavgu) SIMD(ROW, __vhaddu) SIMD(ROW, __vabsdiffs)              \
  SIMD(ROW, __vmins) SIMD(ROW, __vmaxu) SIMD(ROW, __vcmplts) SIMD(ROW, __vsetgeu) SIMD(ROW, __vcmpne)               \
  SIMD(ROW, __vsads) SIMD(ROW, __vsadu)
#define WARPS(ROW)                                                                                                  \
  ROW(__shfl_sync(kAll, x, y)) ROW(__shfl_sync(kAll, w, 11, 8)) ROW(__shfl_up_sync(kAll, x, 3))                        \
  ROW(__shfl_up_sync(kAll, w, 3, 8)) ROW(__shfl_down_sync(kAll, double(x), 5, 16)) ROW(__shfl_xor_sync(kAll, x, 5))    \
  ROW(__shfl_xor_sync(kAll, x, 9, 8)) ROW(__ballot_sync(kAll, x & 4)) ROW(__any_sync(kAll, i == 40))                   \
  ROW(__all_sync(kAll, i != 40)) ROW(__match_any_sync(kAll, x % 5)) ROW(__match_all_sync(kAll, i / 40, &k)) ROW(k)     \
  ROW(__reduce_add_sync(kAll, x)) ROW(__reduce_min_sync(kAll, int(x))) ROW(__reduce_xor_sync(0x55555555u << i % 2, x)) \
  ROW(__syncthreads_count(x & 1)) ROW(__syncthreads_and(i < 63)) ROW(__syncthreads_or(i == 63))                     \
  ROW(__isShared(&shared)) ROW(__isShared(out)) ROW(__isGlobal(out)) ROW(__ldg(&fixed[i % 3]))                        \
  ROW(__cvta_shared_to_generic(__cvta_generic_to_shared(&shared)) == &shared)

__global__ void integers(unsigned long long* out) {
  const int i = threadIdx.x;
  const unsigned long long w = mixed(i);
  const unsigned x = i == 5 ? 0x80008080 : w, y = i == 6 ? x : w >> 32;
  INTEGERS(STORE_ROW)
}

__device__ int fixed[] = {4, 5, 6};

__global__ void warps(unsigned long long* out) {
  __shared__ int shared;
  const int i = threadIdx.x;
  const unsigned long long w = mixed(i);
  const unsigned x = w, y = w >> 32;
  int k;
  WARPS(STORE_ROW)
}

struct Totals {
  double real;
  long long least;
  unsigned long long bits;
  int sum, swapped;
  unsigned up, down;
  float2 pair;
  unsigned short shorts[2];
};

__global__ void atomics(Totals* t) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&t->real, 0.5);
  atomicMin(&t->least, -5000000000LL * i);
  atomicOr_system(&t->bits, 1ULL << i % 61);
  atomicSub(&t->sum, i);
  atomicInc(&t->up, 99);
  atomicDec(&t->down, 99);
  atomicAdd(&t->pair, make_float2(1, 2));
  for (int seen = 0, old; (old = atomicCAS(&t->swapped, seen, seen + 3)) != seen;) seen = old;
  for (unsigned short seen = 0, old; (old = atomicCAS(&t->shorts[i % 2], seen, seen + 1 + i % 2)) != seen;) seen = old;
}

struct Node {
  int value;
  Node* next;
};

__global__ void heap(int* sums) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const long long start = clock64();
  while (clock64() - start < 1000) {
  }
  // In all, this asks for more than the heap holds.
  for (int round = 0; round < 40; ++round) {
    const int count = 1 + mixed(i + round) % 1500;
    int* block = static_cast<int*>(malloc(count * sizeof(int)));
    assert(block != nullptr && reinterpret_cast<size_t>(block) % 16 == 0);
    block[0] = block[count - 1] = i;
    Node* list = new Node{i, new Node{round, nullptr}};
    __syncthreads();
    sums[i] += block[0] + block[count - 1] - 2 * list->value + list->next->value;
    delete list->next;
    delete list;
    free(block);
  }
  if (i == 0) sums[0] += malloc(1 << 30) != nullptr;
}

int main() {
  unsigned long long* out = managed<unsigned long long>(200 * n);
  integers<<<1, n>>>(out);
  finish();
  INTEGERS(PRINT_ROW)
  warps<<<1, n>>>(out);
  finish();
  WARPS(PRINT_ROW)

  Totals* t = managed<Totals>(1);
  atomics<<<4, n>>>(t);
  finish();
  printf("%g %lld %llx %d %d %u %u %g %g %d %d\n", t->real, t->least, t->bits, t->sum, t->swapped, t->up, t->down,
         t->pair.x, t->pair.y, t->shorts[0], t->shorts[1]);

  int* sums = managed<int>(4 * n);
  heap<<<4, n>>>(sums);
  finish();
  int right = 0;
  for (int i = 0; i < 4 * n; ++i) right += sums[i] == 40 * 39 / 2;
  printf("%d threads kept their blocks\n", right);
}
