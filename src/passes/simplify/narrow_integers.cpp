#include "passes/simplify/narrow_integers.h"

#include <algorithm>
#include <utility>

#include "ir/blocks.h"
#include "ir/ranges.h"
#include "passes/simplify/simplify.h"

namespace lanewise::passes {

using namespace ir;

namespace {

bool is_wide(Scalar type) { return type == Scalar::Int64 || type == Scalar::UInt64; }
bool fits(const Expr& value) { return value->range.fits(Scalar::Int32); }
bool operands_fit(const Node& node) { return std::all_of(node.operands.begin(), node.operands.end(), fits); }
bool fits_unsigned(const Expr& value) { return value->range.fits(Scalar::UInt32); }

/// Whether it needs all of its operands, which fit in uint32 and not in int32, as with the words of a hash.
bool has_unsigned_form(const Node& node) {
  const bool sees_values = (node.op == Op::Shr && node.operands[1]->range.within({0, 31})) || node.op == Op::Min ||
                           node.op == Op::Max || node.op == Op::Quotient || node.op == Op::Remainder ||
                           is_comparison(node.op);
  return sees_values && is_wide(node.operands[0]->type) && !operands_fit(node) &&
         std::ranges::all_of(node.operands, fits_unsigned);
}

/// A sum is left out, since it may be an index that rises from lane to lane, and nothing shows that of a uint32.
bool is_word_of_bits(const Expr& value) {
  return fits(value) || (fits_unsigned(value) && !has(value->op, Trait::Arithmetic));
}

/// Whether the low half of `node` can be computed from the low halves of its operands.
bool has_narrow_form(const Node& node) {
  if (has_unsigned_form(node)) return true;
  switch (node.op) {
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Neg:
    case Op::And:
    case Op::Or:
    case Op::Xor:
    case Op::Not:
    case Op::Select: return true;
    // A count that is too great for a type shifts all its bits out.
    case Op::Shl: return fits(node.operands[1]);
    case Op::Shr: return operands_fit(node);
    case Op::Wrap: return fits(node.operands[0]);
    case Op::FloorDiv: return operands_fit(node) && node.range.fits(Scalar::Int32);
    case Op::Abs:
    case Op::Min:
    case Op::Max:
    case Op::Mod:
    case Op::Quotient:
    case Op::Remainder: return operands_fit(node);
    default: return false;
  }
}

/// Rewrites expressions for a function whose variables already have their new types.
class Narrower {
 public:
  Narrower(const Function& function, const std::vector<bool>& is_cut) : function_(function), is_cut_(is_cut) {}

  /// `value`, converted to `type`, which is its own or has 32 bits.
  Expr as(const Expr& value, Scalar type) const {
    if (type == value->type) return rewrite(value);
    const Expr result = convert(low_half(value), type);
    return type == Scalar::UInt32 && fits_unsigned(value) ? with_range(result, value->range) : result;
  }

  /// `value`, as int32 if it is wide and fits.
  Expr narrowest(const Expr& value) const {
    return as(value, is_wide(value->type) && fits(value) ? Scalar::Int32 : value->type);
  }

  /// `value` with its own type.
  Expr rewrite(const Expr& value) const {
    if (value->op == Op::Constant) return value;
    if (is_wide(value->type) && fits(value) && has_narrow_form(*value)) return convert(low_half(value), value->type);
    return with_rewritten_operands(value);
  }

 private:
  Expr on_unsigned_operands(const Node& node) const {
    return make(node.op, {as(node.operands[0], Scalar::UInt32), as(node.operands[1], Scalar::UInt32)});
  }

  Expr with_rewritten_operands(const Expr& value) const {
    const Node& node = *value;
    if (node.op == Op::Variable) {
      const Expr variable = function_.read(node.id);
      const Interval range = node.range.meet(variable->range);
      return convert(range.empty() ? variable : with_range(variable, range), node.type);
    }
    if (node.op == Op::Load) return with_operands(value, {rewrite(node.operands[0]), narrowest(node.operands[1])});
    if (node.op == Op::Convert && is_integer(node.type) && size_of(node.type) <= 4 && is_wide(node.operands[0]->type)) {
      return with_operands(value, {low_half(node.operands[0])});
    }
    const bool sees_values_only = node.op == Op::Convert || (is_comparison(node.op) && operands_fit(node));
    if (tests_wide_bits(node))
      return with_operands(value, {with_rewritten_operands(node.operands[0]), node.operands[1]});
    const auto is_bits = [](const Expr& operand) { return operand->op == Op::Constant || is_word_of_bits(operand); };
    if (has_unsigned_form(node) && std::ranges::all_of(node.operands, is_bits))
      return convert(on_unsigned_operands(node), node.type);
    std::vector<Expr> operands;
    operands.reserve(node.operands.size());
    for (const Expr& operand : node.operands)
      operands.push_back(sees_values_only ? narrowest(operand) : rewrite(operand));
    return with_operands(value, std::move(operands));
  }

  /// As in `x & 1 == 0` for an `x` that stays wide: packing a vector of those costs more than the narrow test saves.
  bool tests_wide_bits(const Node& node) const {
    if (!is_comparison(node.op) || node.operands[1]->op != Op::Constant) return false;
    const Node& bits = *node.operands[0];
    return bits.op == Op::And && bits.operands[0]->op == Op::Variable && bits.operands[1]->op == Op::Constant &&
           is_wide(function_.variables[bits.operands[0]->id].type);
  }

  Expr low_half(const Expr& value) const {
    const Node& node = *value;
    if (node.op == Op::Variable && is_cut_[node.id] && !fits(value)) return function_.read(node.id);
    if (node.op == Op::Convert && is_wide(node.operands[0]->type)) return low_half(node.operands[0]);
    if (!has_narrow_form(node)) return convert(with_rewritten_operands(value), Scalar::Int32);
    if (has_unsigned_form(node)) return convert(on_unsigned_operands(node), Scalar::Int32);
    std::vector<Expr> operands;
    operands.reserve(node.operands.size());
    for (const Expr& operand : node.operands)
      operands.push_back(is_wide(operand->type) ? low_half(operand) : rewrite(operand));
    if (!fits(value)) return make(node.op, std::move(operands));
    if (operands_fit(node) && !may_wrap(node)) return make_exact(node.op, std::move(operands), node.range);
    return with_range(make(node.op, std::move(operands)), node.range);
  }

  const Function& function_;
  const std::vector<bool>& is_cut_;
};

/// Finds the wide variables of which nothing wants more than the low half, such as a sum that is stored as an int32.
class LowHalves {
 public:
  /// `is_cut` starts as the candidates.
  LowHalves(const Function& function, const std::vector<bool>& is_small, std::vector<bool>& is_cut) : is_cut_(is_cut) {
    for (int round = 0; std::exchange(has_changed_, false); ++round) {
      if (round == kMostRounds) is_cut_.assign(is_cut_.size(), false);
      for_each_statement(function.body, [&](const Statement& statement) {
        const auto* assign = statement.as<Assign>();
        if (assign == nullptr) for_each_target(statement, [&](VariableId id) { keep_whole(id); });
        const bool is_low = assign != nullptr && (is_cut_[assign->target] || is_small[assign->target]);
        for_each_operand(statement, [&](const Expr& operand) { want(operand, is_low && is_wide(operand->type)); });
      });
    }
  }

 private:
  static constexpr int kMostRounds = 8;

  void keep_whole(VariableId id) {
    has_changed_ |= is_cut_[id];
    is_cut_[id] = false;
  }

  /// Follows the way in which `Narrower` goes down.
  void want(const Expr& value, bool is_low) {
    const Node& node = *value;
    if (node.op == Op::Variable && !is_low && !fits(value)) keep_whole(node.id);
    const bool cuts = node.op == Op::Convert && is_integer(node.type) && (is_low || size_of(node.type) <= 4);
    const bool passes_on = cuts || (is_wide(node.type) && (is_low || fits(value)) && has_narrow_form(node));
    for (const Expr& operand : node.operands) want(operand, passes_on && is_wide(operand->type));
  }

  std::vector<bool>& is_cut_;
  bool has_changed_ = true;
};

/// Those that get no value from outside the function.
std::vector<bool> own_wide_variables(const Module& module, const Function& function) {
  std::vector<bool> found(function.variables.size());
  for (VariableId id = 0; id < found.size(); ++id) found[id] = is_wide(function.variables[id].type);
  for (const VariableId parameter : function.parameters) found[parameter] = false;
  for (const Input& input : module.inputs) {
    if (&function == &module.kernel() && input.type != Scalar::Buffer) found[input.id] = false;
  }
  return found;
}

std::vector<bool> cut_variables(const Module& module, const Function& function, const std::vector<bool>& is_small) {
  std::vector<bool> is_cut = own_wide_variables(module, function);
  for (VariableId id = 0; id < is_cut.size(); ++id) is_cut[id] = is_cut[id] && !is_small[id];
  if (std::ranges::count(is_cut, true) != 0) const LowHalves found(function, is_small, is_cut);
  return is_cut;
}

/// For each variable of each function, whether all that it ever holds fits in int32.
std::vector<std::vector<bool>> small_variables(const Module& module, const Assumptions& assumptions) {
  std::vector<std::vector<bool>> small;
  small.reserve(module.functions.size());
  for (const Function& function : module.functions) small.emplace_back(function.variables.size(), true);
  for (size_t word = 0; word < module.inputs.size(); ++word) {
    const Input& input = module.inputs[word];
    if (input.type != Scalar::Buffer) small[0][input.id] = input_range(module, assumptions, word).fits(Scalar::Int32);
  }
  for (FunctionId id = 0; id < module.functions.size(); ++id) {
    for_each_statement(module.functions[id].body, [&](const Statement& statement) {
      bool targets_fit = statement.as<Assign>() && fits(statement.as<Assign>()->value);
      if (const auto* loop = statement.as<For>()) {
        const Interval step = loop->step->range.join({0, 0});
        const Interval last = {loop->stop->range.low + step.low, loop->stop->range.high + step.high};
        targets_fit = fits(loop->start) && fits(loop->step) && last.fits(Scalar::Int32);
      } else if (const auto* call = statement.as<Call>()) {
        for (size_t k = 0; k < call->arguments.size(); ++k) {
          if (!fits(call->arguments[k])) small[call->callee][module.functions[call->callee].parameters[k]] = false;
        }
      }
      if (!targets_fit) for_each_target(statement, [&](VariableId target) { small[id][target] = false; });
    });
  }
  return small;
}

/// The wide variables to which only words of bits are assigned.
std::vector<bool> unsigned_variables(const Module& module, const Function& function) {
  std::vector<bool> is_unsigned = own_wide_variables(module, function);
  for_each_statement(function.body, [&](const Statement& statement) {
    const auto* assign = statement.as<Assign>();
    if (assign == nullptr || !fits_unsigned(assign->value) || !is_word_of_bits(assign->value))
      for_each_target(statement, [&](VariableId id) { is_unsigned[id] = false; });
  });
  return is_unsigned;
}

void rewrite(const Module& module, const Function& function, const Narrower& narrower, Statement& statement) {
  auto* perform = statement.as<Perform>();
  if (auto* call = statement.as<Call>()) {
    const Function& callee = module.functions[call->callee];
    for (size_t k = 0; k < call->arguments.size(); ++k) {
      call->arguments[k] = narrower.as(call->arguments[k], callee.variables[callee.parameters[k]].type);
    }
  } else if (statement.as<Assign>() || statement.as<For>()) {
    for_each_target(statement, [&](VariableId target) {
      for_each_operand(statement,
                       [&](Expr& operand) { operand = narrower.as(operand, function.variables[target].type); });
    });
  } else {
    for_each_operand(statement, [&](Expr& operand) {
      const bool is_offset = perform && accesses_memory(perform->op) && &operand == &perform->operands[1];
      operand = is_offset ? narrower.narrowest(operand) : narrower.rewrite(operand);
    });
  }
}

}  // namespace

void narrow_integers(Module& module, const Assumptions& assumptions) {
  const std::vector<std::vector<bool>> small = small_variables(module, assumptions);
  std::vector<std::vector<bool>> cut;
  for (FunctionId id = 0; id < module.functions.size(); ++id) {
    const std::vector<bool> is_unsigned = unsigned_variables(module, module.functions[id]);
    std::vector<bool> is_whole = small[id];
    for (VariableId variable = 0; variable < is_whole.size(); ++variable)
      is_whole[variable] = is_whole[variable] || is_unsigned[variable];
    cut.push_back(cut_variables(module, module.functions[id], is_whole));
    std::vector<Variable>& variables = module.functions[id].variables;
    for (VariableId variable = 0; variable < variables.size(); ++variable) {
      if (cut[id][variable] || (small[id][variable] && is_wide(variables[variable].type))) {
        variables[variable].type = Scalar::Int32;
      } else if (is_unsigned[variable]) {
        variables[variable].type = Scalar::UInt32;
      }
    }
  }
  for (Input& input : module.inputs) {
    if (input.type != Scalar::Buffer) input.type = module.kernel().variables[input.id].type;
  }
  for (FunctionId id = 0; id < module.functions.size(); ++id) {
    Function& function = module.functions[id];
    const Narrower narrower(function, cut[id]);
    for_each_statement(function.body, [&](Statement& statement) { rewrite(module, function, narrower, statement); });
  }
}

}  // namespace lanewise::passes
