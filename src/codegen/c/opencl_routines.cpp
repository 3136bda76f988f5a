#include "codegen/c/opencl_routines.h"

namespace lanewise::c {
namespace {

constexpr Types kWords = k32Bits | k64Bits;

// An atomic that OpenCL lacks: retries until no other thread came between its read and its write.
// clang-format off
#define LANEWISE_UPDATE(job, types, new_value) \
  {job, types, job "$A_$S", \
  "$F $T $N(volatile $A $T* address, $T value) {\n" \
  "  $U seen = $(to_bits)(*address);\n" \
  "  while (true) {\n" \
  "    const $U expected = seen;\n" \
  "    const $T old = $(from_bits)(expected);\n" \
  "    seen = $(atomic_cas)((volatile $A $U*)address, expected, $(to_bits)(" new_value "));\n" \
  "    if (seen == expected) return old;\n" \
  "  }\n" \
  "}"}

#define LANEWISE_BUILT_IN_ATOMIC(job, name, extension) \
  {job, k32Bits, "atomic_" name}, \
  {job, k64Bits, "atom_" name, "#pragma OPENCL EXTENSION cl_khr_int64_" extension "_atomics : enable"}

#define LANEWISE_SATURATE(job, type, nan_from_double, nan_from_float) \
  {job, kDouble, "to_" type "_$S", "$F " type " $N($T x) { return isnan(x) ? " nan_from_double " : convert_" type "_sat(x); }"}, \
  {job, kFloat, "to_" type "_$S", "$F " type " $N($T x) { return isnan(x) ? " nan_from_float " : convert_" type "_sat(x); }"}

#define LANEWISE_NARROW(type) \
  "$F ushort $N(" type " x) {\n" \
  "  ushort bits;\n" \
  "  vstore_half_rte(x, 0, (__private half*)&bits);\n" \
  "  return bits;\n" \
  "}"

#define LANEWISE_SHUFFLE(job, parameter, source) \
  {job, kAnyType, job "_$S", \
  "$F $T $N(__local ulong* scratch, uint mask, $T value, int " parameter ") {\n" \
  "  const int lane = $(laneid)(), source = " source ";\n" \
  "  return $(from_bits)($(read_lane)(scratch, $(to_bits)(value), source >= 0 && source < 32 ? source : lane));\n" \
  "}"}
// clang-format on

constexpr Routine kRoutines[] = {
    // Few devices compute in float16, but all of them convert it.
    {"type", kHalf, "half_bits", "typedef ushort $N;"},
    {"widen", kAnyType, "half_to_float",
     "$F float $N(ushort bits) { return vload_half(0, (const __private half*)&bits); }"},
    {"narrow", kDouble, "double_to_half", LANEWISE_NARROW("double")},
    {"narrow", kAnyType, "float_to_half", LANEWISE_NARROW("float")},
    {"fma", kHalf, "fma_$S", R"($F $T $N($T a, $T b, $T c) {
  // The product is exact. An inexact sum is made odd, so that rounding it again goes the right way.
  const float product = $(widen)(a) * $(widen)(b), addend = $(widen)(c), sum = product + addend;
  const float share = sum - product, error = (product - (sum - share)) + (addend - share);
  const bool is_moved = isfinite(sum) && error != 0 && (as_int(sum) & 1) == 0;
  return $(narrow)(is_moved ? nextafter(sum, error * INFINITY) : sum);
})"},
    {"aliased", kAnyType, "aliased_$S", "typedef $T __attribute__((may_alias)) $N;"},

    {"thread", kAnyType, "thread_in_block", R"($F int $N(void) {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
})"},
    {"laneid", kAnyType, "lane_id", "$F int $N(void) { return $(thread)() & 31; }"},

    {"abs", kIntegers, "abs_$S", "$F $T $N($T x) { return abs(x); }"},
    {"abs", kFloats, "fabs"},
    {"mul_rn", kFloats, "mul_rn_$S", "$F $T $N($T a, $T b) {\n#pragma OPENCL FP_CONTRACT OFF\n  return a * b;\n}"},
    {"min", kIntegers, "min"},
    {"min", kFloats, "fmin"},
    {"max", kIntegers, "max"},
    {"max", kFloats, "fmax"},
    {"mulhi", kWords, "mulhi_$S", "$F $T $N($T a, $T b) { return mul_hi(a, b); }"},
    {"popc", kIntegers, "popc_$S", "$F int $N($T x) { return popcount(x); }"},
    {"clz", kIntegers, "clz_$S", "$F int $N($T x) { return clz(x); }"},
    {"ffs", kIntegers, "ffs_$S", "$F int $N($U x) { return $B - clz(($U)(x & (0 - x))); }"},
    {"brev", kIntegers, "brev_$S", R"($F $T $N($U x) {
  $U reversed = 0;
  for (int bit = 0; bit < $B; bit++) reversed |= (x >> bit & 1) << ($B - 1 - bit);
  return reversed;
})"},

    LANEWISE_SATURATE("to_int16", "short", "SHRT_MIN", "0"),
    LANEWISE_SATURATE("to_uint16", "ushort", "1 << 15", "0"),
    LANEWISE_SATURATE("to_int32", "int", "INT_MIN", "0"),
    LANEWISE_SATURATE("to_uint32", "uint", "1U << 31", "0"),
    LANEWISE_SATURATE("to_int64", "long", "LONG_MIN", "LONG_MIN"),
    LANEWISE_SATURATE("to_uint64", "ulong", "1UL << 63", "1UL << 63"),

    {"to_bits", kHalf, "as_short"},
    {"to_bits", kFloat, "as_int"},
    {"to_bits", kDouble, "as_long"},
    {"to_bits", kIntegers, ""},
    {"from_bits", kHalf, "from_bits_$S", "$F $T $N($U bits) { return bits; }"},
    {"from_bits", kFloats, "from_bits_$S", "$F $T $N($U bits) { return as_$T(bits); }"},
    {"from_bits", kIntegers, ""},

    {"load_unaligned", kAnyType, "load_unaligned$A_$S", R"($F $T $N(const volatile $A void* address) {
  $U bits = 0;
  for (int at = 0; at < $B / 8; at++) bits |= ($U)((const volatile $A uchar*)address)[at] << 8 * at;
  return $(from_bits)(bits);
})"},
    {"store_unaligned", kAnyType, "store_unaligned$A_$S", R"($F void $N(volatile $A void* address, $T value) {
  for (int at = 0; at < $B / 8; at++) ((volatile $A uchar*)address)[at] = $(to_bits)(value) >> 8 * at;
})"},

    LANEWISE_BUILT_IN_ATOMIC("atomic_add", "add", "base"),
    LANEWISE_BUILT_IN_ATOMIC("atomic_sub", "sub", "base"),
    LANEWISE_BUILT_IN_ATOMIC("atomic_exch", "xchg", "base"),
    LANEWISE_BUILT_IN_ATOMIC("atomic_min", "min", "extended"),
    LANEWISE_BUILT_IN_ATOMIC("atomic_max", "max", "extended"),
    LANEWISE_BUILT_IN_ATOMIC("atomic_and", "and", "extended"),
    LANEWISE_BUILT_IN_ATOMIC("atomic_or", "or", "extended"),
    LANEWISE_BUILT_IN_ATOMIC("atomic_xor", "xor", "extended"),
    LANEWISE_BUILT_IN_ATOMIC("atomic_cas", "cmpxchg", "base"),
    {"atomic_cas", types(Scalar::UInt16), "atomic_cas$A_$S",
     R"($F $T $N(volatile $A $T* address, $T expected, $T value) {
  const uint half_words = (size_t)address / 2 % 2, shift = 16 * half_words;
  volatile $A uint* word = (volatile $A uint*)(address - half_words);
  for (uint seen = *word, guess = ~seen; seen != guess;) {
    if (($T)(seen >> shift) != expected) return seen >> shift;
    guess = seen;
    seen = atomic_cmpxchg(word, guess, guess ^ (uint)(expected ^ value) << shift);
  }
  return expected;
})"},
    {"atomic_cas", kFloat, "atomic_cmpxchg"},  // For floats this job is on their bits.
    {"atomic_cas", kDouble, "atom_cmpxchg", "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable"},
    LANEWISE_UPDATE("atomic_add", kFloats, "old + value"),
    LANEWISE_UPDATE("atomic_sub", kFloats, "old - value"),
    LANEWISE_UPDATE("atomic_min", kFloats, "value < old ? value : old"),
    LANEWISE_UPDATE("atomic_max", kFloats, "value > old ? value : old"),
    LANEWISE_UPDATE("atomic_nanmin", kFloats, "value < old || isnan(old) ? value : old"),
    LANEWISE_UPDATE("atomic_nanmax", kFloats, "value > old || isnan(old) ? value : old"),
    LANEWISE_UPDATE("atomic_inc", kUnsigned, "old >= value ? 0 : old + 1"),
    LANEWISE_UPDATE("atomic_dec", kUnsigned, "old == 0 || old > value ? value : old - 1"),
    LANEWISE_UPDATE("atomic_exch", kFloats, "value"),

    {"syncthreads_count", kAnyType, "block_count", R"($F int $N(__local ulong* scratch, bool vote) {
  volatile __local int* count = (volatile __local int*)scratch;
  if ($(thread)() == 0) *count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (vote) atomic_inc(count);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  const int votes = *count;
  barrier(CLK_LOCAL_MEM_FENCE);
  return votes;
})"},
    {"syncthreads_and", kAnyType, "block_all",
     "$F int $N(__local ulong* scratch, bool vote) { return $(syncthreads_count)(scratch, !vote) == 0; }"},
    {"syncthreads_or", kAnyType, "block_any",
     "$F int $N(__local ulong* scratch, bool vote) { return $(syncthreads_count)(scratch, vote) != 0; }"},

    {"read_lane", kAnyType, "read_lane", R"($F ulong $N(__local ulong* scratch, ulong value, int lane) {
  const int thread = $(thread)();
  scratch[thread] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  const ulong other = scratch[(thread & ~31) + lane];
  barrier(CLK_LOCAL_MEM_FENCE);
  return other;
})"},
    {"lanes_with", kAnyType, "lanes_with", R"(// The lanes of this warp whose `value` is the `wanted` one.
$F uint $N(__local ulong* scratch, ulong value, ulong wanted) {
  const int thread = $(thread)(), first = thread & ~31;
  const int count = min((int)(get_local_size(0) * get_local_size(1) * get_local_size(2)) - first, 32);
  scratch[thread] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint lanes = 0;
  for (int lane = 0; lane < count; lane++) lanes |= (uint)(scratch[first + lane] == wanted) << lane;
  barrier(CLK_LOCAL_MEM_FENCE);
  return lanes;
})"},
    {"lanes_where", kAnyType, "lanes_where",
     "$F uint $N(__local ulong* scratch, bool vote) { return $(lanes_with)(scratch, vote, 1); }"},
    {"syncwarp", kAnyType, "sync_warp",
     "$F void $N(__local ulong* scratch, uint mask) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }"},
    LANEWISE_SHUFFLE("shfl_sync", "wanted", "wanted & 31"),
    LANEWISE_SHUFFLE("shfl_up_sync", "distance", "lane - (distance & 31)"),
    LANEWISE_SHUFFLE("shfl_down_sync", "distance", "lane + (distance & 31)"),
    LANEWISE_SHUFFLE("shfl_xor_sync", "bits", "lane ^ (bits & 31)"),
    {"activemask", kAnyType, "active_mask",
     "$F uint $N(__local ulong* scratch) { return $(lanes_where)(scratch, true); }"},
    {"ballot_sync", kAnyType, "ballot_sync",
     "$F uint $N(__local ulong* scratch, uint mask, bool vote) { return mask & $(lanes_where)(scratch, vote); }"},
    {"any_sync", kAnyType, "any_sync",
     "$F bool $N(__local ulong* scratch, uint mask, bool vote) { return $(ballot_sync)(scratch, mask, vote) != 0; }"},
    {"all_sync", kAnyType, "all_sync",
     "$F bool $N(__local ulong* scratch, uint mask, bool vote) { return $(ballot_sync)(scratch, mask, !vote) == 0; }"},
    {"eq_sync", kAnyType, "eq_sync", R"($F bool $N(__local ulong* scratch, uint mask, bool vote) {
  const uint ayes = $(ballot_sync)(scratch, mask, vote), noes = $(ballot_sync)(scratch, mask, !vote);
  return ayes == 0 || noes == 0;
})"},
    {"match_any_sync", kAnyType, "match_any_sync",
     "$F uint $N(__local ulong* scratch, uint mask, ulong value) { return mask & $(lanes_with)(scratch, value, value); "
     "}"},
    {"match_all_sync", kAnyType, "match_all_sync", R"($F uint $N(__local ulong* scratch, uint mask, ulong value) {
  const uint voters = $(ballot_sync)(scratch, mask, true), equal = $(match_any_sync)(scratch, mask, value);
  return equal == voters ? voters : 0;
})"},

    {"threadfence_block", kAnyType, "fence_block",
     "$F void $N(void) { mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }"},
    {"threadfence", kAnyType, "fence_device", R"($F void $N(void) {
#if defined(__NV_CL_C_VERSION)
  asm volatile("membar.gl;" ::: "memory");
#elif __OPENCL_C_VERSION__ == 200 || (defined(__opencl_c_atomic_scope_device) && defined(__opencl_c_atomic_order_seq_cst))
  atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
#else
  mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
})"},
    {"threadfence_system", kAnyType, "$(threadfence)"},
    {"nanosleep", kAnyType, "sleep_ns", "$F void $N(uint nanoseconds) {}"},
    {"print", kAnyType, "printf"},
};

constexpr Routine kSubGroupRoutines[] = {
    {"laneid", kAnyType, "get_sub_group_local_id"},
    {"read_lane", kAnyType, "read_lane",
     "$F ulong $N(__local ulong* scratch, ulong value, int lane) { return sub_group_shuffle(value, lane); }"},
    {"lanes_where", kAnyType, "lanes_where",
     "$F uint $N(__local ulong* scratch, bool vote) { return sub_group_ballot(vote).x; }"},
    {"lanes_with", kAnyType, "lanes_with", R"($F uint $N(__local ulong* scratch, ulong value, ulong wanted) {
  uint lanes = 0;
  for (int lane = 0; lane < 32; lane++) lanes |= (uint)(sub_group_shuffle(value, lane) == wanted) << lane;
  return lanes;
})"},
    {"syncwarp", kAnyType, "sync_warp",
     "$F void $N(__local ulong* scratch, uint mask) { sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); "
     "}"},
};

#undef LANEWISE_UPDATE
#undef LANEWISE_BUILT_IN_ATOMIC
#undef LANEWISE_SATURATE
#undef LANEWISE_NARROW
#undef LANEWISE_SHUFFLE

}  // namespace

std::span<const Routine> opencl_routines() { return kRoutines; }
std::span<const Routine> opencl_sub_group_routines() { return kSubGroupRoutines; }

}  // namespace lanewise::c
