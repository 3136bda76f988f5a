// What differs between the C-like languages that the printer writes.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "ir/ops.h"
#include "lanewise/types.h"

namespace lanewise::c {

/// A set of scalar types, one bit for each.
using Types = uint32_t;

constexpr Types types(auto... members) { return ((Types{1} << static_cast<int>(members)) | ...); }

inline constexpr Types kSigned = types(Scalar::Int8, Scalar::Int16, Scalar::Int32, Scalar::Int64);
inline constexpr Types kUnsigned = types(Scalar::UInt8, Scalar::UInt16, Scalar::UInt32, Scalar::UInt64);
inline constexpr Types kIntegers = kSigned | kUnsigned;
inline constexpr Types k32Bits = types(Scalar::Int32, Scalar::UInt32);
inline constexpr Types k64Bits = types(Scalar::Int64, Scalar::UInt64);
inline constexpr Types kHalf = types(Scalar::Float16);
inline constexpr Types kFloat = types(Scalar::Float32);
inline constexpr Types kDouble = types(Scalar::Float64);
inline constexpr Types kFloats = kHalf | kFloat | kDouble;
inline constexpr Types kAnyType = ~Types{0};

/// How one job is done for some types: by a function of the language, or by a helper that is printed if it is used.
/// In the name and the definition, `$T` is the type, `$U` the unsigned type as wide, `$B` its bits, `$S` a suffix such
/// as "i32", `$F` the start of a helper's definition, `$N` this routine's name, and `$(job)` another routine's.
/// For a job on memory, `$A` is the name of its address space.
struct Routine {
  std::string_view job;  ///< The text of an operation in `ops.def`, or a word that the printer asks for.
  Types types;
  std::string_view name;
  std::string_view definition = {};
};

struct Dialect {
  /// By `Scalar`, up to float64. An empty name is that of the routine "type".
  std::array<std::string_view, 12> type_names;
  std::string_view int64_suffix;
  std::string_view float_suffix;  ///< Of the maths functions for float32.
  /// Otherwise a struct needs a `typedef`, and float16 is only bits, which "widen" and "narrow" convert.
  bool is_cplusplus;
  bool has_ptx = false;
  /// By `Space`. Where pointers name their space, the kernel also declares all shared memory and hands it to the
  /// functions, and dynamic shared memory and its size are parameters.
  std::array<std::string_view, 4> address_spaces = {};

  /// What stands before a kernel, a device function, one that must be inlined, and a helper.
  std::string_view kernel, function, inline_function, helper;
  /// Attributes of a kernel: for the most threads in a block, and for its exact shape. A dialect has one of them.
  std::string_view launch_bounds = {}, block_shape = {};
  std::string_view restrict_pointer;
  std::string_view unused;
  std::string_view barrier, breakpoint = {};  ///< Whole statements.
  /// An exception goes into a `FaultRecord`, or to a macro. With neither, an earlier pass has made it known.
  bool has_fault_record = false;
  std::string_view assertion = {};
  /// Whether loops get the `#pragma unroll` that NVIDIA's compilers need.
  bool guides_unrolling = false;

  /// What stands before an array in each kind of memory. Constant arrays past `constant_bytes` are merely `read_only`.
  std::string_view shared = {}, dynamic_shared = {}, constant = {}, read_only = {};
  int64_t constant_bytes = 0;
  std::array<std::string_view, 2> align;  ///< Before and after the number of bytes.

  /// Of `ThreadIdx`, `BlockIdx`, `BlockDim` and `GridDim`, for each axis. All are unsigned.
  std::array<std::array<std::string_view, 3>, 4> positions;
  /// The functions of an axis that give `GlobalIdx` and `GlobalDim`, if there are such.
  std::array<std::string_view, 2> global_positions = {};

  /// The first row that fits counts. Without one come the portable helpers, then the spelling in `ops.def`.
  std::array<std::span<const Routine>, 2> routines;
  /// Where the block's votes and warp operations first take shared memory to work in: its 64-bit words for each warp.
  int scratch_for_warp = 0;

  /// Whether the language has taken a name, so that no variable may have it.
  bool (*is_keyword)(std::string_view name);
  /// Whether it declares a name at file scope, which only a local variable may hide.
  bool (*is_predeclared)(std::string_view name);

  /// Whether a function with these parameters must be inlined. If PoCL's optimiser puts the name of a shared array in a
  /// function other than the kernel, all blocks use one array there.
  bool must_inline(std::string_view parameters) const {
    return has_address_spaces() &&
           parameters.find(address_spaces[static_cast<size_t>(Space::Shared)]) != std::string_view::npos;
  }
  bool has_address_spaces() const { return !address_spaces[0].empty(); }
  bool takes_scratch(ir::Op op) const {
    const ir::Effect effect = ir::effect_of(op);
    return scratch_for_warp > 0 &&
           (effect == ir::Effect::Warp || (effect == ir::Effect::Block && op != ir::Op::Barrier));
  }
};

const Dialect& cuda_dialect();
/// OpenCL C 1.2. Warp operations go through shared memory, so the whole block must reach each of them.
const Dialect& opencl_dialect();
/// With sub-groups of 32 for warps. Blocks must be whole warps in one row.
const Dialect& opencl_sub_group_dialect();

}  // namespace lanewise::c
