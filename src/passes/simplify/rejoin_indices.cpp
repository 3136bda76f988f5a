#include "passes/simplify/rejoin_indices.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "analysis/known_offsets.h"
#include "analysis/linear_form.h"
#include "ir/access.h"
#include "ir/ranges.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

constexpr Wide kLargestDivisor = INT32_MAX;

/// `whole % above // below`, where `below` divides `above`. An `above` of 0 stands for no remainder.
struct Digit {
  Expr whole;
  Wide below = 1, above = 0;

  bool is_whole() const { return below == 1 && above == 0; }
};

/// The constant by which `node` divides a number that is not negative, or 0.
Wide divisor_of(const Node& node) {
  const Wide number = node.operands.size() == 2 ? integer_value(node.operands[1]).value_or(-1) : -1;
  if (number <= 0 || number >= kLargestDivisor || node.operands[0]->range.low < 0) return 0;
  if (node.op == Op::Quotient || node.op == Op::Remainder) return number;
  if (node.op == Op::Shr) return number < 31 ? Wide{1} << number : 0;
  return node.op == Op::And && (number & (number + 1)) == 0 ? number + 1 : 0;
}

Digit as_digit(const Expr& value) {
  if (value->op == Op::Convert && is_integer(value->operands[0]->type) && !may_wrap(*value))
    return as_digit(value->operands[0]);
  const Wide divisor = divisor_of(*value);
  if (divisor == 0) return {value};
  Digit digit = as_digit(value->operands[0]);
  if (digit.above % (digit.below * divisor) != 0 || digit.below * divisor > kLargestDivisor)
    digit = {value->operands[0]};
  (value->op == Op::Quotient || value->op == Op::Shr ? digit.below : digit.above) = digit.below * divisor;
  return digit;
}

/// A sum of multiples of quotients. A digit is the difference of two, so those of neighbouring digits may cancel.
class Quotients {
 public:
  void add(const Digit& digit, Wide factor) {
    add(digit.whole, digit.below, factor);
    if (digit.above != 0) add(digit.whole, digit.above, -factor * (digit.above / digit.below));
  }

  ptrdiff_t divisions() const {
    return std::ranges::count_if(terms_, [](const Term& term) { return term.divisor > 1 && term.factor != 0; });
  }

  /// In 64 bits, which wrap as those of the offset did.
  Expr plus(Wide number) const {
    Expr sum = int64(0);
    for (const auto& [whole, divisor, factor] : terms_) {
      if (factor == 0) continue;
      const Expr quotient = make(Op::Quotient, {convert(whole, Scalar::Int64), constant(Scalar::Int64, divisor)});
      sum = make(Op::Add, {sum, make(Op::Mul, {quotient, constant(Scalar::Int64, factor)})});
    }
    return make(Op::Add, {sum, constant(Scalar::Int64, number)});
  }

 private:
  struct Term {
    Expr whole;
    Wide divisor, factor;
  };

  void add(const Expr& whole, Wide divisor, Wide factor) {
    const auto same = std::ranges::find_if(
        terms_, [&](const Term& term) { return term.divisor == divisor && equal(term.whole, whole); });
    if (same == terms_.end()) return terms_.push_back({whole, divisor, factor});
    same->factor += factor;
  }

  std::vector<Term> terms_;
};

Expr rejoined(const Expr& offset, const KnownOffsets& known) {
  if (reads_memory(offset)) return offset;
  const LinearForm form(known.resolved(offset));
  Quotients sum;
  int digits = 0;
  for (const auto& [value, factor] : form.terms()) {
    const Digit digit = as_digit(value);
    if (!digit.is_whole() && !digit.whole->range.fits(Scalar::Int64)) return offset;
    digits += digit.is_whole() ? 0 : 1;
    sum.add(digit, factor);
  }
  if (sum.divisions() >= digits) return offset;
  const Expr joined = convert(sum.plus(form.constant()), offset->type);
  return joined->range.meet(offset->range).empty() ? offset : with_range(joined, joined->range.meet(offset->range));
}

void rejoin_in(Block& block, KnownOffsets known) {
  const auto rejoin_load = [&](const Expr& node) {
    const Expr offset = node->op == Op::Load ? rejoined(node->operands[1], known) : nullptr;
    return offset && offset != node->operands[1] ? with_operands(node, {node->operands[0], offset}) : node;
  };
  for (Statement& statement : block) {
    // A loop's test and its body see what its earlier iterations have assigned.
    if (is_loop(statement)) known.go_past(statement);
    for_each_operand(statement, [&](Expr& operand) { operand = rewrite_nodes(operand, rejoin_load); });
    if (access_of(statement)) {
      Expr& offset = statement.as<Perform>()->operands[1];
      offset = rejoined(offset, known);
    }
    for_each_block(statement, [&](Block& nested) { rejoin_in(nested, known); });
    known.go_past(statement);
  }
}

}  // namespace

void rejoin_indices(Module& module) {
  for (Function& function : module.functions) {
    bool divides = false;
    for_each_node(function.body, [&](const Expr& node) { divides |= divisor_of(*node) != 0; });
    if (divides) rejoin_in(function.body, KnownOffsets(KnownOffsets::Arithmetic::WithDivisions));
  }
}

}  // namespace lanewise::passes
