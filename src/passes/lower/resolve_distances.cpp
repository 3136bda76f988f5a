#include "passes/lower/resolve_distances.h"

#include <optional>

#include "analysis/usage.h"
#include "ir/walk.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

Expr distance_between(const Module& module, BufferId from, BufferId to, bool disjoint) {
  if (from == to) return int64(0);
  const bool are_arguments = module.buffers[from].space == Space::Global && module.buffers[to].space == Space::Global;
  return are_arguments && !disjoint ? make(Op::Distance, {buffer(from), buffer(to)}) : int64(kFarApart);
}

void resolve_distances(Module& module, const Assumptions& assumptions) {
  std::optional<PointsTo> points_to;
  for (FunctionId id = 0; id < module.functions.size(); ++id) {
    rewrite_nodes(module.functions[id].body, [&](const Expr& node) {
      if (node->op != Op::Distance) return node;
      if (!points_to) points_to.emplace(module);
      Expr known;
      for (const BufferId from : points_to->of(id, node->operands[0])) {
        for (const BufferId to : points_to->of(id, node->operands[1])) {
          const Expr distance = distance_between(module, from, to, assumptions.disjoint);
          if (distance->op != Op::Constant || (known && !equal(known, distance))) return node;
          known = distance;
        }
      }
      return known ? known : int64(kFarApart);
    });
  }
}

}  // namespace lanewise::passes
