// Arithmetic on `__int128`, which the IR holds as two words.
#pragma once

#include "frontend/cuda/emitter.h"

namespace lanewise::frontend::cuda {

/// Both are uint64s that may be used twice.
struct Words {
  ir::Expr low, high;
};

class WideIntegers : protected Emitter {
 protected:
  using Emitter::Emitter;

  Words load_words(const Value& place);
  void store_words(const Value& place, const Words& value);
  /// From and to any other number.
  Words widen(const ir::Expr& value);
  ir::Expr narrow(const Words& value, bool is_signed, Scalar type);
  Words compute(clang::BinaryOperatorKind kind, const Words& a, const Words& b, bool is_signed);
  ir::Expr compare(clang::BinaryOperatorKind kind, const Words& a, const Words& b, bool is_signed);

 private:
  Words words(const ir::Expr& low, const ir::Expr& high) { return {share(low), share(high)}; }
  Words negate_if(const ir::Expr& condition, const Words& value);
  Words shift(bool is_left, const Words& value, const ir::Expr& count, bool is_signed);
  Words divide_words(bool wants_remainder, const Words& dividend, const Words& divisor, bool is_signed);
};

}  // namespace lanewise::frontend::cuda
