#include "inspector/float64.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <utility>

#include "inspector/kernel_facts.h"
#include "ir/walk.h"

namespace lanewise::inspector {
namespace {

class Narrowing {
 public:
  explicit Narrowing(const ir::Function& function) : variables_(function.variables.size()) {
    for (const ir::VariableId parameter : function.parameters) ++variables_[parameter].assignments;
    ir::for_each_statement(function.body, [&](const ir::Statement& statement) {
      ir::for_each_target(statement, [&](ir::VariableId target) { ++variables_[target].assignments; });
      if (const auto* assign = statement.as<ir::Assign>()) variables_[assign->target].value = assign->value.get();
    });
    ir::for_each_node(function.body, [&](const ir::Expr& node) {
      if (node->op == ir::Op::Variable) ++variables_[node->id].reads;
    });
    ir::for_each_node(function.body, [&](const ir::Expr& node) {
      if (node->op != ir::Op::Convert || node->type != Scalar::Float32) return;
      std::vector<const ir::Node*> found = {node.get()};
      if (narrows(*node->operands[0], found)) narrowed_.insert(found.begin(), found.end());
    });
  }

  std::unordered_set<const ir::Node*> take() && { return std::move(narrowed_); }

 private:
  /// A variable that is assigned once may still be defined in terms of itself, in a loop.
  static constexpr size_t kMostNodes = 64;

  struct Uses {
    int assignments = 0, reads = 0;
    const ir::Node* value = nullptr;
  };

  const ir::Node* only_value_of(const ir::Node& node) const {
    return node.op == ir::Op::Variable && variables_[node.id].assignments == 1 ? variables_[node.id].value : nullptr;
  }

  /// Whether every value of `node` is a float32 too.
  bool is_exact(const ir::Node& node, std::vector<const ir::Node*>& found) const {
    constexpr ir::Wide kMostExact = 1 << 24;
    found.push_back(&node);
    if (found.size() > kMostNodes) return false;
    if (const ir::Node* value = only_value_of(node)) return is_exact(*value, found);
    if (node.op == ir::Op::Constant) return static_cast<float>(node.real) == node.real || std::isnan(node.real);
    if (node.op != ir::Op::Convert) return false;
    const ir::Node& from = *node.operands[0];
    return is_float(from.type) || (from.range.low >= -kMostExact && from.range.high <= kMostExact);
  }

  /// Whether `node`, rounded to float32, is what float32 arithmetic gives.
  bool narrows(const ir::Node& node, std::vector<const ir::Node*>& found) const {
    using enum ir::Op;
    if (node.type != Scalar::Float64 || found.size() > kMostNodes) return false;
    found.push_back(&node);
    const auto exact = [&](const ir::Expr& operand) { return is_exact(*operand, found); };
    switch (node.op) {
      case Variable: {
        const ir::Node* value = only_value_of(node);
        return value != nullptr && (variables_[node.id].reads == 1 ? narrows(*value, found) : is_exact(*value, found));
      }
      case Neg: return narrows(*node.operands[0], found);
      case Select:
        return (node.operands[1]->op == Constant && narrows(*node.operands[2], found)) ||
               (node.operands[2]->op == Constant && narrows(*node.operands[1], found));
      case Add:
      case Sub:
      case Mul:
      case Div:
      case Abs:
      case Min:
      case Max: return std::all_of(node.operands.begin(), node.operands.end(), exact);
      default: return is_exact(node, found);
    }
  }

  std::vector<Uses> variables_;
  std::unordered_set<const ir::Node*> narrowed_;
};

bool computes_in_float64(const ir::Statement& statement, const std::unordered_set<const ir::Node*>& narrowed) {
  bool found = false;
  ir::for_each_operand(statement, [&](const ir::Expr& root) {
    ir::for_each_node(root, [&](const ir::Expr& node) {
      const bool computes = has(node->op, ir::Trait::Arithmetic) || has(node->op, ir::Trait::Maths);
      found |= computes && node->type == Scalar::Float64 && !narrowed.contains(node.get());
    });
  });
  return found;
}

void find_float64(const ir::Module& module, const ir::Function& function, std::vector<ir::Span>& spans) {
  const auto asks_for_it = [&](const ir::Statement& statement) {
    const std::string text = text_at(module, statement.span);
    return text.find("float64") != std::string::npos || text.find("double") != std::string::npos;
  };
  const std::unordered_set<const ir::Node*> narrowed = narrowed_nodes(function);
  std::set<std::string> intended;
  ir::for_each_statement(function.body, [&](const ir::Statement& statement) {
    ir::for_each_target(statement, [&](ir::VariableId target) {
      const ir::Variable& variable = function.variables[target];
      if (variable.type == Scalar::Float64 && !variable.name.empty() && asks_for_it(statement))
        intended.insert(variable.name);
    });
  });
  ir::for_each_statement(function.body, [&](const ir::Statement& statement) {
    bool is_intended = asks_for_it(statement);
    ir::for_each_target(
        statement, [&](ir::VariableId target) { is_intended |= intended.contains(function.variables[target].name); });
    if (statement.span.line != 0 && !is_intended && computes_in_float64(statement, narrowed))
      spans.push_back(statement.span);
  });
}

}  // namespace

std::unordered_set<const ir::Node*> narrowed_nodes(const ir::Function& function) { return Narrowing(function).take(); }

std::vector<ir::Span> unintended_float64(const ir::Module& module) {
  const auto has_array_of = [&](Scalar type) {
    return std::any_of(module.buffers.begin(), module.buffers.end(), [&](const ir::Buffer& buffer) {
      return buffer.space == Space::Global && buffer.element == type;
    });
  };
  std::vector<ir::Span> spans;
  if (has_array_of(Scalar::Float64) || !(has_array_of(Scalar::Float32) || has_array_of(Scalar::Float16))) return spans;
  for (const ir::Function& function : module.functions) {
    if (function.instruction == nullptr) find_float64(module, function, spans);
  }
  return spans;
}

}  // namespace lanewise::inspector
