#include "inspector/arithmetic.h"

#include <algorithm>
#include <functional>
#include <unordered_set>
#include <utility>

#include "inspector/float64.h"
#include "ir/walk.h"

namespace lanewise::inspector {
namespace {

using instrument::ProbeId;
using instrument::ProbeKind;

// About as many instructions as NVIDIA's compiler makes of these.
constexpr double kAccessInstructions = 2, kQuotientInstructions = 8, kLibraryInstructions = 20;
constexpr double kFastLibraryInstructions = 4;
constexpr double kDivisionInstructions = 30, kConstantDivisionInstructions = 4;

/// Whether the instrumenter made `value`, to test an index.
bool is_bounds_test(const ir::Expr& value) {
  const bool is_dropping =
      value->op == ir::Op::Select && ir::integer_value(value->operands[1]).value_or(0) >= instrument::kDroppedOffset;
  return is_dropping || value->op == ir::Op::Wrap || (value->op == ir::Op::Or && value->type == Scalar::Bool);
}

bool may_leave(const ir::Statement& statement, bool is_in_own_loop = false) {
  if (statement.as<ir::Return>() != nullptr) return true;
  if (statement.as<ir::Break>() != nullptr || statement.as<ir::Continue>() != nullptr) return !is_in_own_loop;
  is_in_own_loop |= statement.as<ir::While>() != nullptr || statement.as<ir::For>() != nullptr;
  bool found = false;
  ir::for_each_block(statement, [&](const ir::Block& block) {
    found = found || std::any_of(block.begin(), block.end(),
                                 [&](const ir::Statement& inner) { return may_leave(inner, is_in_own_loop); });
  });
  return found;
}

class StretchWalk {
 public:
  /// `first` is the stretch's first statement in its block, and `probe` its first that the inspector hears.
  using Visit = std::function<void(const ir::Statement& first, std::optional<ProbeId> probe, const Stretch& stretch)>;

  StretchWalk(const instrument::Instrumented& kernel, const ir::Function& function, Visit visit)
      : kernel_(kernel), function_(function), narrowed_(narrowed_nodes(function)), visit_(std::move(visit)) {}

  void walk(const ir::Block& block, std::optional<ProbeId> branch) const {
    Stretch stretch{.branch = branch};
    std::optional<ProbeId> probe, next_branch;
    const ir::Statement* first = block.data();
    for (const ir::Statement& statement : block) {
      if (const auto* hook = statement.as<ir::Perform>(); hook && is_hook(*hook)) {
        const ProbeKind kind = kernel_.probes[hook->site].kind;
        if (kind == ProbeKind::Branch) next_branch = hook->site;
        if (!probe && is_heard(kind)) probe = hook->site;
        continue;
      }
      count(statement, stretch);
      const bool is_users_if = statement.as<ir::If>() != nullptr && next_branch;
      ir::for_each_block(statement, [&](const ir::Block& inner) { walk(inner, is_users_if ? next_branch : branch); });
      next_branch.reset();
      if (!may_leave(statement)) continue;
      visit_(*std::exchange(first, &statement + 1), std::exchange(probe, {}), stretch);
      stretch = {.branch = branch};
    }
    if (first != block.data() + block.size()) visit_(*first, probe, stretch);
  }

 private:
  static bool is_hook(const ir::Perform& perform) { return perform.op == ir::Op::Hook || perform.op == ir::Op::Await; }
  static bool is_heard(ProbeKind kind) {
    using enum ProbeKind;
    return kind == Load || kind == Store || kind == Atomic || kind == Branch || kind == Value;
  }

  void count(const ir::Statement& statement, Stretch& stretch) const {
    const auto* perform = statement.as<ir::Perform>();
    if (perform) stretch.operations.instructions += ir::accesses_memory(perform->op) ? kAccessInstructions : 1;
    ir::for_each_operand(statement, [&](const ir::Expr& root) {
      if (!is_bounds_test(root)) count(*root, false, stretch);
    });
  }

  /// A product that `is_summed` is fused with its sum.
  void count(const ir::Node& node, bool is_summed, Stretch& stretch) const {
    const bool is_sum = node.op == ir::Op::Add || node.op == ir::Op::Sub;
    bool can_fuse = is_sum;
    for (const ir::Expr& operand : node.operands) {
      count(*operand, can_fuse, stretch);
      can_fuse &= operand->op != ir::Op::Mul;
    }
    if (node.operands.empty()) return;
    const bool is_narrowed = narrowed_.contains(&node);
    const bool is_wide = !is_narrowed && (node.type == Scalar::Float64 || node.operands[0]->type == Scalar::Float64);
    const double instructions = is_summed && node.op == ir::Op::Mul ? 0 : instructions_of(node, is_wide);
    stretch.operations.instructions += instructions;
    if (node.op == ir::Op::Load || node.op == ir::Op::Select || !(is_wide || is_float(node.type))) return;
    (is_wide ? stretch.operations.float64 : stretch.operations.float32) += instructions;
    if (node.op != ir::Op::Convert && is_float(node.type))
      (is_wide ? stretch.flops64 : stretch.flops32) += node.op == ir::Op::Fma ? 2 : 1;
  }

  double instructions_of(const ir::Node& node, bool is_wide) const {
    using enum ir::Op;
    if (ir::is_library_call(node.op))
      return is_wide ? 2 * kLibraryInstructions : function_.fastmath ? kFastLibraryInstructions : kLibraryInstructions;
    switch (node.op) {
      case Load: return kAccessInstructions;
      case Div:
      case Sqrt: return function_.fastmath && !is_wide ? 2 : kQuotientInstructions;
      case FloorDiv:
      case Mod: return node.operands[1]->op == Constant ? kConstantDivisionInstructions : kDivisionInstructions;
      // Converting to or from float64 is slower than adding in it.
      case Convert: return is_wide ? 4 : narrowed_.contains(&node) || !is_float(node.type) ? 0 : 1;
      case Bitcast: return 0;
      default: return 1;
    }
  }

  const instrument::Instrumented& kernel_;
  const ir::Function& function_;
  std::unordered_set<const ir::Node*> narrowed_;
  Visit visit_;
};

void insert_marks(ir::Block& block, const std::unordered_set<const ir::Statement*>& unheard,
                  std::vector<instrument::Probe>& probes) {
  ir::Block marked;
  for (ir::Statement& statement : block) {
    ir::for_each_block(statement, [&](ir::Block& inner) { insert_marks(inner, unheard, probes); });
    if (unheard.contains(&statement)) {
      marked.push_back({ir::Perform{ir::Op::Hook, {}, {}, static_cast<ProbeId>(probes.size())}, statement.span});
      probes.push_back({ProbeKind::Value, statement.span});
    }
    marked.push_back(std::move(statement));
  }
  block = std::move(marked);
}

}  // namespace

void mark_stretches(instrument::Instrumented& kernel) {
  for (ir::Function& function : kernel.module.functions) {
    std::unordered_set<const ir::Statement*> unheard;
    StretchWalk(kernel, function,
                [&](const ir::Statement& first, std::optional<ProbeId> probe, const Stretch& stretch) {
                  if (!probe && stretch.operations.instructions > 0) unheard.insert(&first);
                })
        .walk(function.body, {});
    insert_marks(function.body, unheard, kernel.probes);
  }
}

std::vector<Stretch> stretches_of(const instrument::Instrumented& kernel) {
  std::vector<Stretch> stretches(kernel.probes.size());
  for (const ir::Function& function : kernel.module.functions) {
    StretchWalk(kernel, function, [&](const ir::Statement&, std::optional<ProbeId> probe, const Stretch& stretch) {
      if (probe) stretches[*probe] = stretch;
    }).walk(function.body, {});
  }
  return stretches;
}

}  // namespace lanewise::inspector
