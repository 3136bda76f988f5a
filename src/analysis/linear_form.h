// An integer as a sum of multiples of other values, to tell how far apart two offsets are.
#pragma once

#include <optional>
#include <vector>

#include "ir/expr.h"

namespace lanewise::analysis {

/// `3 * (i + 1) + j` is 3 of `i`, 1 of `j`, and 3. Arithmetic of under 64 bits is taken apart only where it cannot
/// wrap, so the sum equals the value in its low 64 bits.
class LinearForm {
 public:
  struct Term {
    ir::Expr value;
    ir::Wide factor;
  };

  explicit LinearForm(const ir::Expr& value) { add(value, 1); }

  const std::vector<Term>& terms() const { return terms_; }
  ir::Wide constant() const { return constant_; }

  /// By how much `other` is greater, if that is a constant.
  std::optional<ir::Wide> distance_to(const LinearForm& other) const;
  /// By how much it grows with `variable`, if that is a constant.
  std::optional<ir::Wide> slope(ir::VariableId variable) const;

 private:
  void add(const ir::Expr& value, ir::Wide factor);
  bool add_parts(const ir::Node& node, ir::Wide factor);

  std::vector<Term> terms_;
  ir::Wide constant_ = 0;
};

}  // namespace lanewise::analysis
