// nvcc: -arch=sm_90
// Inline PTX. Each line is a hash of what one instruction gives for 128 sets of operands, many of them at its edges.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdio>
#include <initializer_list>

using u32 = unsigned;
using u64 = unsigned long long;
constexpr int kThreads = 128, kMost = 64;

__device__ u64 results[kMost][kThreads];

__device__ u32 scrambled(u32 x) {
  x = (x + 1) * 0x9e3779b1u;
  return (x ^ x >> 15) * 0x85ebca77u;
}
__device__ u32 operand(int which) {
  const u32 edges[] = {0, 1, 0x7fffffff, 0x80000000, 0xffffffff, 31, 32, 0xffff8000};
  return threadIdx.x < 64 ? edges[(threadIdx.x >> 3 * (which % 2)) % 8] + which / 2
                          : scrambled(threadIdx.x * 4 + which);
}

// clang-format off
#define WORDS(X) \
  X("{ .reg .u32 t; mov.u32 t, %%tid.x; mov.u32 %0, %%lanemask_le; add.u32 %0, %0, t; }") \
  X("mad.hi.s32 %0, %1, %2, %3;") \
  X("add.sat.s32 %0, %1, %2;") \
  X("mul24.hi.s32 %0, %1, %2;") \
  X("{ .reg .s32 d; or.b32 d, %2, 2; shr.s32 d, d, 1; or.b32 d, d, 2; rem.s32 %0, %1, d; div.s32 d, %1, d; xor.b32 %0, %0, d; }") \
  X("{ .reg .u64 w; .reg .u32 t<2>; mul.wide.s32 w, %1, %2; mov.b64 {t0, t1}, w; xor.b32 %0, t0, t1; }") \
  X("sub.cc.u32 %0, %1, %2; subc.cc.u32 %0, %0, %3; subc.u32 %0, %0, 0;") \
  X("{ .reg .u32 p, n; and.b32 p, %2, 63; and.b32 n, %3, 63; bfe.s32 %0, %1, p, n; }") \
  X("{ .reg .u32 p; and.b32 p, %3, 31; bfi.b32 %0, %1, %2, p, 9; }") \
  X("bfind.s32 %0, %1;") \
  X("prmt.b32 %0, %1, %2, %3;") \
  X("prmt.b32.b4e %0, %1, %2, %3;") \
  X("lop3.b32 %0, %1, %2, %3, 0x6a;") \
  X("shf.l.wrap.b32 %0, %1, %2, %3; shf.r.clamp.b32 %0, %0, %1, %2;") \
  X("dp4a.s32.u32 %0, %1, %2, %3;") \
  X("{ .reg .pred p, q; setp.lt.s32 p|q, %1, %2; @p mov.u32 %0, 7; @!p brev.b32 %0, %3; @q popc.b32 %0, %0; }") \
  X("{ .reg .pred p; .reg .u32 n; and.b32 n, %1, 7; mov.u32 %0, 1;\n" \
    "AGAIN: setp.eq.u32 p, n, 0; @p bra DONE; mad.lo.u32 %0, %0, 3, n; sub.u32 n, n, 1; bra AGAIN;\nDONE:\n}") \
  X("{ .reg .f32 x; cvt.rm.f32.s32 x, %1; mov.b32 %0, x; }") \
  X("{ .reg .s8 x; cvt.sat.s8.s32 x, %1; cvt.s32.s8 %0, x; }") \
  X("{ .reg .pred p; shfl.sync.up.b32 %0|p, %1, 3, 0x1800, -1; @p add.u32 %0, %0, 1; }") \
  X("shfl.sync.idx.b32 %0, %1, %3, 0x101f, 0xffffffff;") \
  X("{ .reg .pred p; setp.hi.u32 p, %1, %2; vote.sync.ballot.b32 %0, !p, -1; }") \
  X("redux.sync.max.s32 %0, %1, -1;") \
  X("{ .reg .pred p; setp.gt.s32 p, %1, 0; bar.red.popc.u32 %0, 0, p; }")

#define FLOATS(X) \
  X("{ .reg .f32 x; fma.rn.sat.f32 x, %1, %2, 0f3E800000; mov.b32 %0, x; }") \
  X("cvt.rni.s32.f32 %0, %1;") \
  X("cvt.rn.bf16x2.f32 %0, %1, %2;") \
  X("cvt.rz.relu.f16x2.f32 %0, %1, %2;") \
  X("cvt.rna.tf32.f32 %0, %1;") \
  X("{ .reg .b32 h; cvt.rn.f16x2.f32 h, %1, %2; fma.rn.f16x2 %0, h, h, h; }") \
  X("{ .reg .f32 x; abs.f32 x, %1; add.f32 x, x, 1.5; lg2.approx.ftz.f32 x, x; ex2.approx.f32 x, x; add.f32 x, x, 0.005; cvt.rzi.u32.f32 %0, x; }") \
  X("set.geu.u32.f32 %0, %1, %2;")
// clang-format on

__global__ void one_liners() {
  const u32 a = operand(0), b = operand(1), c = operand(2);
  const float x = int(scrambled(threadIdx.x) % 4001 - 2000) / 40.0f, y = int(scrambled(~threadIdx.x)) * 1e-9f;
  int row = 0;
  u32 d;
#define RUN(text)                                        \
  asm volatile(text : "=r"(d) : "r"(a), "r"(b), "r"(c)); \
  results[row++][threadIdx.x] = d;
  WORDS(RUN)
#undef RUN
#define RUN(text)                       \
  asm(text : "=r"(d) : "f"(x), "f"(y)); \
  results[row++][threadIdx.x] = d;
  FLOATS(RUN)
}

__device__ u32 add_with_carry(u32 a, u32 b) {
  asm volatile("addc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
}

__global__ void with_memory(const uint4* in, u32* totals) {
  __shared__ alignas(16) uint4 tile[kThreads];
  __shared__ u64 barrier;
  u32 low, lane;
  asm volatile("add.cc.u32 %0, %1, %2;" : "=r"(low) : "r"(operand(0)), "r"(operand(1)));
  results[0][threadIdx.x] = u64(add_with_carry(operand(2), 5)) << 32 | low;

  asm("mov.u32 %0, %laneid;" : "=r"(lane));
  uint4 v;
  asm("ld.global.nc.L1::no_allocate.v4.u32 {%0, %1, %2, %3}, [%4+16];"
      : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
      : "l"(in + lane));
  results[1][threadIdx.x] = v.x + 3 * v.y + 5 * v.z + 7 * v.w;

  const u32 own = __cvta_generic_to_shared(tile + threadIdx.x), at = __cvta_generic_to_shared(&barrier);
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(at), "n"(kThreads));
  asm volatile("bar.sync 1, %0;" ::"n"(kThreads));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(own), "l"(in + threadIdx.x), "r"(lane % 17));
  asm volatile("cp.async.commit_group; cp.async.wait_group 0;" ::: "memory");
  asm volatile(
      "{ .reg .pred p; mbarrier.arrive.shared.b64 _, [%0];\n"
      "WAIT: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra WAIT; }" ::"r"(at)
      : "memory");
  v = tile[kThreads - 1 - threadIdx.x];
  results[2][threadIdx.x] = v.x + 3 * v.y + 5 * v.z + 7 * v.w;

  asm volatile("red.release.gpu.global.add.u32 [%0], %1;" ::"l"(totals), "r"(v.x) : "memory");
  asm volatile("atom.global.max.s32 %0, [%1+4], %2;" : "=r"(low) : "l"(totals), "r"(v.y) : "memory");
  asm volatile("red.global.add.noftz.f16x2 [%0+8], %1;" ::"l"(totals), "r"(0x3c004000) : "memory");
  asm volatile("fence.acq_rel.gpu; bar.sync 0;" ::: "memory");
  asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(low) : "l"(totals + lane % 3) : "memory");
  results[3][threadIdx.x] = low;
}

__global__ void with_matrices() {
  __shared__ alignas(16) half a[16][16], b[16][8];
  const int lane = threadIdx.x % 32;
  for (int i = threadIdx.x; i < 256; i += kThreads) a[i / 16][i % 16] = int(scrambled(i) >> 28) - 8;
  b[threadIdx.x / 8][threadIdx.x % 8] = int(scrambled(~threadIdx.x) >> 29) - 3;
  __syncthreads();
  u32 x[4], y[2];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
               : "r"(u32(__cvta_generic_to_shared(&a[lane % 16][lane / 16 * 8]))));
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
               : "=r"(y[0]), "=r"(y[1])
               : "r"(u32(__cvta_generic_to_shared(b[lane % 16]))));
  float sums[4] = {1, 2, 3, 4};
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
      "%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
  bool is_right = true;
  for (int i = 0; i < 4; ++i) {
    float wanted = i + 1;
    for (int k = 0; k < 16; ++k) wanted += float(a[lane / 4 + i / 2 * 8][k]) * float(b[k][lane % 4 * 2 + i % 2]);
    is_right = is_right && wanted == sums[i];
  }
  results[0][threadIdx.x] = !is_right;

  int whole[4] = {};
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(whole[0]), "+r"(whole[1]), "+r"(whole[2]), "+r"(whole[3])
      : "r"(operand(0)), "r"(operand(1)), "r"(operand(2)), "r"(operand(3)), "r"(operand(4)), "r"(operand(5)));
  results[1][threadIdx.x] = whole[0] + 3 * whole[1] + 5 * whole[2] + 7 * whole[3];
}

void show(std::initializer_list<const char*> names) {
  static u64 rows[kMost][kThreads];
  if (const cudaError_t error = cudaMemcpyFromSymbol(rows, results, sizeof rows))
    printf("%s\n", cudaGetErrorName(error));
  int row = 0;
  for (const char* name : names) {
    u64 hash = 0;
    for (const u64 value : rows[row++]) hash = hash * 1000003 + value;
    printf("%016llx %.*s\n", hash, int(strcspn(name, "\n")), name);
  }
}

int main() {
#define NAME(text) text,
  one_liners<<<1, kThreads>>>();
  show({WORDS(NAME) FLOATS(NAME)});

  u32* words;
  cudaMallocManaged(&words, (4 * kThreads + 4) * sizeof(u32));
  for (int i = 0; i < 4 * kThreads + 4; ++i) words[i] = i < 4 ? 0 : i * 2654435761u;
  with_memory<<<1, kThreads>>>(reinterpret_cast<uint4*>(words + 4), words);
  show({"a carry between statements", "ld", "cp.async and mbarrier", "atom and red"});
  with_matrices<<<1, kThreads>>>();
  show({"lanes whose ldmatrix and mma are wrong", "mma of bytes"});
}
