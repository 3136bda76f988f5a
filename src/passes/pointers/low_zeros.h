#pragma once

#include <vector>

#include "ir/module.h"

namespace lanewise::passes {

/// How many of the lowest bits of each integer in a function are always zero, up to a limit.
class LowZeros {
 public:
  LowZeros(const ir::Module& module, const ir::Function& function);

  /// A variable that was added since has none.
  int of(const ir::Expr& value) const;
  /// An int64 that is a multiple of `1 << shift`, divided by that. Sums and products are divided in their terms, where
  /// the division cancels.
  ir::Expr divide(const ir::Expr& value, int shift) const;

  void note_division(ir::VariableId id, int shift) { variables_[id] -= shift; }

 private:
  const ir::Module& module_;
  std::vector<int> variables_;
};

}  // namespace lanewise::passes
