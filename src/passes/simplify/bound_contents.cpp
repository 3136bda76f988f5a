#include "passes/simplify/bound_contents.h"

#include <algorithm>
#include <optional>

#include "analysis/usage.h"
#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// For each buffer, the range of what is stored in it, if it is a local array of integers that is only loaded and
/// stored by whole elements.
std::vector<std::optional<Interval>> stored_ranges(const Module& module, const analysis::PointsTo& points_to) {
  std::vector<std::optional<Interval>> ranges;
  for (const Buffer& buffer : module.buffers) {
    const bool is_followed = buffer.space == Space::Local && is_integer(buffer.element);
    ranges.push_back(is_followed ? std::optional(Interval{0, 0}) : std::nullopt);
  }
  for (FunctionId id = 0; id < module.functions.size(); ++id) {
    for_each_statement(module.functions[id].body, [&](const Statement& statement) {
      for_each_access(statement, [&](const Access& access) {
        for (const BufferId buffer : points_to.of(id, access.buffer)) {
          std::optional<Interval>& range = ranges[buffer];
          if (access.kind == Access::Kind::Atomic || access.type != module.buffers[buffer].element ||
              access.unit != access.width())
            range.reset();
          if (range && access.writes()) range = range->join(statement.as<Perform>()->operands[2]->range);
        }
      });
    });
    for_each_node(module.functions[id].body, [&](const Expr& node) {
      if (node->op == Op::Load || node->type == Scalar::Buffer) return;
      for (const Expr& operand : node->operands) {
        for (const BufferId escaped : points_to.of(id, operand)) ranges[escaped].reset();
      }
    });
  }
  return ranges;
}

}  // namespace

bool bound_contents(Module& module) {
  if (std::ranges::count(module.buffers, Space::Local, &Buffer::space) == 0) return false;
  const analysis::PointsTo points_to(module);
  const std::vector<std::optional<Interval>> ranges = stored_ranges(module, points_to);
  bool has_learnt = false;
  for (FunctionId id = 0; id < module.functions.size(); ++id) {
    rewrite_nodes(module.functions[id].body, [&](const Expr& node) {
      if (node->op != Op::Load || !is_integer(node->type)) return node;
      Interval range = {1, 0};
      for (const BufferId buffer : points_to.of(id, node->operands[0]))
        range = range.join(ranges[buffer].value_or(node->range));
      range = range.meet(node->range);
      if (range.empty() || range == node->range) return node;
      has_learnt = true;
      return with_range(node, range);
    });
  }
  return has_learnt;
}

}  // namespace lanewise::passes
