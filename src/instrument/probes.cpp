#include "instrument/probes.h"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/call_graph.h"
#include "analysis/usage.h"
#include "instrument/cpp_accesses.h"
#include "instrument/expressions.h"
#include "instrument/idioms.h"
#include "instrument/undefined_values.h"
#include "instrument/waiting_loops.h"
#include "ir/access.h"
#include "ir/blocks.h"
#include "ir/callers.h"
#include "passes/lower/fuse_products.h"
#include "passes/waiting/mark_polling_loops.h"

namespace lanewise::instrument {

using namespace ir;

namespace {

/// Past this many copies of functions, calls share them, and reports may name the wrong callers.
constexpr size_t kMostCopies = 2000;

Expr differ(const Expr& a, const Expr& b) {
  if (a->type == Scalar::Buffer) return make(Op::Ne, {make(Op::Distance, {a, b}), int64(0)});
  if (!is_float(a->type)) return make(Op::Ne, {a, b});
  const Scalar bits = size_of(a->type) == 8 ? Scalar::Int64 : size_of(a->type) == 4 ? Scalar::Int32 : Scalar::Int16;
  return make(Op::Ne, {bitcast(a, bits), bitcast(b, bits)});
}

bool reaches_barrier(const ir::Block& block, const std::vector<bool>& has_barrier) {
  return any_statement(block, [&](const Statement& statement) {
    return ir::is_barrier(statement) || (statement.as<Call>() && has_barrier[statement.as<Call>()->callee]);
  });
}

std::vector<bool> functions_with_barriers(const Module& module) {
  std::vector<bool> found(module.functions.size());
  for (std::vector<bool> known; std::exchange(known, found) != found;) {
    for (FunctionId id = 0; id < found.size(); ++id) found[id] = reaches_barrier(module.functions[id].body, found);
  }
  return found;
}

/// Copies the kernel, and each function once for each call of it, so that a probe knows its callers.
struct Job {
  const Module& original;
  const Options& options;
  Instrumented result = {original, {}, std::vector<BufferFacts>(original.buffers.size())};
  analysis::Usage usage = analysis::usage_of(original);
  std::vector<bool> recursive = analysis::call_graph(original).recursive;
  std::vector<bool> may_wait = passes::functions_that_may_wait(original);
  std::vector<bool> has_barrier = functions_with_barriers(original);
  WaitingLoops waits = find_waiting_loops(original);
  std::map<std::pair<FunctionId, bool>, FunctionId> copies = {};
  std::vector<std::vector<Span>> callers = std::vector<std::vector<Span>>(1);  ///< Of each copy.
};

class FunctionRewriter {
 public:
  /// Holding threads up in a recursive function means flattening it, which is kept for those that may wait.
  FunctionRewriter(Job& job, FunctionId id, std::vector<Span> callers, bool can_wait, ProbeId first_alternative)
      : job_(job),
        id_(id),
        function_(job.original.functions[id]),
        callers_(std::move(callers)),
        can_wait_(can_wait),
        first_alternative_(first_alternative),
        out_(job.result, job.options, function_, callers_) {}

  Function run() && {
    if (takes_iteration(id_)) {
      iteration_ = out_.temporary(Scalar::Int64);
      function_.parameters.push_back(iteration_->id);
    }
    function_.body = out_.collect([&] {
      out_.begin_statement(function_.span);
      declare_local_arrays();
      rewrite(job_.original.functions[id_].body);
      if (id_ == 0) hook_exit(function_.span, false);
    });
    return std::move(function_);
  }

 private:
  ProbeId next_probe() const { return static_cast<ProbeId>(job_.result.probes.size()); }

  bool takes_iteration(FunctionId id) const { return id != 0 && job_.options.values && job_.has_barrier[id]; }

  void declare_local_arrays() {
    if (id_ == 0 || job_.recursive[id_]) return;
    for (BufferId id = 0; id < job_.original.buffers.size(); ++id) {
      const Buffer& declared = job_.original.buffers[id];
      if (declared.space == Space::Local && declared.owner == id_)
        out_.hook({ProbeKind::Declare, declared.span}, {buffer(id)});
    }
  }

  void hook_exit(Span span, bool is_early) {
    if (!job_.usage.warp) return;
    out_.hook({.kind = ProbeKind::Exit,
               .span = span,
               .first_alternative = is_early ? std::min(first_alternative_, next_probe()) : UINT32_MAX});
  }

  void rewrite(const ir::Block& block) {
    ++depth_;
    for (const Statement& statement : block) {
      out_.begin_statement(statement.span);
      std::visit([&](const auto& node) { rewrite(node, statement); }, statement.node);
    }
    --depth_;
  }

  ir::Block rewritten(const ir::Block& block) {
    return out_.collect([&] { rewrite(block); });
  }

  /// Starts to count the iterations of a loop with a barrier. Null for other loops.
  Expr begin_iterations(const ir::Block& body) {
    if (!job_.options.values || !reaches_barrier(body, job_.has_barrier)) return nullptr;
    constexpr int64_t kSpread = 0x2545F4914F6CDD1D;
    const Expr count = out_.temporary(Scalar::Int64);
    out_.emit(Assign{count->id, make(Op::Mul, {iteration_, int64(kSpread)})});
    return count;
  }

  /// A lane that returns in one iteration is not expected at any line of the next.
  void rewrite_loop_body(const ir::Block& body, const Expr& count) {
    const ProbeId outer = std::exchange(first_alternative_, std::min(first_alternative_, next_probe()));
    const Expr outer_iteration = iteration_;
    if (count) {
      out_.emit(Assign{count->id, make(Op::Add, {count, int64(1)})});
      iteration_ = count;
    }
    rewrite(body);
    iteration_ = outer_iteration;
    first_alternative_ = outer;
  }

  void rewrite_all(std::vector<Expr>& values) {
    for (Expr& value : values) value = out_.rewrite(value);
  }

  void rewrite(const auto& jump, const Statement& /*statement*/) { out_.emit(jump); }

  void rewrite(const Assign& assign, const Statement& statement) {
    const std::vector<Expr>& operands = assign.value->operands;
    if (job_.options.values && assign.value->op == Op::Select && function_.variables[assign.target].joins_integers) {
      // Each alternative is judged as it is converted.
      const auto arm = [&](int k) { return ir::Block{{Assign{assign.target, operands[k]}, statement.span}}; };
      return rewrite(If{operands[0], arm(1), arm(2)}, statement);
    }
    const Expr value = out_.rewrite(assign.value);
    out_.check_joined_integers(assign.target, value);
    out_.emit(Assign{assign.target, value});
    out_.remember_offset(assign.target, assign.value);
  }

  void rewrite(const Return& original, const Statement& statement) {
    Return exit = original;
    rewrite_all(exit.values);
    if (id_ == 0) hook_exit(statement.span, depth_ > 1);
    out_.emit(std::move(exit));
  }

  void rewrite(const Call& original, const Statement& statement) {
    Call call = original;
    rewrite_all(call.arguments);
    if (takes_iteration(call.callee)) call.arguments.push_back(iteration_);
    const bool is_recursive = job_.recursive[call.callee];
    const bool can_wait = can_wait_ && (!is_recursive || job_.may_wait[call.callee]);
    std::vector<Function>& functions = job_.result.module.functions;
    const auto [known, is_first] = job_.copies.try_emplace({call.callee, can_wait});
    if (is_first || (!is_recursive && functions.size() < kMostCopies)) {
      const FunctionId copy = known->second = static_cast<FunctionId>(functions.size());
      functions.emplace_back();
      std::vector<Span> callers = callers_;
      callers.insert(callers.begin(), statement.span);
      job_.callers.push_back(callers);
      Function callee = FunctionRewriter(job_, call.callee, std::move(callers), can_wait, first_alternative_).run();
      functions[copy] = std::move(callee);
    }
    call.callee = known->second;
    out_.emit(std::move(call));
  }

  void rewrite(const If& branch, const Statement& /*statement*/) {
    Expr condition = out_.rewrite(branch.condition);
    if (const Expr address = tested_address(branch)) stray_address_ = out_.rewrite(address);
    out_.hook_branch(condition);
    const ProbeId first = next_probe();
    ir::Block then_body = rewritten(branch.then_body);
    const ProbeId outer = std::exchange(first_alternative_, std::min(first_alternative_, first));
    ir::Block else_body = rewritten(branch.else_body);
    first_alternative_ = outer;
    out_.emit(If{std::move(condition), std::move(then_body), std::move(else_body)});
  }

  void rewrite(const For& loop, const Statement& /*statement*/) {
    For result{loop.counter, out_.rewrite(loop.start), out_.rewrite(loop.stop), out_.rewrite(loop.step), {}};
    const Expr count = begin_iterations(loop.body);
    result.body = out_.collect([&] {
      Expr goes_on = boolean(true);
      out_.hook_branch(goes_on);
      rewrite_loop_body(loop.body, count);
    });
    out_.emit(std::move(result));
  }

  void rewrite(const While& loop, const Statement& statement) {
    const Expr last_answer = out_.temporary(Scalar::Int64);
    out_.emit(Assign{last_answer->id, int64(0)});
    const Expr count = begin_iterations(loop.body);
    Expr condition;
    ir::Block body = out_.collect([&] {
      condition = out_.rewrite(loop.condition);
      out_.hook_branch(condition);
    });
    if (!body.empty()) {
      const Expr ends = make(Op::Not, {std::exchange(condition, boolean(true))});
      body.push_back({If{ends, {{Break{}, statement.span}}, {}}, statement.span});
    }
    ir::append(body, out_.collect([&] { watch_for_spinning(statement, last_answer); }));
    ir::append(body, out_.collect([&] { rewrite_loop_body(loop.body, count); }));
    out_.emit(While{std::move(condition), std::move(body)});
  }

  void watch_for_spinning(const Statement& loop, const Expr& last_answer) {
    const WaitingLoop& wait = job_.waits.loops.at(&loop);
    Expr changed = boolean(false);
    for (const VariableId id : wait.state) {
      const Expr now = function_.read(id), before = out_.temporary(now->type);
      changed = out_.save(make(Op::Or, {changed, differ(now, before)}));
      out_.emit(Assign{before->id, now});
    }
    ir::Block busy = out_.collect([&] {
      out_.emit(Assign{last_answer->id, int64(0)});
      if (wait.has_company) out_.hook({ProbeKind::Progress, loop.span});
    });
    ir::Block idle = out_.collect([&] {
      out_.hook({.kind = ProbeKind::Spin, .span = loop.span, .can_wait = can_wait_ && wait.others_can_end_it},
                {last_answer}, last_answer->id);
    });
    out_.emit(If{std::move(changed), std::move(busy), std::move(idle)});
  }

  void rewrite_access(Perform access) {
    const bool is_store = access.op == Op::Store;
    const Scalar type = access.operands[2]->type;
    for (size_t k = 2; k < access.operands.size(); ++k)
      access.operands[k] = out_.save(out_.rewrite(access.operands[k]));
    auto [probe, operands] =
        out_.locate(is_store ? ProbeKind::Store : ProbeKind::Atomic, access.operands, type, access.unit, access.site);
    probe.op = access.op;
    if (is_store && access.operands[2]->op == Op::Constant) probe.constant = access.operands[2];
    probe.uses_result = access.result.has_value();
    std::copy_n(operands.begin(), 2, access.operands.begin());
    if (job_.options.screens) {
      out_.hook(std::move(probe), std::move(operands));
      return out_.emit(access);
    }
    const Expr contents = load(type, operands[0], operands[1], access.unit, access.site);
    operands.push_back(is_store ? contents : out_.save(contents));
    operands.push_back(is_store ? access.operands[2] : contents);
    if (!is_store) out_.emit(access);
    out_.hook(std::move(probe), std::move(operands));
    if (is_store) out_.emit(access);
  }

  void rewrite(const Perform& original, const Statement& statement) {
    if (accesses_memory(original.op)) return rewrite_access(original);
    if (!job_.options.debuggable && (original.op == Op::Line || original.op == Op::Breakpoint)) return;
    Perform perform = original;
    rewrite_all(perform.operands);
    const auto probe = [&](ProbeKind kind) {
      const Site& site = job_.original.sites[perform.site];
      return Probe{.kind = kind, .span = site.span, .op = perform.op, .callers = inlined_callers(job_.original, site)};
    };
    if (ir::is_barrier(statement)) {
      out_.hook(probe(ProbeKind::Arrive), {iteration_});
    } else if (ir::is_meeting(statement)) {
      Probe meeting = probe(ProbeKind::Warp);
      meeting.can_wait = true;
      meeting.first_alternative = std::min(first_alternative_, next_probe());
      const Expr partners = out_.temporary(Scalar::Int64);
      out_.hook(std::move(meeting), {perform.operands[0]}, partners->id);
      if (perform.op == Op::WarpBarrier) return;
      perform.operands[0] = convert(partners, Scalar::UInt32);
    } else if (effect_of(perform.op) == Effect::Fence && perform.op != Op::Sleep) {
      out_.hook(probe(ProbeKind::Fence));
    } else if (perform.op == Op::Raise) {
      const Site& site = job_.original.sites[perform.site];
      const Expr address = std::exchange(stray_address_, nullptr);
      out_.hook({.kind = ProbeKind::Raise,
                 .span = site.span,
                 .name = site.name,
                 .message = site.pieces.empty() ? "" : site.pieces.front(),
                 .callers = inlined_callers(job_.original, site),
                 .has_address = address != nullptr,
                 .error_code = site.exception},
                address ? std::vector{address} : std::vector<Expr>());
      hook_exit(site.span, true);
    }
    out_.emit(perform);
    if (ir::is_barrier(statement)) out_.hook(probe(ProbeKind::Depart));
  }

  Job& job_;
  FunctionId id_;
  Function function_;
  std::vector<Span> callers_;
  bool can_wait_;
  /// The first probe in an arm that threads take instead of the present one.
  ProbeId first_alternative_;
  ExpressionRewriter out_;
  Expr iteration_ = int64(0);  ///< What `ProbeKind::Arrive` takes.
  Expr stray_address_;         ///< For the `Raise` that comes next.
  int depth_ = 0;
};

void find_grains(const Module& module, std::vector<BufferFacts>& buffers) {
  const analysis::PointsTo points_to(module);
  for (FunctionId function = 0; function < module.functions.size(); ++function) {
    for_each_access(module.functions[function].body, [&](const ir::Access& access) {
      for (const BufferId id : points_to.of(function, access.buffer))
        buffers[id].grain = std::min({buffers[id].grain, access.width(), access.unit});
    });
  }
}

}  // namespace

Instrumented add_probes(const Module& written, const Options& options) {
  Module module = written;
  passes::fuse_products(module);  // Before hooks take expressions apart.
  Job job{module, options};
  job.result.module.functions.resize(1);
  job.result.module.options.debuggable &= options.debuggable;
  Function kernel = FunctionRewriter(job, 0, {}, true, UINT32_MAX).run();
  job.result.module.kernel() = std::move(kernel);
  for (BufferId id = 0; id < module.buffers.size(); ++id) {
    FunctionId& owner = job.result.module.buffers[id].owner;
    const auto copy = job.copies.lower_bound({owner, false});
    if (owner != 0) owner = copy != job.copies.end() ? copy->second : 0;
    job.result.buffers[id].is_awaited = job.waits.awaited[id];
  }
  find_grains(module, job.result.buffers);
  if (options.values) {
    mark_idioms(job.result);
    if (module.options.is_cpp) mark_volatile_accesses(job.result);
    track_undefined_values(job.result, job.callers);
  }
  if (options.finish != nullptr) options.finish(job.result);
  return std::move(job.result);
}

}  // namespace lanewise::instrument
