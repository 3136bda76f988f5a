#include "passes/lower/fuse_products.h"

#include <cmath>
#include <optional>
#include <vector>

#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

struct Factors {
  Expr first, second;
};

bool is_fusable(Scalar type) { return type == Scalar::Float32 || type == Scalar::Float64; }

Expr multiply_by_reciprocal(const Expr& node) {
  if (node->op != Op::Div || !is_fusable(node->type) || node->operands[1]->op != Op::Constant) return node;
  const Expr reciprocal = real_constant(node->type, 1 / node->operands[1]->real);
  const bool is_normal = node->type == Scalar::Float32 ? std::isnormal(static_cast<float>(reciprocal->real))
                                                       : std::isnormal(reciprocal->real);
  return is_normal ? make(Op::Mul, {node->operands[0], reciprocal}) : node;
}

/// The front end puts a term in a temporary when a later one has an effect, and in a debug build more of them have. So
/// a product counts as a term through the temporary that holds it.
class Fuser {
 public:
  explicit Fuser(Function& function)
      : function_(function), uses_(function.variables.size()), held_(function.variables.size()) {
    for_each_node(function.body, [&](const Expr& node) {
      if (node->op == Op::Variable) ++uses_[node->id].reads;
      if (node->op != Op::Add && node->op != Op::Sub) return;
      for (const Expr& term : node->operands) {
        if (term->op == Op::Variable) uses_[term->id].is_term = true;
      }
    });
    for_each_statement(function.body, [&](const Statement& statement) {
      for_each_target(statement, [&](VariableId id) { ++uses_[id].assignments; });
    });
  }

  void run() {
    rewrite_statements(function_.body, [&](Statement statement, Block& out) {
      if (auto* assign = statement.as<Assign>()) hold_factors(*assign, statement.span, out);
      out.push_back(std::move(statement));
    });
    rewrite_nodes(function_.body, [&](const Expr& node) { return fuse(node); });
  }

 private:
  struct Uses {
    int reads = 0, assignments = 0;
    bool is_term = false;
  };

  void hold_factors(Assign& assign, Span span, Block& out) {
    const Uses& uses = uses_[assign.target];
    const bool is_lone_term = uses.is_term && uses.reads == 1 && uses.assignments == 1;
    if (!is_lone_term || !function_.variables[assign.target].name.empty()) return;
    const std::optional<Factors> factors = factors_in(assign.value);
    if (!factors) return;
    const auto hold = [&](const Expr& factor) {
      const VariableId variable = function_.add_variable({"", factor->type});
      out.push_back({Assign{variable, factor}, span});
      return function_.read(variable);
    };
    const Factors held = {hold(factors->first), hold(factors->second)};
    held_[assign.target] = held;
    assign.value = make(Op::Mul, {held.first, held.second});
  }

  static std::optional<Factors> factors_in(const Expr& term) {
    if (term->op == Op::Mul && is_fusable(term->type)) return Factors{term->operands[0], term->operands[1]};
    std::optional<Factors> factors = term->op == Op::Neg ? factors_in(term->operands[0]) : std::nullopt;
    if (factors) factors->first = make(Op::Neg, {factors->first});
    return factors;
  }

  std::optional<Factors> factors_of(const Expr& term) const {
    return term->op == Op::Variable && term->id < held_.size() ? held_[term->id] : factors_in(term);
  }

  Expr fuse(const Expr& sum) const {
    if ((sum->op != Op::Add && sum->op != Op::Sub) || !is_fusable(sum->type)) return sum;
    const auto signed_as_second = [&](const Expr& value) {
      return sum->op == Op::Sub ? make(Op::Neg, {value}) : value;
    };
    if (const auto product = factors_of(sum->operands[0]))
      return make(Op::Fma, {product->first, product->second, signed_as_second(sum->operands[1])});
    if (const auto product = factors_of(sum->operands[1]))
      return make(Op::Fma, {signed_as_second(product->first), product->second, sum->operands[0]});
    return sum;
  }

  Function& function_;
  std::vector<Uses> uses_;
  std::vector<std::optional<Factors>> held_;
};

}  // namespace

void fuse_products(Module& module) {
  for (Function& function : module.functions) {
    if (function.fastmath) rewrite_nodes(function.body, multiply_by_reciprocal);
    Fuser(function).run();
  }
}

}  // namespace lanewise::passes
