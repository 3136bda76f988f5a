#include "passes/schedule/tile_threads.h"

#include <algorithm>
#include <unordered_set>

#include "analysis/cost.h"
#include "analysis/liveness.h"
#include "ir/access.h"
#include "ir/blocks.h"
#include "ir/ranges.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

/// The size of all rows' code together.
constexpr double kLargestTile = 4000;

/// Whether a thread may jump from inside `statement` to anywhere but its end.
bool jumps_out(const Statement& statement, bool in_loop = false, uint32_t scopes = 0) {
  if (const auto* exit = statement.as<Return>()) return exit->outward >= scopes;
  bool found = !in_loop && (statement.as<Break>() || statement.as<Continue>());
  for_each_block(statement, [&](const Block& block) {
    for (const Statement& nested : block)
      found = found || jumps_out(nested, in_loop || is_loop(statement), scopes + (statement.as<Scope>() ? 1 : 0));
  });
  return found;
}

/// `if c: return; rest` as `if not c: rest`.
void nest_after_returns(Block& body) {
  if (body.size() == 1 && is_interior_test(body[0])) return for_each_block(body[0], nest_after_returns);
  for (auto statement = body.begin(); statement != body.end(); ++statement) {
    auto* branch = statement->as<If>();
    if (!branch || !branch->else_body.empty() || branch->then_body.size() != 1 || !branch->then_body[0].as<Return>())
      continue;
    *branch = {make(Op::Not, {branch->condition}), Block(statement + 1, body.end()), {}};
    body.erase(statement + 1, body.end());
    return nest_after_returns(branch->then_body);
  }
}

bool can_be_tiled(const Module& module) {
  bool is_private = false;
  for_each_node(module.kernel().body, [&](const Expr& node) {
    is_private |= node->op == Op::LaneId || (node->op == Op::Buffer && module.buffers[node->id].space == Space::Local);
  });
  return module.functions.size() == 1 && !is_private &&
         !any_statement(module.kernel().body, [](const Statement& statement) {
           return statement.as<Perform>() && !access_of(statement) && !performs(statement, Op::Barrier);
         });
}

/// Which variables and statements each row needs for itself.
class RowDependence {
 public:
  RowDependence(const Function& kernel, int axis, int rows)
      : axis_(axis), rows_(rows), liveness_(kernel), variables_(kernel.variables.size()) {
    while (std::exchange(has_changed_, false)) {
      for (const Statement& statement : kernel.body) visit(statement);
    }
  }

  bool is_row(const Expr& node) const {
    return (node->op == Op::ThreadIdx || node->op == Op::GlobalIdx) && node->id == static_cast<uint32_t>(axis_);
  }
  bool is_own(VariableId id) const { return variables_.contains(id); }
  bool is_own(const Statement& statement) const { return statements_.contains(&statement); }
  bool is_own(const Expr& value) const {
    if (value->op == Op::Variable) return is_own(value->id);
    if (splits_between_tiles(*value)) return false;
    return is_row(value) || std::ranges::any_of(value->operands, [&](const Expr& each) { return is_own(each); });
  }

  /// Whether it is a branch on the row that is worth a version for when all rows take it.
  bool is_guard(const Statement& statement) const {
    const auto* branch = statement.as<If>();
    return branch != nullptr && is_own(branch->condition) && !reads_memory(branch->condition) &&
           any_statement(branch->then_body, is_loop) && !any_statement({&statement, 1}, is_barrier) &&
           (branch->else_body.empty() || is_interior_test(statement)) && !jumps_out(statement);
  }

 private:
  bool splits_between_tiles(const Node& test) const {
    if (test.op != Op::Lt && test.op != Op::Ge) return false;
    const Expr& left = test.operands[0];
    const bool is_plain = is_row(left->op == Op::Convert && !may_wrap(*left) ? left->operands[0] : left);
    return is_plain && integer_value(test.operands[1]).value_or(1) % rows_ == 0;
  }

  void own(VariableId id) {
    has_changed_ |= !is_own(id);
    variables_.insert(id);
  }

  void for_each_assigned(const Statement& statement, auto&& visit_target) const {
    const std::span<const Statement> statements(&statement, 1);
    for_each_statement(statements, [&](const Statement& nested) { for_each_target(nested, visit_target); });
  }

  void visit(const Statement& statement) {
    bool depends = access_of(statement).has_value();
    for_each_operand(statement, [&](const Expr& operand) { depends = depends || is_own(operand); });
    for_each_target(statement, [&](VariableId id) { depends |= is_own(id); });
    if (is_guard(statement)) {
      // In its other version one row runs after another, so they can share only what none of them keeps.
      for_each_assigned(statement, [&](VariableId id) {
        if (liveness_.before(statement).contains(id) || liveness_.after(statement).contains(id)) own(id);
      });
      depends = false;
    }
    for_each_block(statement, [&](const Block& block) {
      for (const Statement& nested : block) {
        visit(nested);
        depends = depends || (is_own(nested) && jumps_out(nested));
      }
    });
    if (!depends) return;
    has_changed_ |= statements_.insert(&statement).second;
    for_each_assigned(statement, [&](VariableId id) { own(id); });
  }

  int axis_, rows_;
  Liveness liveness_;
  VariableSet variables_;
  std::unordered_set<const Statement*> statements_;
  bool has_changed_ = true;
};

class Tiler {
 public:
  Tiler(Module& module, const RowDependence& dependence, int rows)
      : module_(module), dependence_(dependence), rows_(rows) {}

  bool is_sound = true, shares_load = false;
  RowSites sites;

  Block tiled(std::span<const Statement> block, bool in_loop) {
    Block out;
    while (!block.empty()) {
      // A run of statements is copied whole, which keeps groups of accesses together.
      const auto is_own = [&](const Statement& statement) { return dependence_.is_own(statement); };
      const size_t own = std::ranges::find_if_not(block, is_own) - block.begin();
      own > 0 ? append(out, for_each_row(block.first(own))) : out.push_back(for_all_rows(block.front(), in_loop));
      block = block.subspan(std::max<size_t>(own, 1));
    }
    return out;
  }

 private:
  Statement for_all_rows(const Statement& statement, bool in_loop) {
    if (dependence_.is_guard(statement)) {
      const If& branch = *statement.as<If>();
      const bool has_interior = is_interior_test(statement);
      const Expr condition = has_interior ? branch.condition->operands[0] : branch.condition;
      Expr all = condition;
      for (int row = 1; row < rows_; ++row) all = make(Op::And, {all, in_row(condition, row)});
      if (has_interior) all = make(Op::InWholeGang, {all});
      // The version for the edges suits any thread.
      const auto apart = has_interior ? std::span(branch.else_body) : std::span(&statement, 1);
      return {If{all, tiled(branch.then_body, in_loop), for_each_row(apart)}, statement.span};
    }
    shares_load |= in_loop && statement.as<Assign>() && reads_memory(statement.as<Assign>()->value);
    std::vector<Block> blocks;
    for_each_block(statement, [&](const Block& body) { blocks.push_back(tiled(body, in_loop || is_loop(statement))); });
    Statement result = statement;
    auto next = blocks.begin();
    for_each_block(result, [&](Block& body) { body = std::move(*next++); });
    return result;
  }

  Block for_each_row(std::span<const Statement> statements) {
    is_sound &= !any_statement(statements, is_barrier) &&
                std::ranges::none_of(statements, [](const Statement& statement) { return jumps_out(statement); });
    Block out(statements.begin(), statements.end());
    for (int row = 1; row < rows_; ++row) {
      Block copy(statements.begin(), statements.end());
      for_each_statement(copy, [&](Statement& statement) {
        for_each_operand(statement, [&](Expr& operand) { operand = in_row(operand, row); });
        for_each_target(statement, [&](VariableId& id) { id = variable_in_row(id, row); });
        if (auto* access = statement.as<Perform>()) access->site = site_in_row(access->site, row);
      });
      append(out, std::move(copy));
    }
    return out;
  }

  Expr in_row(const Expr& value, int row) {
    return rewrite_nodes(value, [&](const Expr& node) -> Expr {
      if (dependence_.is_row(node)) {
        const Interval first = {std::max<Wide>(node->range.low - row, 0), std::max<Wide>(node->range.high - row, 0)};
        return make_exact(Op::Add, {with_range(node, first), constant(node->type, row)}, node->range);
      }
      if (node->op != Op::Variable && node->op != Op::Load) return node;
      Node copy = *node;
      copy.id = node->op == Op::Load ? site_in_row(node->id, row) : variable_in_row(node->id, row);
      return std::make_shared<const Node>(std::move(copy));
    });
  }

  VariableId variable_in_row(VariableId id, int row) {
    if (!dependence_.is_own(id)) return id;
    const auto [entry, is_new] = variables_.try_emplace({id, row});
    if (is_new) entry->second = module_.kernel().add_variable(module_.kernel().variables[id]);
    return entry->second;
  }

  SiteId site_in_row(SiteId site, int row) {
    const auto id = static_cast<SiteId>(module_.sites.size());
    module_.sites.push_back(Site(module_.sites[site]));
    sites[id] = {site, row};
    return id;
  }

  Module& module_;
  const RowDependence& dependence_;
  int rows_;
  std::map<std::pair<VariableId, int>, VariableId> variables_;
};

}  // namespace

std::optional<RowSites> tile_threads(Module& module, const Assumptions& assumptions, int axis, int rows) {
  if (!assumptions.block || (*assumptions.block)[axis] % rows != 0 || !any_statement(module.kernel().body, is_loop) ||
      !can_be_tiled(module) || code_size(module, module.kernel().body) * rows > kLargestTile) {
    return std::nullopt;
  }
  Module result = module;
  if (!any_statement(result.kernel().body, is_barrier)) nest_after_returns(result.kernel().body);
  const RowDependence dependence(result.kernel(), axis, rows);
  Tiler tiler(result, dependence, rows);
  result.kernel().body = tiler.tiled(result.kernel().body, false);
  if (!tiler.is_sound || !tiler.shares_load) return std::nullopt;
  module = std::move(result);
  return std::move(tiler.sites);
}

}  // namespace lanewise::passes
