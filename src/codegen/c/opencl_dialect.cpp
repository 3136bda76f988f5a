#include <algorithm>

#include "codegen/c/dialect.h"
#include "codegen/c/names.h"
#include "codegen/c/opencl_routines.h"

namespace lanewise::c {
namespace {

constexpr std::string_view kKeywords =
    " asm auto bool break case char complex const constant continue default do double else enum extern false float for"
    " generic global goto half if imaginary inline int kernel local long pipe private quad read_only read_write"
    " register restrict return short signed sizeof static struct switch true typedef typeof uchar uint ulong uniform"
    " union unsigned ushort vec_step void volatile while write_only"
    // Macros, and what the printed code calls without asking for a routine.
    " NULL NAN INFINITY MAXFLOAT HUGE_VAL HUGE_VALF CHAR_BIT kernel_exec barrier dynamic_shared_bytes get_global_id"
    " get_global_size get_group_id get_local_id get_local_size get_num_groups get_sub_group_id"
    " INTTYPE MAX_WORK_DIM ";

constexpr std::string_view kReservedBeginnings[] = {
    "atom_",        "atomic_",      "as_", "convert_", "load_unaligned", "store_unaligned",
    "memory_order", "memory_scope", "cl_", "CL_",      "CLK_",           "FLT_",
    "DBL_",         "HALF_",        "FP_", "ATOMIC_",  "CLANG_",         "IMG_",
    "LLVM_",        "POCL_",        "clk_"};

constexpr std::string_view kVectorElements =
    " bool char uchar short ushort int uint long ulong half float double quad ";

constexpr std::string_view kFunctions =
    " abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi atanh atanpi bitselect cbrt"
    " ceil clamp clz copysign cos cosh cospi cross ctz degrees distance dot erf erfc exp exp10 exp2 expm1 fabs"
    " fast_distance fast_length fast_normalize fdim floor fma fmax fmin fmod fract frexp hadd hypot ilogb isequal"
    " isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan isnormal isnotequal isordered"
    " isunordered ldexp length lgamma lgamma_r log log10 log1p log2 logb mad mad24 mad_hi mad_sat main max maxmag"
    " mem_fence min minmag mix modf mul24 mul_hi nan nextafter normalize popcount pow pown powr prefetch printf"
    " radians read_mem_fence remainder remquo rhadd rint rootn rotate round rsqrt select shuffle shuffle2 sign signbit"
    " sin sincos sinh sinpi smoothstep sqrt step sub_sat tan tanh tanpi tgamma to_global to_local to_private trunc"
    " upsample wait_group_events write_mem_fence ";

constexpr std::string_view kFunctionBeginnings[] = {"get_",   "half_",      "native_",     "async_",     "vload",
                                                    "vstore", "sub_group_", "work_group_", "read_image", "write_image"};

bool begins_with_any(std::string_view name, std::span<const std::string_view> beginnings) {
  return std::any_of(beginnings.begin(), beginnings.end(),
                     [&](std::string_view start) { return name.starts_with(start); });
}

bool is_keyword(std::string_view name) {
  const bool is_image = name.starts_with("image") && name.ends_with("_t");
  return has_word(kKeywords, name) || looks_like_c_macro(name) || is_image || is_vector_type(kVectorElements, name) ||
         begins_with_any(name, kReservedBeginnings);
}

bool is_predeclared(std::string_view name) {
  // A number at its end is enough to set a name apart from these families.
  const bool is_numbered = name.find_last_not_of("0123456789") == name.rfind('_') && !name.ends_with('_');
  return has_word(kFunctions, name) || name.ends_with("_t") ||
         (!is_numbered && begins_with_any(name, kFunctionBeginnings));
}

}  // namespace

const Dialect& opencl_dialect() {
  static const Dialect dialect = {
      .type_names = {"bool", "char", "short", "int", "long", "uchar", "ushort", "uint", "ulong", "", "float", "double"},
      .int64_suffix = "L",
      .float_suffix = "",
      .is_cplusplus = false,
      .address_spaces = {"__global", "__local", "__private", "__constant"},
      .kernel = "__kernel",
      .function = "static",
      .inline_function = "static inline __attribute__((always_inline))",
      .helper = "static inline",
      .block_shape = "__attribute__((reqd_work_group_size",
      .restrict_pointer = "restrict",
      .unused = "__attribute__((unused))",
      .barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
      .align = {"__attribute__((aligned(", ")))"},
      .positions = {{{"(uint)get_local_id(0)", "(uint)get_local_id(1)", "(uint)get_local_id(2)"},
                     {"(uint)get_group_id(0)", "(uint)get_group_id(1)", "(uint)get_group_id(2)"},
                     {"(uint)get_local_size(0)", "(uint)get_local_size(1)", "(uint)get_local_size(2)"},
                     {"(uint)get_num_groups(0)", "(uint)get_num_groups(1)", "(uint)get_num_groups(2)"}}},
      .global_positions = {"get_global_id", "get_global_size"},
      .routines = {opencl_routines()},
      .scratch_for_warp = kWarpSize,
      .is_keyword = is_keyword,
      .is_predeclared = is_predeclared,
  };
  return dialect;
}

const Dialect& opencl_sub_group_dialect() {
  static const Dialect dialect = [] {
    Dialect made = opencl_dialect();
    made.kernel = "__kernel __attribute__((intel_reqd_sub_group_size(32)))";
    // A device may deal work-items out to sub-groups in any way, so threads are numbered after the deal.
    made.positions[0][0] = "(get_sub_group_id() * 32 + get_sub_group_local_id())";
    made.global_positions[0] = "";
    made.routines = {opencl_sub_group_routines(), opencl_routines()};
    made.scratch_for_warp = 1;
    return made;
  }();
  return dialect;
}

}  // namespace lanewise::c
