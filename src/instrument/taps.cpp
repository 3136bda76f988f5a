#include "instrument/taps.h"

#include <map>
#include <set>

#include "analysis/usage.h"
#include "instrument/phases.h"
#include "ir/blocks.h"
#include "passes/lower/inline_calls.h"
#include "passes/lower/lower_indexing.h"
#include "passes/lower/resolve_buffers.h"
#include "passes/simplify/remove_dead_code.h"
#include "passes/simplify/split_variables.h"
#include "passes/waiting/make_resumable.h"
#include "passes/waiting/mark_polling_loops.h"

namespace lanewise::instrument {

using namespace ir;

namespace {

/// Fewer than it takes for an ordered run to hold the thread.
constexpr int64_t kDoubtfulIdleIterations = 3;

Scalar integer_as_wide_as(Scalar type) {
  const int size = size_of(type);
  return size == 8 ? Scalar::Int64 : size == 4 ? Scalar::Int32 : size == 2 ? Scalar::Int16 : Scalar::Int8;
}

bool is_access(ProbeKind kind) {
  return kind == ProbeKind::Load || kind == ProbeKind::Store || kind == ProbeKind::Atomic;
}

bool is_grid_fence(const Probe& probe) { return probe.kind == ProbeKind::Fence && probe.op != Op::FenceBlock; }

const Perform* hook_of(const Statement& statement) {
  return performs(statement, Op::Hook) || performs(statement, Op::Await) ? statement.as<Perform>() : nullptr;
}

class Tapper {
 public:
  /// `module` is the kernel's, with its calls inlined.
  Tapper(const std::vector<Probe>& probes, Module module)
      : probes_(probes), result_{std::move(module), {{TapKind::Doubt}}}, usage_(analysis::usage_of(result_.module)) {}

  std::optional<Tapped> run() && {
    survey();
    passes::resolve_buffers(result_.module);
    Module trial = result_.module;
    passes::split_variables(trial);
    passes::mark_polling_loops(trial);
    if (usage_.warp && analysis::usage_of(trial).yields) return std::nullopt;
    may_diverge_ = passes::has_divergent_barrier(trial);

    epoch_ = fresh(Scalar::Int64);
    ir::Block body;
    for (BufferId id = 0; id < usage_.buffers.size(); ++id) {
      if (result_.module.buffers[id].space != Space::Local || !usage_.buffers[id].read) continue;
      Buffer companion = result_.module.buffers[id];
      companion.element = integer_as_wide_as(companion.element);
      companions_[id] = static_cast<BufferId>(result_.module.buffers.size());
      result_.module.buffers.push_back(std::move(companion));
      clear_companion(id, body);
    }
    rewrite_statements(kernel().body, [&](Statement statement, ir::Block& out) { rewrite(std::move(statement), out); });
    append(body, std::move(kernel().body));
    kernel().body = std::move(body);
    passes::remove_dead_code(result_.module);
    return std::move(result_);
  }

 private:
  Function& kernel() { return result_.module.kernel(); }
  Expr fresh(Scalar type) { return kernel().read(kernel().add_variable({"", type})); }
  Statement at(decltype(Statement::node) node) const { return {std::move(node), span_}; }

  /// Finds the buffers of each access, and the accesses that meet only their own kind between two barriers.
  void survey() {
    const analysis::PointsTo points_to(result_.module);
    const std::unordered_map<const Statement*, size_t> phases = find_phases(kernel().body);
    std::map<std::pair<size_t, BufferId>, std::vector<ProbeId>> meetings;
    for_each_statement(kernel().body, [&](const Statement& statement) {
      const Perform* hook = hook_of(statement);
      if (hook == nullptr || !is_access(probes_[hook->site].kind)) return;
      for (const BufferId id : points_to.of(0, hook->operands[0])) {
        candidates_[hook->site].insert(id);
        meetings[{phases.at(&statement), id}].push_back(hook->site);
      }
    });
    for (const auto& entry : meetings) {
      const ProbeKind kind = kind_in_races(probes_[entry.second.front()]);
      const auto is_alike = [&](ProbeId probe) { return kind_in_races(probes_[probe]) == kind; };
      if (kind != ProbeKind::Store && std::ranges::all_of(entry.second, is_alike)) continue;
      for (const ProbeId probe : entry.second) may_race_.emplace(probe, entry.first.second);
    }
    const bool has_fence = std::ranges::any_of(probes_, is_grid_fence);
    result_.retries = !has_fence && std::ranges::any_of(probes_, &Probe::is_guess);
    for (const auto& [probe, buffers] : candidates_) {
      const auto is_global = [&](BufferId id) { return result_.module.buffers[id].space == Space::Global; };
      result_.hands_over |= has_fence && probes_[probe].uses_result && std::ranges::any_of(buffers, is_global);
    }
  }

  Statement doubt() const { return at(Perform{Op::Tap, {int64(0), int64(0)}}); }
  Statement doubt_if(Expr condition) const { return at(If{std::move(condition), {doubt()}, {}}); }
  Statement tap(TapSite site, const Expr& position, std::optional<VariableId> result = {}) {
    result_.sites.push_back(site);
    return at(Perform{
        Op::Tap, {convert(position, Scalar::Int64), epoch_}, result, static_cast<SiteId>(result_.sites.size() - 1)});
  }

  void rewrite(Statement statement, ir::Block& out) {
    span_ = statement.span;
    if (const Perform* hook = hook_of(statement)) return rewrite(*hook, probes_[hook->site], out);
    const bool is_block_barrier = ir::is_barrier(statement);
    out.push_back(std::move(statement));
    if (is_block_barrier) out.push_back(at(Assign{epoch_->id, make(Op::Add, {epoch_, int64(1)})}));
  }

  void rewrite(const Perform& hook, const Probe& probe, ir::Block& out) {
    switch (probe.kind) {
      case ProbeKind::Load:
      case ProbeKind::Store:
      case ProbeKind::Atomic:
        for (const BufferId id : candidates_[hook.site]) {
          ir::Block watching = watch(hook.site, id, hook.operands[1]);
          if (candidates_[hook.site].size() == 1) return append(out, std::move(watching));
          out.push_back(at(If{make(Op::Eq, {hook.operands[0], constant(Scalar::Int32, id)}), std::move(watching), {}}));
        }
        return;
      case ProbeKind::Declare: return clear_companion(static_cast<BufferId>(*integer_value(hook.operands[0])), out);
      case ProbeKind::Arrive:
        if (may_diverge_) out.push_back(tap({TapKind::Arrive, hook.site}, hook.operands[0]));
        return;
      case ProbeKind::Exit:
        if (probe.first_alternative != UINT32_MAX) out.push_back(tap({TapKind::Exit, hook.site}, int64(0)));
        return;
      case ProbeKind::Warp: return watch_meeting(hook, probe, out);
      case ProbeKind::Spin:
        out.push_back(at(Assign{*hook.result, make(Op::Add, {hook.operands[0], int64(1)})}));
        return out.push_back(doubt_if(make(Op::Ge, {hook.operands[0], int64(kDoubtfulIdleIterations)})));
      case ProbeKind::Fence:
        if (result_.hands_over && is_grid_fence(probe)) out.push_back(tap({TapKind::Fence, hook.site}, int64(0)));
        return;
      case ProbeKind::Depart:
      case ProbeKind::Progress: return;
      default: return out.push_back(doubt());
    }
  }

  void watch_meeting(const Perform& hook, const Probe& probe, ir::Block& out) {
    const Expr &mask = hook.operands[0], active = fresh(Scalar::UInt32);
    out.push_back(at(Assign{*hook.result, convert(mask, Scalar::Int64)}));
    out.push_back(at(Perform{Op::ActiveMask, {}, active->id}));
    // All lanes call or none does, so that the tap sees who is there.
    const bool may_skip = probe.op != Op::WarpBarrier && mask->op == Op::Constant;
    const Expr calls = may_skip ? make(Op::Ne, {mask, active}) : boolean(true);
    out.push_back(at(If{calls, {tap({TapKind::Warp, hook.site}, mask)}, {}}));
  }

  ir::Block watch(ProbeId id, BufferId target, const Expr& offset) {
    const Probe& probe = probes_[id];
    const Buffer& declared = result_.module.buffers[target];
    if (declared.space == Space::Local) return watch_local(probe, target, offset);
    if (declared.space == Space::Constant) {
      const auto last = static_cast<int64_t>(declared.contents.size()) - size_of(probe.type);
      const Expr is_past = make(Op::Gt, {offset, int64(last < 0 ? -1 : last / probe.unit)});
      return {doubt_if(make(Op::Or, {make(Op::Lt, {offset, int64(0)}), is_past}))};
    }
    if (declared.space == Space::Global && probe.kind == ProbeKind::Atomic && result_.hands_over)
      return {tap({TapKind::Handover, id, target}, offset), tap({TapKind::Access, id, target}, offset)};
    if (declared.space == Space::Global || may_race_.contains({id, target}))
      return {tap({TapKind::Access, id, target}, offset)};
    Expr& is_full = full_flags_[target];
    if (!is_full) is_full = fresh(Scalar::Bool);
    // A load whose value nobody wants loses its guard with it.
    const Expr bytes = declared.is_dynamic ? position(Op::DynamicSharedBytes) : int64(declared.bytes);
    const Expr last =
        make(Op::Shr, {make(Op::Sub, {bytes, int64(size_of(probe.type))}), int64(std::countr_zero(probe.unit))});
    return {doubt_if(make(Op::Or, {make(Op::Lt, {offset, int64(0)}), make(Op::Gt, {offset, last})})),
            at(If{make(Op::Not, {is_full}), {tap({TapKind::Lookup, id, target}, offset, is_full->id)}, {}})};
  }

  ir::Block watch_local(const Probe& probe, BufferId local, const Expr& offset) {
    const auto companion = companions_.find(local);
    if (companion == companions_.end()) return {};
    const Expr marks = buffer(companion->second), written = constant(integer_as_wide_as(probe.type), -1);
    if (probe.kind == ProbeKind::Store) return {at(Perform{Op::Store, {marks, offset, written}, {}, 0, probe.unit})};
    if (may_read_leftovers(probe, Space::Local)) return {};
    return {doubt_if(make(Op::Ne, {load(written->type, marks, offset, probe.unit, 0), written}))};
  }

  void clear_companion(BufferId local, ir::Block& out) {
    const auto companion = companions_.find(local);
    if (companion == companions_.end()) return;
    const Buffer& marks = result_.module.buffers[companion->second];
    const auto size = static_cast<uint8_t>(size_of(marks.element));
    const Expr counter = fresh(Scalar::Int64);
    const Perform clear{Op::Store, {buffer(companion->second), counter, constant(marks.element, 0)}, {}, 0, size};
    out.push_back(at(For{counter->id, int64(0), int64(marks.bytes / size), int64(1), {at(clear)}}));
  }

  const std::vector<Probe>& probes_;
  Tapped result_;
  analysis::Usage usage_;
  std::map<ProbeId, std::set<BufferId>> candidates_;
  std::set<std::pair<ProbeId, BufferId>> may_race_;
  std::map<BufferId, BufferId> companions_;
  std::map<BufferId, Expr> full_flags_;
  bool may_diverge_ = false;
  Expr epoch_;
  Span span_;
};

}  // namespace

std::optional<Tapped> add_taps(const Instrumented& kernel) {
  Module module = kernel.module;
  passes::lower_indexing(module, false);
  passes::inline_calls(module);
  if (module.functions.size() > 1 || analysis::usage_of(module).grid_barrier) return std::nullopt;
  return Tapper(kernel.probes, std::move(module)).run();
}

}  // namespace lanewise::instrument
