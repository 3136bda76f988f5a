#include "passes/schedule/lift_loads.h"

#include <set>
#include <vector>

#include "analysis/early_values.h"
#include "analysis/fixed_bounds.h"
#include "passes/schedule/offsets.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

/// In statements.
constexpr int kLongestLiftedBranch = 20;

/// A gang in which no lane takes the arm does better to jump past it.
bool is_slow(const Node& node) {
  return node.op == Op::Div || node.op == Op::Sqrt ||
         (has(node.op, Trait::Divides) && node.operands[1]->op != Op::Constant);
}

class LoadLifter {
 public:
  /// `lifted` is a copy of the kernel, which gets the new variables.
  LoadLifter(const Module& module, const Assumptions& assumptions, Function& lifted)
      : lanes_(module, assumptions),
        bounds_(module, assumptions),
        function_(lifted),
        assignments_(lifted.variables.size()) {
    for (const Input& input : module.inputs) {
      if (input.type != Scalar::Buffer) ++assignments_[input.id];
    }
    for_each_statement(lifted.body, [&](const Statement& statement) {
      for_each_target(statement, [&](VariableId id) { ++assignments_[id]; });
    });
  }

  bool has_found = false;

  Block run(const Block& block, bool is_in_loop) {
    Block out;
    for (const Statement& statement : block) {
      if (is_in_loop && statement.as<If>() && gains({&statement, 1})) {
        lift({statement}, out);
      } else {
        out.push_back(
            with_blocks(statement, [&](const Block& nested) { return run(nested, is_in_loop || is_loop(statement)); }));
      }
    }
    return out;
  }

 private:
  bool gains(std::span<const Statement> branch) {
    int statements = 0;
    const auto must_stay = [&](const Statement& each) {
      return ++statements > kLongestLiftedBranch || (!each.as<Assign>() && !each.as<If>());
    };
    if (any_statement(branch, must_stay)) return false;
    const std::set<VariableId> assigned = targets_of(branch);
    std::vector<Expr> loads;
    bool suits = true;
    for_each_statement(branch, [&](const Statement& each) {
      for_each_operand(each, [&](const Expr& operand) {
        for_each_node(operand, [&](const Expr& node) {
          if (node->op == Op::Load) loads.push_back(node);
          suits = suits && !is_slow(*node) &&
                  (node->op != Op::Load || (bounds_.contain(Access(*node)) && early_load(Access(*node), assigned)));
        });
      });
    });
    return suits && !loads.empty() && !lanes_.is_uniform(branch[0].as<If>()->condition) &&
           std::ranges::all_of(loads, [&](const Expr& each) { return lanes_.is_uniform(each); });
  }

  void lift(Block branch, Block& out) {
    has_found = true;
    const Span span = branch[0].span;
    const std::set<VariableId> assigned = targets_of(branch);
    const auto load_early = [&](const Expr& node, VariableId variable) {
      out.push_back({Assign{variable, early_load(Access(*node), assigned)}, span});
    };
    // `initialize_variables` has given a second assignment to each variable that a thread may read without the first.
    rewrite_statements(branch, [&](Statement each, Block& kept) {
      const auto* assign = each.as<Assign>();
      if (assign && assign->value->op == Op::Load && assignments_[assign->target] == 1)
        return load_early(assign->value, assign->target);
      kept.push_back(std::move(each));
    });
    rewrite_nodes(branch, [&](const Expr& node) {
      if (node->op != Op::Load) return node;
      const Expr loaded = function_.read(function_.add_variable({"", node->type}));
      load_early(node, loaded->id);
      return loaded;
    });
    append(out, std::move(branch));
  }

  LanesApart lanes_;
  FixedBounds bounds_;
  Function& function_;
  std::vector<int> assignments_;
};

}  // namespace

bool lift_loads(Module& module, const Assumptions& assumptions) {
  if (!assumptions.gapless || !any_statement(module.kernel().body, is_loop)) return false;
  Function lifted = module.kernel();
  LoadLifter lifter(module, assumptions, lifted);
  lifted.body = lifter.run(module.kernel().body, false);
  const bool has_found = lifter.has_found;
  module.kernel() = std::move(lifted);
  return has_found;
}

}  // namespace lanewise::passes
