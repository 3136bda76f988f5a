#include "codegen/c/cuda_routines.h"

namespace lanewise::c {
namespace {

constexpr Types kInt32 = types(Scalar::Int32);
constexpr Types kInt64 = types(Scalar::Int64);
constexpr Types kUInt32 = types(Scalar::UInt32);
constexpr Types kUInt64 = types(Scalar::UInt64);

constexpr std::string_view kFloat16 = R"(struct float16 {
  unsigned short bits;

  float16() = default;
  __device__ explicit float16(float x) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x)); }
  __device__ explicit float16(double x) { asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(x)); }
  __device__ explicit operator float() const {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
  }
  __device__ float16& operator+=(float16 x) { asm("add.f16 %0, %0, %1;" : "+h"(bits) : "h"(x.bits)); return *this; }
  __device__ float16& operator-=(float16 x) { asm("sub.f16 %0, %0, %1;" : "+h"(bits) : "h"(x.bits)); return *this; }
  __device__ float16& operator*=(float16 x) { asm("mul.f16 %0, %0, %1;" : "+h"(bits) : "h"(x.bits)); return *this; }
  __device__ float16 operator+(float16 x) const { return float16(*this) += x; }
  __device__ float16 operator-(float16 x) const { return float16(*this) -= x; }
  __device__ float16 operator*(float16 x) const { return float16(*this) *= x; }
};)";

// Its layout is that of `FaultRecord` in printer.h.
constexpr std::string_view kFault = R"(struct Fault {
  unsigned raised, site;
  uint3 block, thread;
};)";

constexpr std::string_view kRaise = R"($F void $N($(fault)* fault, unsigned site) {
  if (*(volatile unsigned*)&fault->raised == 0 && atomicCAS(&fault->raised, 0u, 1u) == 0) {
    fault->site = site;
    fault->block = blockIdx;
    fault->thread = threadIdx;
    __threadfence_system();
    *(volatile unsigned*)&fault->raised = 2;
  }
})";

constexpr std::string_view kGridCount =
    R"(// From its low end, a grid's word holds the threads at the barrier (24 bits), those that have ended (24 bits) and the
// barriers passed. Whoever completes the count opens the barrier, or clears the word for the next launch.
$F unsigned long long $N(unsigned long long* grid, unsigned waiting, unsigned ended) {
  const unsigned threads = gridDim.x * gridDim.y * gridDim.z * blockDim.x * blockDim.y * blockDim.z;
  __threadfence();
  const unsigned long long old = atomicAdd(grid, (unsigned long long)ended << 24 | waiting);
  waiting += old & 0xFFFFFF;
  ended += (old >> 24) & 0xFFFFFF;
  if (ended == threads) {
    atomicExch(grid, 0ULL);
  } else if (waiting + ended == threads) {
    __threadfence();
    atomicAdd(grid, (1ULL << 48) - waiting);
  }
  return old >> 48;
})";

constexpr std::string_view kGridSync = R"($F void $N(unsigned long long* grid) {
  // Any thread may have returned, so the last to write here speaks for the block.
  volatile __shared__ unsigned leader;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  leader = thread;
  const unsigned waiting = __syncthreads_count(1);
  if (leader == thread) {
    const unsigned long long passed = $(grid_count)(grid, waiting, 0);
    while (*(volatile unsigned long long*)grid >> 48 == passed) {
    }
    __threadfence();
  }
  __syncthreads();
})";

constexpr std::string_view kGridLeave = R"($F void $N(unsigned long long* grid) {
  __threadfence();
  const unsigned leaving = __activemask();
  __syncwarp(leaving);
  if ($(laneid)() == __ffs(leaving) - 1) $(grid_count)(grid, 0, __popc(leaving));
})";

// An atomic that the hardware lacks: retries until no other thread came between its read and its write.
// clang-format off
#define LANEWISE_UPDATE(new_value) \
  "$F $T $N($T* address, $T value) {\n" \
  "  $U seen = *(volatile $U*)address;\n" \
  "  while (true) {\n" \
  "    const $U expected = seen;\n" \
  "    const $T old = $(from_bits)(expected);\n" \
  "    const $U wanted = $(to_bits)(" new_value ");\n" \
  "    if (wanted == expected) return old;\n" \
  "    seen = atomicCAS(($U*)address, expected, wanted);\n" \
  "    if (seen == expected) return old;\n" \
  "  }\n" \
  "}"

#define LANEWISE_TO_16_BITS(type, ptx_types, constraint) \
  "$F " type " $N($T x) {\n" \
  "  " type " result;\n" \
  "  asm(\"cvt.rzi." ptx_types " %0, %1;\" : \"=h\"(result) : \"" constraint "\"(x));\n" \
  "  return result;\n" \
  "}"
// clang-format on

constexpr Routine kRoutines[] = {
    {"type", kHalf, "float16", kFloat16},

    {"laneid", kAnyType, "lane_id", R"($F int $N() {
  int lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
})"},
    {"dynamic_shared_bytes", kAnyType, "dynamic_shared_bytes", R"($F int $N() {
  int bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  return bytes;
})"},

    {"abs", kInt32, "abs"},
    {"abs", kInt64, "llabs"},
    {"abs", kFloat, "fabsf"},
    {"abs", kDouble, "fabs"},
    {"mul_rn", kFloat, "__fmul_rn"},
    {"mul_rn", kDouble, "__dmul_rn"},
    {"min", kIntegers, "min"},
    {"min", kFloat, "fminf"},
    {"min", kDouble, "fmin"},
    {"max", kIntegers, "max"},
    {"max", kFloat, "fmaxf"},
    {"max", kDouble, "fmax"},
    {"fma", kHalf, "fma_$S", R"($F $T $N($T a, $T b, $T c) {
  asm("fma.rn.f16 %0, %1, %2, %0;" : "+h"(c.bits) : "h"(a.bits), "h"(b.bits));
  return c;
})"},

    {"mulhi", kInt32, "__mulhi"},
    {"mulhi", kUInt32, "__umulhi"},
    {"mulhi", kInt64, "__mul64hi"},
    {"mulhi", kUInt64, "__umul64hi"},
    // A funnel shift limits its count as these must, in one instruction.
    {"shl", k32Bits, "shift_left_$S", "$F $T $N($T a, $T count) { return __funnelshift_lc(0, a, count); }"},
    {"shr", kUInt32, "shift_right_$S", "$F $T $N($T a, $T count) { return __funnelshift_rc(a, 0, count); }"},
    {"shr", kInt32, "shift_right_$S", "$F $T $N($T a, $T count) { return __funnelshift_rc(a, a >> 31, count); }"},

    {"popc", k32Bits, "__popc"},
    {"popc", k64Bits, "__popcll"},
    {"popc", kIntegers, "popc_$S", "$F int $N($T x) { return __popc(($U)x); }"},
    {"clz", k32Bits, "__clz"},
    {"clz", k64Bits, "__clzll"},
    {"clz", kIntegers, "clz_$S", "$F int $N($T x) { return __clz(($U)x) - (32 - $B); }"},
    {"ffs", k64Bits, "__ffsll"},
    {"ffs", kIntegers, "__ffs"},
    {"brev", kUInt32, "__brev"},
    {"brev", kUInt64, "__brevll"},
    {"brev", kIntegers, "brev_$S", "$F $T $N($T x) { return __brevll(x) >> (64 - $B); }"},

    // Quickest for numbers that are 64 bits wide only because Python's are.
    {"floordiv_by_natural_of_small", kInt64, "floordiv_small_$S", R"($F $T $N($T a, $T b) {
  if (b == 0) return 0;
  if ((a | b) >> 32 == 0) return (unsigned)a / (unsigned)b;
  const $T sign = a < 0 ? -1 : 0;
  return (($U)(a ^ sign) / ($U)b) ^ sign;
})"},
    {"mod_by_natural_of_small", kInt64, "mod_small_$S", R"($F $T $N($T a, $T b) {
  if (b == 0) return 0;
  if ((a | b) >> 32 == 0) return (unsigned)a % (unsigned)b;
  const $U rest = ($U)(a < 0 ? ~a : a) % ($U)b;
  return a < 0 ? b - 1 - rest : rest;
})"},

    {"opaque", types(Scalar::Int32), "opaque_$S",
     R"(// NVIDIA's compiler splits a loop round the iteration that it skips only if it cannot see the loop's end.
$F $T $N($T end) {
  asm("" : "+r"(end));
  return end;
})"},

    {"fast_div", kFloat, "__fdividef"},
    {"fast_sin", kFloat, "__sinf"},
    {"fast_cos", kFloat, "__cosf"},
    {"fast_tan", kFloat, "__tanf"},
    {"fast_exp", kFloat, "__expf"},
    {"fast_exp10", kFloat, "__exp10f"},
    {"fast_log", kFloat, "__logf"},
    {"fast_log2", kFloat, "__log2f"},
    {"fast_log10", kFloat, "__log10f"},
    {"fast_pow", kFloat, "__powf"},

    // Unlike a cast, these saturate.
    {"to_int16", kFloat, "to_short_$S", LANEWISE_TO_16_BITS("short", "s16.f32", "f")},
    {"to_int16", kDouble, "to_short_$S", LANEWISE_TO_16_BITS("short", "s16.f64", "d")},
    {"to_uint16", kFloat, "to_ushort_$S", LANEWISE_TO_16_BITS("unsigned short", "u16.f32", "f")},
    {"to_uint16", kDouble, "to_ushort_$S", LANEWISE_TO_16_BITS("unsigned short", "u16.f64", "d")},
    {"to_int32", kFloats, "__$T2int_rz"},
    {"to_uint32", kFloats, "__$T2uint_rz"},
    {"to_int64", kFloats, "__$T2ll_rz"},
    {"to_uint64", kFloats, "__$T2ull_rz"},

    {"to_bits", kHalf, "float16_as_short", "$F short $N($T x) { return x.bits; }"},
    {"to_bits", kFloat, "__float_as_int"},
    {"to_bits", kDouble, "__double_as_longlong"},
    {"to_bits", kIntegers, ""},
    {"from_bits", kHalf, "short_as_float16", R"($F $T $N(short bits) {
  $T x;
  x.bits = bits;
  return x;
})"},
    {"from_bits", kFloat, "__int_as_float"},
    {"from_bits", kDouble, "__longlong_as_double"},
    {"from_bits", kIntegers, ""},

    {"load_unaligned", kAnyType, "load_unaligned_$S", R"($F $T $N(const void* address) {
  $T value;
  memcpy(&value, address, sizeof value);
  return value;
})"},
    {"store_unaligned", kAnyType, "store_unaligned_$S",
     "$F void $N(void* address, $T value) { memcpy(address, &value, sizeof value); }"},

    {"atomic_add", kInt64, "atomic_add_$S",
     "$F $T $N($T* address, $T value) { return atomicAdd(($U*)address, value); }"},
    {"atomic_add", kHalf, "atomic_add_$S", LANEWISE_UPDATE("old + value")},
    {"atomic_sub", k64Bits, "atomic_sub_$S",
     "$F $T $N($T* address, $T value) { return atomicAdd(($U*)address, 0 - ($U)value); }"},
    {"atomic_sub", kHalf, "atomic_sub_$S", LANEWISE_UPDATE("old - value")},
    {"atomic_sub", kFloats, "atomic_sub_$S", "$F $T $N($T* address, $T value) { return atomicAdd(address, -value); }"},
    {"atomic_min", kHalf, "atomic_min_$S", LANEWISE_UPDATE("(float)value < (float)old ? value : old")},
    {"atomic_min", kFloats, "atomic_min_$S", LANEWISE_UPDATE("value < old ? value : old")},
    {"atomic_max", kHalf, "atomic_max_$S", LANEWISE_UPDATE("(float)value > (float)old ? value : old")},
    {"atomic_max", kFloats, "atomic_max_$S", LANEWISE_UPDATE("value > old ? value : old")},
    {"atomic_nanmin", kHalf, "atomic_nanmin_$S",
     LANEWISE_UPDATE("(float)value < (float)old || isnan((float)old) ? value : old")},
    {"atomic_nanmin", kFloats, "atomic_nanmin_$S", LANEWISE_UPDATE("value < old || isnan(old) ? value : old")},
    {"atomic_nanmax", kHalf, "atomic_nanmax_$S",
     LANEWISE_UPDATE("(float)value > (float)old || isnan((float)old) ? value : old")},
    {"atomic_nanmax", kFloats, "atomic_nanmax_$S", LANEWISE_UPDATE("value > old || isnan(old) ? value : old")},
    {"atomic_inc", kUInt64, "atomic_inc_$S", LANEWISE_UPDATE("old >= value ? 0 : old + 1")},
    {"atomic_dec", kUInt64, "atomic_dec_$S", LANEWISE_UPDATE("old == 0 || old > value ? value : old - 1")},
    {"atomic_exch", kHalf, "atomic_exch_$S", LANEWISE_UPDATE("value")},
    {"atomic_exch", kInt64 | kDouble, "atomic_exch_$S",
     "$F $T $N($T* address, $T value) { return $(from_bits)(atomicExch(($U*)address, $(to_bits)(value))); }"},
    {"atomic_cas", kInt64, "atomic_cas_$S",
     "$F $T $N($T* address, $T expected, $T value) { return atomicCAS(($U*)address, expected, value); }"},

    {"match_all_sync", kIntegers, "match_all_$S", R"($F unsigned $N(unsigned mask, $T value) {
  int all_equal;
  return __match_all_sync(mask, value, &all_equal);
})"},

    {"grid_count", kAnyType, "grid_count", kGridCount},
    {"grid_sync", kAnyType, "grid_sync", kGridSync},
    {"grid_leave", kAnyType, "grid_leave", kGridLeave},
    {"print", kAnyType, "printf"},
    {"fault", kAnyType, "Fault", kFault},
    {"raise", kAnyType, "report_fault", kRaise},
    {"exit", kAnyType, "end_thread", R"([[noreturn]] $F void $N() {
  asm volatile("exit;" ::: "memory");
  __builtin_unreachable();
})"},
};

#undef LANEWISE_UPDATE
#undef LANEWISE_TO_16_BITS

}  // namespace

std::span<const Routine> cuda_routines() { return kRoutines; }

}  // namespace lanewise::c
