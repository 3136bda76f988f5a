#include "frontend/python/names.h"

#include <algorithm>

namespace lanewise::frontend {
namespace {

using syntax::Expression;
using syntax::Statement;
using Counts = std::map<std::string, int>;

void count_bindings(const Expression& expression, bool is_target, Counts& counts) {
  using enum Expression::Kind;
  if (is_target && expression.kind == Name) ++counts[expression.text];
  if (expression.kind == Walrus) ++counts[expression.operands[0].text];
  const bool holds_targets = is_target && (expression.kind == Tuple || expression.kind == Starred);
  for (const Expression& operand : expression.operands) count_bindings(operand, holds_targets, counts);
}

void count_bindings(const Statement& statement, Counts& counts) {
  for (const Expression& target : statement.targets) count_bindings(target, true, counts);
  for (const Expression& value : statement.values) count_bindings(value, false, counts);
  for (const Statement& nested : statement.body) count_bindings(nested, counts);
  for (const Statement& nested : statement.otherwise) count_bindings(nested, counts);
}

void for_each_expression(const Expression& expression, const auto& visit) {
  visit(expression);
  for (const Expression& operand : expression.operands) for_each_expression(operand, visit);
}

void for_each_expression(const std::vector<Statement>& block, const auto& visit) {
  for (const Statement& statement : block) {
    for (const Expression& target : statement.targets) for_each_expression(target, visit);
    for (const Expression& value : statement.values) for_each_expression(value, visit);
    for_each_expression(statement.body, visit);
    for_each_expression(statement.otherwise, visit);
  }
}

}  // namespace

NameSet assigned_names(const Statement& statement) {
  Counts counts;
  count_bindings(statement, counts);
  NameSet names;
  for (const auto& [name, count] : counts) names.insert(name);
  return names;
}

Names::Names(const syntax::Function& function) {
  for (const syntax::Parameter& parameter : function.parameters) ++assignments_[parameter.name];
  for (const Statement& statement : function.body) count_bindings(statement, assignments_);
  NameSet enclosed;
  for_each_expression(function.body, [&](const Expression& expression) {
    if (expression.kind == Expression::Kind::Name) free_.insert(expression.text);
    if (expression.function) enclosed.merge(Names(*expression.function).free_);
  });
  free_.insert(enclosed.begin(), enclosed.end());
  std::erase_if(free_, [&](const std::string& name) { return is_local(name); });

  all_.assign(free_.begin(), free_.end());
  for (const auto& [name, count] : assignments_) all_.push_back(name);
  std::sort(all_.begin(), all_.end());

  enclosed_ = none_ = IndexSet(all_.size());
  for (const std::string& name : enclosed) enclosed_.insert(*number(name));
  IndexSet live = none_;
  step_back(function.body, live, {none_, none_, true});
}

std::optional<uint32_t> Names::number(const std::string& name) const {
  const auto found = std::lower_bound(all_.begin(), all_.end(), name);
  if (found == all_.end() || *found != name) return std::nullopt;
  return static_cast<uint32_t>(found - all_.begin());
}

bool Names::is_bound_once(const std::string& name) const {
  const auto found = assignments_.find(name);
  return found == assignments_.end() || found->second == 1;
}

void Names::read(const Expression& expression, IndexSet& live) {
  if (expression.kind == Expression::Kind::Walrus) return read(expression.operands[1], live);
  if (expression.kind == Expression::Kind::Name) live.insert(*number(expression.text));
  for (const Expression& operand : expression.operands) read(operand, live);
}

void Names::write(const Expression& target, IndexSet& live) {
  if (target.kind == Expression::Kind::Name) {
    live.erase(*number(target.text));
  } else if (target.kind == Expression::Kind::Tuple || target.kind == Expression::Kind::Starred) {
    for (auto item = target.operands.rbegin(); item != target.operands.rend(); ++item) write(*item, live);
  } else {
    read(target, live);
  }
}

void Names::step_back(const std::vector<Statement>& block, IndexSet& live, const Exits& exits) {
  for (auto statement = block.rbegin(); statement != block.rend(); ++statement) step_back(*statement, live, exits);
}

void Names::step_back(const Statement& statement, IndexSet& live, const Exits& exits) {
  using enum Statement::Kind;
  switch (statement.kind) {
    case If: {
      if (exits.record) {
        flows_[&statement].live_after = live;
        flows_[&statement].live_after |= enclosed_;
      }
      IndexSet live_otherwise = live;
      step_back(statement.body, live, exits);
      step_back(statement.otherwise, live_otherwise, exits);
      live |= live_otherwise;
      break;
    }
    case While:
    case For: step_back_over_loop(statement, live, exits); break;
    case Break: live = exits.on_break; break;
    case Continue: live = exits.on_continue; break;
    case Return:
    case Raise: live = none_; break;
    case Update: read(statement.targets[0], live); break;
    default:
      for (auto target = statement.targets.rbegin(); target != statement.targets.rend(); ++target) write(*target, live);
  }
  for (const Expression& value : statement.values) read(value, live);
}

void Names::step_back_over_loop(const Statement& loop, IndexSet& live, const Exits& exits) {
  live |= enclosed_;
  const IndexSet after = live;
  step_back(loop.otherwise, live, exits);
  live |= after;
  live |= read_by_iteration(loop);
  if (!exits.record) return;

  Flow flow{after, live, assigned_names(loop)};
  if (loop.kind == Statement::Kind::For && loop.targets[0].kind == Expression::Kind::Name) {
    Counts in_body;
    for (const Statement& statement : loop.body) count_bindings(statement, in_body);
    flow.target_is_private = !in_body.contains(loop.targets[0].text) && !live.contains(*number(loop.targets[0].text));
  }
  flows_[&loop] = std::move(flow);
  IndexSet live_in_body = live;
  step_back(loop.body, live_in_body, {after, live, true});
}

// Remembering this for each loop keeps the analysis from doubling its work with each level of nesting.
const IndexSet& Names::read_by_iteration(const Statement& loop) {
  if (const auto found = read_by_iteration_.find(&loop); found != read_by_iteration_.end()) return found->second;
  IndexSet live = none_;
  step_back(loop.body, live, {none_, none_, false});
  if (loop.kind == Statement::Kind::For) {
    write(loop.targets[0], live);
  } else {
    read(loop.values[0], live);
  }
  return read_by_iteration_[&loop] = std::move(live);
}

}  // namespace lanewise::frontend
