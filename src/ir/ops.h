// The operations of the IR. Their rows are in `ops.def`.
#pragma once

#include <cstdint>
#include <string_view>

namespace lanewise::ir {

enum class Op : uint8_t {
#define OP(name, ...) name,
#include "ir/ops.def"
#undef OP
};

/// How an operation's operands and result are typed.
enum class Typing : uint8_t {
  Numbers,     ///< All of one integer or float type.
  Integers,    ///< All of one integer type.
  Bits,        ///< All of one integer type, or all bool.
  Bools,       ///< All bool.
  Floats,      ///< All of one float type, float16 included.
  Library,     ///< All float32 or all float64: a function of the maths library.
  Comparison,  ///< Two of one type; the result is bool.
  Int32,       ///< No operand.
  Int64,       ///< No operand.
  Special,     ///< See the row's comment.
};

/// What an operation depends on or does, besides computing a result from its operands. Up to `Read` it is an
/// expression.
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

struct OpInfo {
  std::string_view text;  ///< In printed IR.
  Typing typing;
  Effect effect;
  int arity;                  ///< -1 if it varies.
  std::string_view spelling;  ///< The operator or function in CUDA C++ (for doubles), where one does the job.
};

inline constexpr OpInfo kOps[] = {
#define OP(name, text, typing, effect, arity, spelling) {text, Typing::typing, Effect::effect, arity, spelling},
#include "ir/ops.def"
#undef OP
};

/// See `Op::Distance`.
inline constexpr int64_t kFarApart = int64_t{1} << 60;

constexpr const OpInfo& info(Op op) { return kOps[static_cast<int>(op)]; }
constexpr Effect effect_of(Op op) { return info(op).effect; }

/// Whether the operands start with a buffer and an offset.
constexpr bool accesses_memory(Op op) { return effect_of(op) >= Effect::Read && effect_of(op) <= Effect::Atomic; }

constexpr bool is_shuffle(Op op) { return op >= Op::Shuffle && op <= Op::ShuffleXor; }

}  // namespace lanewise::ir
