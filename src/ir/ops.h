// The operations of the IR. Their rows are in `ops.def`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "lanewise/types.h"

namespace lanewise::ir {

enum class Op : uint8_t {
#define OP(name, ...) name,
#include "ir/ops.def"
#undef OP
};

/// What an operation depends on or does, besides computing a result from its operands.
enum class Effect : uint8_t {
  None,    ///< Equal operands give the same result in every thread of a block.
  Thread,  ///< Differs from thread to thread.
  Read,
  Write,
  Atomic,
  Block,  ///< Waits for the block.
  Grid,   ///< Waits for the grid.
  Warp,   ///< Involves the other lanes of the warp.
  Fence,
  Report,  ///< Tells the host something.
};

/// What else passes and code generators ask about an operation. A row may have several.
enum class Trait : uint16_t {
  Plain = 0,
  Arithmetic = 1 << 0,     ///< On floats it gives the exact result, rounded once to the nearest.
  Divides = 1 << 1,        ///< An integer division, which is slow unless the divisor is a constant.
  Compares = 1 << 2,       ///< One of the six comparisons.
  ShortCircuits = 1 << 3,  ///< Evaluates only the operands that decide the result.
  Maths = 1 << 4,          ///< C's function of floats with the same spelling.
  Library = 1 << 5,        ///< No processor has an instruction for it, so it costs a call.
  Shuffles = 1 << 6,       ///< Gives a lane the value of another.
  Votes = 1 << 7,          ///< Gives all lanes of its mask the same result.
  HasAxis = 1 << 8,        ///< `Node::id` is 0, 1 or 2.
  HasSite = 1 << 9,        ///< Names one of `Module::sites`, as every access to memory does.
  DebugMark = 1 << 10,     ///< Only in a debuggable module.
  Internal = 1 << 11,      ///< Made by passes, and never by a front end.
};

constexpr Trait operator|(Trait a, Trait b) {
  return static_cast<Trait>(static_cast<uint16_t>(a) | static_cast<uint16_t>(b));
}

/// The types that an operand or a result may have.
struct TypeChoice {
  uint16_t types = 0;       ///< A bit for each `Scalar`.
  bool is_generic = false;  ///< It is the signature's `T`.

  constexpr bool allows(Scalar type) const { return (types >> static_cast<int>(type) & 1) != 0; }
};

struct OpSignature {
  std::string_view text;
  std::array<TypeChoice, 4> operands = {};
  size_t required = 0;  ///< This many operands come first,
  size_t repeated = 0;  ///< and then any number of groups of this many.
  TypeChoice result = {};

  bool takes_count(size_t count) const {
    return repeated == 0 ? count == required : count >= required && (count - required) % repeated == 0;
  }
  TypeChoice operand(size_t index) const {
    return operands[index < required ? index : required + (index - required) % repeated];
  }
  /// Whether the operands leave the result's type open, so that a node must state it.
  bool has_open_result() const { return !result.is_generic && (result.types & (result.types - 1)) != 0; }
};

struct OpInfo {
  Op op;
  std::string_view text;  ///< In printed IR and in saved kernels.
  OpSignature signature;
  Effect effect;
  Trait traits;
  std::string_view spelling;  ///< The operator or function in CUDA C++ (for doubles), where one does the job.
  int arity;                  ///< -1 if it varies.
};

extern const std::span<const OpInfo> kOps;

/// See `Op::Distance`.
inline constexpr int64_t kFarApart = int64_t{1} << 60;

inline const OpInfo& info(Op op) { return kOps[static_cast<size_t>(op)]; }
std::optional<Op> op_named(std::string_view text);

inline Effect effect_of(Op op) { return info(op).effect; }
inline bool has(Op op, Trait trait) { return (info(op).traits | trait) == info(op).traits; }

/// Whether its result follows from its operands and the thread's position, and it does nothing else.
inline bool is_pure(Op op) { return effect_of(op) == Effect::None || effect_of(op) == Effect::Thread; }
/// Whether it is a node. Any other operation is a `Perform` statement.
inline bool is_expression(Op op) { return is_pure(op) || effect_of(op) == Effect::Read; }
inline bool reads(Op op) { return effect_of(op) == Effect::Read || effect_of(op) == Effect::Atomic; }
inline bool writes(Op op) { return effect_of(op) == Effect::Write || effect_of(op) == Effect::Atomic; }
/// Whether the operands start with a buffer and an offset.
inline bool accesses_memory(Op op) { return reads(op) || writes(op); }
/// Whether threads perform it together, so that it matters which of them get there.
inline bool converges(Op op) {
  return effect_of(op) == Effect::Block || effect_of(op) == Effect::Grid || effect_of(op) == Effect::Warp;
}
inline bool has_site(Op op) { return accesses_memory(op) || has(op, Trait::HasSite); }
inline bool is_comparison(Op op) { return has(op, Trait::Compares); }
/// Whether it evaluates the operands after the first only where they decide the result.
inline bool is_lazy(Op op) { return has(op, Trait::ShortCircuits); }
inline bool is_library_call(Op op) { return has(op, Trait::Library); }
inline bool is_shuffle(Op op) { return has(op, Trait::Shuffles); }

}  // namespace lanewise::ir
