// A float minimum or maximum that a loop carries, in two instructions for each term.
#pragma once

#include <map>

#include "codegen/llvm/context.h"

namespace lanewise::cpu {

/// `min` passes over a NaN and takes -0 before 0, and the processor's instruction does neither. But with a running
/// value that is not a NaN it does the first, and the sign of a zero can be put right once, after the loop.
class RunningExtremes {
 public:
  /// Finds the variables that `loop` uses in nothing but `best = min(best, term)`, or the same with `max`.
  RunningExtremes(Context& context, const ir::Statement& loop);

  bool empty() const { return extremes_.empty(); }
  /// Emits what goes before the loop, and returns whether the rest can be used.
  Value* start(const Mask& active);
  /// Says whether it has emitted the statement.
  bool emit(const ir::Statement& statement, const Mask& active);
  /// Emits what goes after the loop.
  void finish();

 private:
  struct Extreme {
    ir::Op op;
    /// The least of the terms' words, in an order that starts with the winning zero's highest word.
    llvm::AllocaInst* words = nullptr;
  };

  /// A variable's value as a vector, though a scalar fills only its first place.
  Value* in_register(Value* value);
  Value* as_words(Value* vector);

  Context& context_;
  Builder& b_;
  std::map<ir::VariableId, Extreme> extremes_;
};

}  // namespace lanewise::cpu
