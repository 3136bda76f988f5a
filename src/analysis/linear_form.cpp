#include "analysis/linear_form.h"

#include <algorithm>

#include "ir/blocks.h"
#include "ir/ranges.h"

namespace lanewise::analysis {

using namespace ir;

void LinearForm::add(const Expr& value, Wide factor) {
  if (const std::optional<Wide> number = integer_value(value)) {
    constant_ += *number * factor;
  } else if (!add_parts(*value, factor)) {
    const auto same = std::ranges::find_if(terms_, [&](const Term& term) { return equal(term.value, value); });
    if (same == terms_.end()) return terms_.push_back({value, factor});
    same->factor += factor;
  }
}

bool LinearForm::add_parts(const Node& node, Wide factor) {
  if (node.operands.empty() || !is_integer(node.operands[0]->type) || (size_of(node.type) < 8 && may_wrap(node)))
    return false;
  if (node.op == Op::Convert || node.op == Op::Add || node.op == Op::Sub) {
    add(node.operands[0], factor);
    if (node.op != Op::Convert) add(node.operands[1], node.op == Op::Add ? factor : -factor);
    return true;
  }
  if (node.op != Op::Mul) return false;
  const size_t fixed = node.operands[0]->op == Op::Constant ? 0 : 1;
  const std::optional<Wide> scale = integer_value(node.operands[fixed]);
  if (!scale || !Interval::of(Scalar::Int32).contains(*scale * factor)) return false;
  add(node.operands[1 - fixed], *scale * factor);
  return true;
}

std::optional<Wide> LinearForm::distance_to(const LinearForm& other) const {
  const auto is_same = [](const Term& a, const Term& b) { return a.factor == b.factor && equal(a.value, b.value); };
  if (!std::ranges::is_permutation(terms_, other.terms_, is_same)) return std::nullopt;
  return other.constant_ - constant_;
}

std::optional<Wide> LinearForm::slope(VariableId variable) const {
  const auto is_variable = [&](const Expr& node) { return node->op == Op::Variable && node->id == variable; };
  Wide slope = 0;
  for (const Term& term : terms_) {
    if (is_variable(term.value)) {
      slope = term.factor;
    } else if (any_node(term.value, is_variable)) {
      return std::nullopt;
    }
  }
  return slope;
}

}  // namespace lanewise::analysis
