#include "analysis/usage.h"

#include <algorithm>

#include "ir/access.h"

namespace lanewise::analysis {

using namespace ir;

namespace {

/// Adds `more` to the sorted set `into`, and says whether that grew.
bool unite(std::vector<BufferId>& into, const std::vector<BufferId>& more) {
  const size_t before = into.size();
  into.insert(into.end(), more.begin(), more.end());
  std::sort(into.begin(), into.end());
  into.erase(std::unique(into.begin(), into.end()), into.end());
  return into.size() != before;
}

}  // namespace

PointsTo::PointsTo(const Module& module) {
  std::vector<std::vector<std::vector<BufferId>>> results;
  for (const Function& function : module.functions) {
    variables_.emplace_back(function.variables.size());
    results.emplace_back(function.results.size());
  }
  for (bool grew = true; grew;) {
    grew = false;
    for (FunctionId id = 0; id < module.functions.size(); ++id) {
      for_each_statement(module.functions[id].body, [&](const Statement& statement) {
        if (const auto* assign = statement.as<Assign>()) {
          grew |= unite(variables_[id][assign->target], of(id, assign->value));
        } else if (const auto* exit = statement.as<Return>()) {
          for (size_t k = 0; k < exit->values.size(); ++k) grew |= unite(results[id][k], of(id, exit->values[k]));
        } else if (const auto* call = statement.as<Call>()) {
          const std::vector<VariableId>& parameters = module.functions[call->callee].parameters;
          for (size_t k = 0; k < parameters.size(); ++k) {
            grew |= unite(variables_[call->callee][parameters[k]], of(id, call->arguments[k]));
          }
          for (size_t k = 0; k < call->results.size(); ++k) {
            grew |= unite(variables_[id][call->results[k]], results[call->callee][k]);
          }
        }
      });
    }
  }
}

std::vector<BufferId> PointsTo::of(FunctionId function, const Expr& value) const {
  if (value->type != Scalar::Buffer) return {};
  if (value->op == Op::Buffer) return {value->id};
  if (value->op == Op::Variable) return variables_[function][value->id];
  std::vector<BufferId> buffers;
  for (const Expr& operand : value->operands) unite(buffers, of(function, operand));
  return buffers;
}

Usage usage_of(const Module& module) {
  Usage usage;
  usage.buffers.resize(module.buffers.size());
  for (const Buffer& buffer : module.buffers) {
    if (buffer.space != Space::Shared) continue;
    const int64_t padding = -usage.static_shared_bytes & (size_of(buffer.element) - 1);
    usage.static_shared_bytes += padding + buffer.bytes;
  }
  const PointsTo points_to(module);
  for (FunctionId id = 0; id < module.functions.size(); ++id) {
    const Block& body = module.functions[id].body;
    for_each_access(body, [&](const Access& access) {
      for (const BufferId buffer : points_to.of(id, access.buffer)) {
        BufferUsage& use = usage.buffers[buffer];
        if (access.writes() && !use.written) use.write_site = access.site;
        use.read |= access.reads();
        use.written |= access.writes();
        use.atomic |= access.kind == Access::Kind::Atomic;
        usage.global_atomic |= use.atomic && module.buffers[buffer].space == Space::Global;
      }
    });
    for_each_statement(body, [&](const Statement& statement) {
      const auto* perform = statement.as<Perform>();
      if (perform == nullptr) return;
      const Effect effect = effect_of(perform->op);
      usage.block_barrier |= effect == Effect::Block;
      usage.grid_barrier |= effect == Effect::Grid;
      usage.warp |= effect == Effect::Warp;
      usage.atomic |= effect == Effect::Atomic;
      usage.fence |= effect == Effect::Fence;
      usage.prints |= perform->op == Op::Print;
      usage.raises |= perform->op == Op::Raise;
      usage.hooks |= perform->op == Op::Hook || perform->op == Op::Await;
      usage.awaits |= perform->op == Op::Await;
      usage.taps |= perform->op == Op::Tap;
      usage.yields |= perform->op == Op::Yield;
      usage.pauses |= perform->op == Op::Pause;
    });
  }
  return usage;
}

}  // namespace lanewise::analysis
