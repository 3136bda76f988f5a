#include "passes/memory/reuse_loads.h"

#include <algorithm>
#include <span>

#include "analysis/overlap.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

constexpr size_t kMostAvailable = 48;

/// What some statements may change.
class Changes {
 public:
  Changes(const Module& module, const Assumptions& assumptions, const Statement& statement)
      : module_(module), disjoint_(assumptions.disjoint) {
    const std::span<const Statement> statements(&statement, 1);
    for_each_statement(statements, [&](const Statement& nested) {
      for_each_target(nested, [&](VariableId id) { variables_.push_back(id); });
      const auto* perform = nested.as<Perform>();
      // An atomic whose result is used may be what orders this thread after another.
      if (perform && accesses_memory(perform->op) && !perform->result) {
        buffers_.push_back(perform->operands[0]->id);
      } else if (perform || nested.as<Call>()) {
        everything_ = true;
      }
    });
    std::sort(variables_.begin(), variables_.end());
  }

  bool affect(const Expr& value) const {
    return everything_ || any_node(value, [&](const Expr& node) {
             if (node->op == Op::Variable) return std::binary_search(variables_.begin(), variables_.end(), node->id);
             return node->op == Op::Buffer && std::any_of(buffers_.begin(), buffers_.end(), [&](BufferId id) {
                      return analysis::may_overlap(module_, disjoint_, id, node->id);
                    });
           });
  }

 private:
  const Module& module_;
  bool disjoint_;
  std::vector<VariableId> variables_;
  std::vector<BufferId> buffers_;
  bool everything_ = false;
};

bool is_lazy_operand(const Node& node, size_t index) { return index > 0 && is_lazy(node.op); }

class Reuser {
 public:
  Reuser(const Module& module, const Assumptions& assumptions, Function& function)
      : module_(module), assumptions_(assumptions), function_(function) {}

  struct Loaded {
    Expr load;
    VariableId variable;
  };
  using Available = std::vector<Loaded>;

  void run(Block& block, Available available) {
    Block out;
    for (Statement& statement : block) {
      span_ = statement.span;
      const Changes changes(module_, assumptions_, statement);
      if (!statement.as<While>())
        for_each_operand(statement, [&](Expr& operand) { operand = reuse(operand, available, &out); });
      if (statement.as<If>() || statement.as<Scope>())
        for_each_block(statement, [&](Block& nested) { run(nested, available); });
      std::erase_if(available, [&](const Loaded& loaded) { return changes.affect(loaded.load); });
      if (is_loop(statement)) {
        run_loop(std::move(statement), changes, available, out);
      } else {
        out.push_back(std::move(statement));
      }
    }
    block = std::move(out);
  }

 private:
  /// With `out`, which says that `value` is sure to be evaluated, new loads go into variables there.
  Expr reuse(const Expr& value, Available& available, Block* out) {
    std::vector<Expr> operands = value->operands;
    for (size_t k = 0; k < operands.size(); ++k)
      operands[k] = reuse(operands[k], available, is_lazy_operand(*value, k) ? nullptr : out);
    Expr result = operands == value->operands ? value : with_operands(value, std::move(operands));
    if (value->op != Op::Load) return result;
    for (const Loaded& loaded : available) {
      if (equal(loaded.load, value)) return with_range(function_.read(loaded.variable), value->range);
    }
    if (out == nullptr) return result;
    const VariableId variable = function_.add_variable({"", value->type});
    out->push_back({Assign{variable, std::move(result)}, span_});
    if (available.size() == kMostAvailable) available.erase(available.begin());
    available.push_back({value, variable});
    return with_range(function_.read(variable), value->range);
  }

  void hoist(const Expr& value, const Changes& changes, Available& available, Block& out) {
    if (value->op == Op::Load && !changes.affect(value)) {
      reuse(value, available, &out);
      return;
    }
    for (size_t k = 0; k < value->operands.size(); ++k) {
      if (!is_lazy_operand(*value, k)) hoist(value->operands[k], changes, available, out);
    }
  }

  static bool continues(const Block& body) {
    return any_statement(body, [](const Statement& statement) { return statement.as<Continue>() != nullptr; });
  }

  /// A load in the condition that the body makes again, as in `while next[i] >= 0: i = next[i]`, moves to before the
  /// loop and to the end of the body.
  void carry_loads(Expr& value, While& loop, Available& available, Block& out) {
    if (value->op == Op::Load) {
      bool is_repeated = false;
      for_each_node(loop.body, [&](const Expr& node) { is_repeated = is_repeated || equal(node, value); });
      if (!is_repeated || reads_memory(value->operands[1])) return;
      const VariableId variable = function_.add_variable({"", value->type});
      out.push_back({Assign{variable, value}, span_});
      loop.body.push_back(out.back());
      available.push_back({value, variable});
      value = with_range(function_.read(variable), value->range);
      return;
    }
    std::vector<Expr> operands = value->operands;
    for (size_t k = 0; k < operands.size(); ++k) {
      if (!is_lazy_operand(*value, k)) carry_loads(operands[k], loop, available, out);
    }
    if (operands != value->operands) value = with_operands(value, std::move(operands));
  }

  /// Whether the body runs at least once; null if that takes more than a comparison.
  static Expr is_entered(const Statement& statement) {
    if (const auto* loop = statement.as<While>()) return loop->condition;
    const For& loop = *statement.as<For>();
    if (loop.step->range.contains(0)) return nullptr;
    return make(loop.step->range.low > 0 ? Op::Lt : Op::Gt, {loop.start, loop.stop});
  }

  void run_loop(Statement loop, const Changes& changes, Available available, Block& out) {
    if (auto* repeated = loop.as<While>()) {
      hoist(repeated->condition, changes, available, out);
      repeated->condition = reuse(repeated->condition, available, nullptr);
      if (!continues(repeated->body)) carry_loads(repeated->condition, *repeated, available, out);
      // The second test of `while i < ends[u] and j < ends[v]` is made if the first passes.
      if (const Expr tests = repeated->condition; tests->op == Op::AndThen && !reads_memory(tests->operands[0])) {
        Block second;
        hoist(tests->operands[1], changes, available, second);
        repeated->condition = reuse(tests, available, nullptr);
        if (!second.empty()) out.push_back({If{tests->operands[0], std::move(second), {}}, loop.span});
      }
    }
    // A hoisted load must be one that the loop would have made, or a stray one would be reported wrongly.
    const Expr entered = is_entered(loop);
    Block guarded;
    for_each_block(loop, [&](Block& body) {
      for (const Statement& statement : body) {
        if (!entered) break;
        for_each_operand(statement, [&](const Expr& operand) { hoist(operand, changes, available, guarded); });
        if (any_statement({&statement, 1}, is_jump)) break;
      }
      run(body, available);
    });
    const bool needs_guard = !guarded.empty() && !is_constant(entered, 1);
    const Span span = loop.span;
    guarded.push_back(std::move(loop));
    if (!needs_guard) return append(out, std::move(guarded));
    out.push_back({If{entered, std::move(guarded), {}}, span});
  }

  const Module& module_;
  const Assumptions& assumptions_;
  Function& function_;
  Span span_;
};

}  // namespace

void reuse_loads(Module& module, const Assumptions& assumptions) {
  for (Function& function : module.functions) Reuser(module, assumptions, function).run(function.body, {});
}

}  // namespace lanewise::passes
