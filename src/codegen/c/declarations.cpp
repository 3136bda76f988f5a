#include "codegen/c/declarations.h"

#include <algorithm>

#include "ir/blocks.h"

namespace lanewise::c {
namespace {

using Kind = Declaration::Kind;

/// One of the statements that enclose a place, with the block that it stands in.
struct Step {
  const ir::Block* block;
  const ir::Statement* statement;
};

struct Mentions {
  /// The way to the first mention, cut off at the innermost block that holds every mention.
  std::vector<Step> path;
  bool outside_own_loop = false;
  bool may_be_unassigned = false;
};

class Placer {
 public:
  explicit Placer(const ir::Function& function)
      : mentions_(function.variables.size()),
        assigned_(function.variables.size()),
        counting_(function.variables.size()) {
    result_.variables.resize(function.variables.size());
    visit(function.body);
  }

  Declarations place(const std::vector<ir::VariableId>& parameters) && {
    for (const ir::VariableId parameter : parameters) mentions_[parameter].path.clear();
    for (ir::VariableId variable = 0; variable < mentions_.size(); ++variable) {
      if (!mentions_[variable].path.empty()) place(variable);
    }
    return std::move(result_);
  }

 private:
  void visit(const ir::Block& block) {
    for (const ir::Statement& statement : block) {
      path_.push_back({&block, &statement});
      visit(statement);
      path_.pop_back();
    }
  }

  void visit(const ir::Statement& statement) {
    ir::for_each_operand(statement, [&](const ir::Expr& root) {
      ir::for_each_node(root, [&](const ir::Expr& node) {
        if (node->op == ir::Op::Variable) read(node->id);
      });
    });
    if (const auto* branch = statement.as<ir::If>()) {
      const std::vector<bool> after_then = assigned_after(branch->then_body);
      visit(branch->else_body);
      for (size_t variable = 0; variable < assigned_.size(); ++variable) {
        assigned_[variable] = assigned_[variable] && after_then[variable];
      }
    } else if (const auto* loop = statement.as<ir::While>()) {
      assigned_after(loop->body);
    } else if (const auto* counted = statement.as<ir::For>()) {
      counting_[counted->counter] = true;
      assign(counted->counter);
      assigned_after(counted->body);
      counting_[counted->counter] = false;
    } else if (statement.as<ir::Break>() || statement.as<ir::Continue>() || statement.as<ir::Return>()) {
      assigned_.assign(assigned_.size(), true);
    } else {
      ir::for_each_target(statement, [&](ir::VariableId target) { assign(target); });
    }
  }

  /// Visits a block that may be skipped.
  std::vector<bool> assigned_after(const ir::Block& block) {
    std::vector<bool> other = assigned_;
    visit(block);
    std::swap(other, assigned_);
    return other;
  }

  void read(ir::VariableId variable) {
    mention(variable);
    result_.variables[variable].is_read = true;
    if (!assigned_[variable]) mentions_[variable].may_be_unassigned = true;
  }

  void assign(ir::VariableId variable) {
    mention(variable);
    result_.variables[variable].is_assigned = true;
    assigned_[variable] = true;
  }

  void mention(ir::VariableId variable) {
    Mentions& mentions = mentions_[variable];
    if (!counting_[variable]) mentions.outside_own_loop = true;
    if (mentions.path.empty()) mentions.path = path_;
    const auto parting = std::mismatch(mentions.path.begin(), mentions.path.end(), path_.begin(), path_.end(),
                                       [](const Step& a, const Step& b) { return a.block == b.block; });
    mentions.path.erase(parting.first, mentions.path.end());
  }

  void place(ir::VariableId variable) {
    const Mentions& mentions = mentions_[variable];
    Declaration& declaration = result_.variables[variable];
    declaration.statement = mentions.path.back().statement;
    if (!mentions.outside_own_loop) {
      declaration.kind = Kind::Counter;
    } else if (mentions.may_be_unassigned) {
      // Its value may come from an earlier iteration.
      const auto loop = std::find_if(mentions.path.begin(), mentions.path.end(),
                                     [](const Step& step) { return is_loop(*step.statement); });
      if (loop != mentions.path.end()) declaration.statement = loop->statement;
      declaration.kind = Kind::Zeroed;
    } else {
      const bool nests = is_loop(*declaration.statement) || declaration.statement->as<ir::If>() != nullptr;
      declaration.kind = nests || !assigns(*declaration.statement, variable) ? Kind::Blank : Kind::Defined;
    }
    if (declaration.kind >= Kind::Blank) result_.before[declaration.statement].push_back(variable);
  }

  /// Whether `statement` assigns `variable` without reading it, which only dead code could do here.
  static bool assigns(const ir::Statement& statement, ir::VariableId variable) {
    bool reads = false;
    ir::for_each_operand(statement, [&](const ir::Expr& root) {
      ir::for_each_node(root,
                        [&](const ir::Expr& node) { reads |= node->op == ir::Op::Variable && node->id == variable; });
    });
    return !reads;
  }

  Declarations result_;
  std::vector<Mentions> mentions_;
  std::vector<Step> path_;
  std::vector<bool> assigned_;  ///< On every way to the statement being visited.
  std::vector<bool> counting_;  ///< The counters of the loops around it.
};

}  // namespace

Declarations place_declarations(const ir::Function& function, const std::vector<ir::VariableId>& parameters) {
  return Placer(function).place(parameters);
}

}  // namespace lanewise::c
