#include <algorithm>

#include "codegen/c/cuda_routines.h"
#include "codegen/c/dialect.h"
#include "codegen/c/names.h"

namespace lanewise::c {
namespace {

constexpr std::string_view kKeywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t char8_t class"
    " co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype "
    "default"
    " delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long"
    " mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch"
    " template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual void"
    " volatile wchar_t while xor xor_eq"
    // Built-in variables and macros.
    " blockDim blockIdx gridDim threadIdx warpSize assert offsetof va_arg va_copy va_end va_start linux unix"
    " NULL NAN INFINITY"
    // What nvcc's headers add.
    " BUFSIZ CHAR_BIT EOF HUGE_VAL HUGE_VALF MAXFLOAT NZERO errno stderr stdin stdout ";

/// Each also exists with an "f" at its end.
constexpr std::string_view kMathsLibrary =
    " acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi cyl_bessel_i0 cyl_bessel_i1 erf erfc"
    " erfcinv erfcx erfinv exp exp10 exp2 expm1 fabs fdim fdivide floor fma fmax fmin fmod frexp hypot ilogb j0 j1 jn"
    " ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan nearbyint nextafter norm norm3d "
    "norm4d"
    " normcdf normcdfinv pow rcbrt remainder remquo rhypot rint rnorm rnorm3d rnorm4d round rsqrt scalbln scalbn sin"
    " sincos sincospi sinh sinpi sqrt tan tanh tgamma trunc y0 y1 yn ";

constexpr std::string_view kOtherGlobals =
    " abs all alloca any ballot clock clock64 clock_t dim3 double2int double2ll double2uint double2ull float2double "
    "free"
    " int2double isfinite isinf isnan labs ll2double llabs llmax llmin main malloc max memcpy memset min printf"
    " ptrdiff_t signbit size_t std syncthreads_and syncthreads_count syncthreads_or uint2double ull2double ullmax "
    "ullmin"
    " umax umin va_list vprintf ";

constexpr std::string_view kVectorElements =
    " char uchar short ushort int uint long ulong longlong ulonglong float double ";

bool is_about_vectors(std::string_view name) {
  if (name.starts_with("make_")) name.remove_prefix(5);
  if (name.ends_with("_16a") || name.ends_with("_32a")) name.remove_suffix(4);
  return is_vector_type(kVectorElements, name);
}

/// Such as `atomicAdd` and `cudaError`.
bool is_in_family(std::string_view name, std::string_view family) {
  return name.size() > family.size() && name.starts_with(family) && name[family.size()] >= 'A' &&
         name[family.size()] <= 'Z';
}

bool is_keyword(std::string_view name) {
  return has_word(kKeywords, name) || looks_like_c_macro(name) || is_in_family(name, "atomic") ||
         is_in_family(name, "cuda") || name.starts_with("CUDART") || name.starts_with("NV_");
}

bool is_predeclared(std::string_view name) {
  return has_word(kMathsLibrary, name) ||
         (name.ends_with('f') && has_word(kMathsLibrary, name.substr(0, name.size() - 1))) ||
         has_word(kOtherGlobals, name) || is_about_vectors(name);
}

}  // namespace

const Dialect& cuda_dialect() {
  static const Dialect dialect = {
      .type_names = {"bool", "signed char", "short", "int", "long long", "unsigned char", "unsigned short", "unsigned",
                     "unsigned long long", "", "float", "double"},
      .int64_suffix = "LL",
      .float_suffix = "f",
      .is_cplusplus = true,
      .has_ptx = true,
      .kernel = "extern \"C\" __global__",
      .function = "static __device__",
      .inline_function = "static __device__ __forceinline__",
      .helper = "__device__ inline",
      .launch_bounds = "__launch_bounds__",
      .restrict_pointer = "__restrict__",
      .unused = "[[maybe_unused]]",
      .barrier = "__syncthreads();",
      .breakpoint = "asm volatile(\"brkpt;\");",
      .has_fault_record = true,
      .guides_unrolling = true,
      .shared = "__shared__ ",
      .dynamic_shared = "extern __shared__ ",
      .constant = "static __constant__ ",
      .read_only = "static __device__ ",
      .constant_bytes = int64_t{64} << 10,
      .align = {"__align__(", ")"},
      .positions = {{{"threadIdx.x", "threadIdx.y", "threadIdx.z"},
                     {"blockIdx.x", "blockIdx.y", "blockIdx.z"},
                     {"blockDim.x", "blockDim.y", "blockDim.z"},
                     {"gridDim.x", "gridDim.y", "gridDim.z"}}},
      .routines = {cuda_routines()},
      .is_keyword = is_keyword,
      .is_predeclared = is_predeclared,
  };
  return dialect;
}

}  // namespace lanewise::c
