#include "passes/simplify/version_coordinates.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/cost.h"
#include "analysis/effects.h"
#include "analysis/real_ranges.h"
#include "analysis/speculation.h"
#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

constexpr double kMostCopiedCode = 2000;
constexpr Wide kLargestCoordinate = 1 << 30;

bool is_truncation(const Expr& value) {
  return analysis::truncates_real(*value) && value->type == Scalar::Int64 && !value->range.fits(Scalar::Int32);
}

void for_each_own_node(const Statement& statement, auto&& visit) {
  for_each_operand(statement, [&](const Expr& operand) { for_each_node(operand, visit); });
}

/// Follows the truncations in a run of statements, as far as they could be made before the first, into indices.
class Coordinates {
 public:
  explicit Coordinates(std::span<const Statement> statements) {
    for (size_t k = 0; k < statements.size(); ++k) {
      const std::span<const Statement> whole = statements.subspan(k, 1);
      if (any_statement(whole, is_loop)) for_each_statement(whole, [&](const Statement& each) { note_targets(each); });
      for_each_statement(whole, [&](const Statement& each) {
        for_each_own_node(each, [&](const Expr& node) { visit(node, k); });
        note_targets(each);
      });
      if (guesses_.empty()) return;
    }
  }

  /// What to guess of each truncation that reaches a division, or an index which may be negative.
  std::map<Expr, Interval> guesses() const {
    std::map<Expr, Interval> found = guesses_;
    std::erase_if(found, [&](const auto& guess) { return guess.second.empty() || too_late_.contains(guess.first); });
    return found;
  }
  /// In the order of the code.
  std::vector<Expr> truncations;
  /// How many of the statements it takes to hold all that reads them.
  size_t length = 0;

 private:
  void visit(const Expr& node, size_t place) {
    if (is_truncation(node) && (!analysis::is_cheap(node) || reads_any(node, assigned_))) {
      too_late_.insert(node);
    } else if (is_truncation(node) && guesses_.emplace(node, Interval{1, 0}).second) {
      truncations.push_back(node);
    }
    if (guesses_.contains(node) || (node->op == Op::Variable && values_.contains(node->id))) length = place + 1;
    if (node->op != Op::Wrap && node->op != Op::Mod && node->op != Op::FloorDiv) return;
    const Interval axis = {0, std::min(node->operands[1]->range.high, kLargestCoordinate) - 1};
    const Expr whole = node->op == Op::Wrap ? bare(node->operands[0]) : nullptr;
    for (const Expr& source : sources(node->operands[0])) {
      Interval& guess = guesses_[source];
      guess = guess.join(source == whole ? axis : Interval{-kLargestCoordinate, kLargestCoordinate - 1});
    }
  }

  void note_targets(const Statement& statement) {
    const auto* assign = statement.as<Assign>();
    if (assign && assign->value->type == Scalar::Int64) {
      if (std::set<Expr> found = sources(assign->value); !found.empty())
        values_[assign->target] = {std::move(found), bare(assign->value)};
    }
    for_each_target(statement, [&](VariableId id) { assigned_.insert(id); });
  }

  /// The truncation that `index` is, give or take a constant or a bound. Else null.
  Expr bare(const Expr& index) const {
    if (index->op == Op::Variable) return values_.contains(index->id) ? values_.at(index->id).bare : nullptr;
    const bool is_shifted = (index->op == Op::Add || index->op == Op::Sub) && index->operands[1]->op == Op::Constant &&
                            index->operands[1]->range.within({-kLargestShift, kLargestShift});
    if (is_shifted) return bare(index->operands[0]);
    return guesses_.contains(index) ? index : nullptr;
  }

  std::set<Expr> sources(const Expr& value) const {
    if (guesses_.contains(value)) return {value};
    if (value->op == Op::Variable)
      return values_.contains(value->id) ? values_.at(value->id).sources : std::set<Expr>();
    std::set<Expr> found;
    if (value->op == Op::Load) return found;
    for (const Expr& operand : value->operands) found.merge(sources(operand));
    return found;
  }

  static constexpr Wide kLargestShift = 4;
  struct Derived {
    std::set<Expr> sources;
    Expr bare;
  };
  std::map<Expr, Interval> guesses_;
  std::map<VariableId, Derived> values_;
  std::set<VariableId> assigned_;
  std::set<Expr> too_late_;  ///< One node may stand in several places.
};

/// Whether the truncation is sure to lie in `guess`, which is false for a NaN.
Expr lies_in(const Expr& truncation, Interval guess) {
  const Expr& real = truncation->operands[0];
  // A bound that the type cannot hold would be rounded, perhaps outwards, but no float lies between the two.
  return make(Op::And, {make(Op::Gt, {real, constant(real->type, guess.low - 1)}),
                        make(Op::Lt, {real, constant(real->type, guess.high + 1)})});
}

Expr with_guesses(const Expr& value, const std::map<Expr, Interval>& guesses) {
  if (const auto guess = guesses.find(value); guess != guesses.end())
    return convert(truncate_exactly(value->operands[0], guess->second), Scalar::Int64);
  std::vector<Expr> operands = value->operands;
  for (Expr& operand : operands) operand = with_guesses(operand, guesses);
  return operands == value->operands ? value : with_operands(value, std::move(operands));
}

class Versioner {
 public:
  explicit Versioner(const Module& module) : module_(module), calls_(module) {}

  void run(Block& block) {
    for (size_t place = 0; place < block.size() && budget_ > 0; ++place) {
      if (!version_at(block, place)) for_each_block(block[place], [&](Block& nested) { run(nested); });
    }
  }

  bool has_copied() const { return budget_ < kMostCopiedCode; }

 private:
  /// No more statements than this are looked at from one truncation.
  static constexpr size_t kLongestPiece = 200;

  bool version_at(Block& block, size_t place) {
    bool truncates = false;
    for_each_own_node(block[place], [&](const Expr& node) { truncates |= is_truncation(node); });
    if (!truncates || is_loop(block[place])) return false;
    const Coordinates found(std::span(block).subspan(place, std::min(block.size() - place, kLongestPiece)));
    const std::map<Expr, Interval> guesses = found.guesses();
    const auto first = block.begin() + static_cast<ptrdiff_t>(place);
    const auto end = first + static_cast<ptrdiff_t>(found.length);
    const auto cooperates = [&](const Statement& each) { return calls_.may_cooperate(each); };
    if (guesses.empty() || any_statement({first, end}, cooperates)) return false;
    budget_ -= analysis::code_size(module_, {first, end});
    if (budget_ < 0) return false;

    If versions = {boolean(true), {first, end}, {first, end}};
    for (const Expr& truncation : found.truncations) {
      if (guesses.contains(truncation))
        versions.condition = make(Op::And, {versions.condition, lies_in(truncation, guesses.at(truncation))});
    }
    versions.condition = make(Op::Usually, {versions.condition});
    for_each_statement(versions.then_body, [&](Statement& statement) {
      for_each_operand(statement, [&](Expr& operand) { operand = with_guesses(operand, guesses); });
    });
    run(versions.then_body);
    first->node = std::move(versions);
    block.erase(first + 1, end);
    return true;
  }

  const Module& module_;
  analysis::CallEffects calls_;
  double budget_ = kMostCopiedCode;
};

}  // namespace

bool version_coordinates(Module& module) {
  // The new branch would hide that threads stay together.
  const bool converge = std::ranges::any_of(module.functions, [](const Function& function) {
    return any_statement(function.body, [](const Statement& statement) {
      return statement.as<Perform>() && converges(statement.as<Perform>()->op);
    });
  });
  if (converge) return false;
  Versioner versioner(module);
  for (Function& function : module.functions) versioner.run(function.body);
  return versioner.has_copied();
}

}  // namespace lanewise::passes
