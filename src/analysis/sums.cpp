#include "analysis/sums.h"

#include <set>

#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::analysis {

using namespace ir;

std::map<BufferId, Scalar> summed_arrays(const Module& module, const Assumptions& assumptions) {
  if (!assumptions.disjoint || module.functions.size() > 1 || module.options.debuggable) return {};
  const Block& body = module.kernel().body;
  std::map<BufferId, Scalar> summed;
  std::set<BufferId> others;
  bool orders_memory = false;
  for_each_statement(body, [&](const Statement& statement) {
    orders_memory |= performs(statement, Effect::Fence) || performs(statement, Effect::Grid);
    const bool adds = performs(statement, Op::AtomicAdd) || performs(statement, Op::AtomicSub);
    for_each_access(statement, [&](const Access& access) {
      const BufferId id = access.buffer_id();
      const bool is_sum = adds && access.kind == Access::Kind::Atomic && !statement.as<Perform>()->result &&
                          access.width() >= 4 && access.unit == access.width() &&
                          module.buffers[id].space == Space::Global;
      const Scalar type = is_sum ? summed.emplace(id, access.type).first->second : access.type;
      if (!is_sum || size_of(type) != access.width() || is_float(type) != is_float(access.type)) others.insert(id);
    });
  });
  std::erase_if(summed, [&](const auto& entry) { return orders_memory || others.contains(entry.first); });
  return summed;
}

}  // namespace lanewise::analysis
