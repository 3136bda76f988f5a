#include "instrument/undefined_values.h"

#include <map>
#include <utility>

#include "analysis/liveness.h"
#include "instrument/dependents.h"
#include "ir/blocks.h"

namespace lanewise::instrument {

using namespace ir;

namespace {

using Names = std::map<VariableId, std::string>;

/// Python's variables that a thread may read before it assigns them.
Names doubtful_variables(const Module& module, FunctionId id) {
  const Function& function = module.functions[id];
  analysis::VariableSet live = analysis::Liveness(function).at_entry();
  for (const VariableId parameter : function.parameters) live.erase(parameter);
  for (const Input& input : module.inputs) {
    if (id == 0 && input.type != Scalar::Buffer) live.erase(input.id);
  }
  Names names;
  for (const Local& local : function.locals) {
    for (const Expr& part : local.parts) {
      if (part->op == Op::Variable && live.contains(part->id)) names.try_emplace(part->id, local.name);
    }
  }
  // Values of the types that no argument can have, such as an optional number, are in no `Local`.
  live.for_each([&](VariableId variable) {
    if (!function.variables[variable].name.empty()) names.try_emplace(variable, function.variables[variable].name);
  });
  return names;
}

Expr int32(Wide value) { return constant(Scalar::Int32, value); }
Expr either_origin(const Expr& a, const Expr& b) {
  return is_constant(a, 0) ? b : is_constant(b, 0) ? a : make(Op::Max, {a, b});
}

bool is_for_tools(Op op) { return op == Op::Hook || op == Op::Await || op == Op::Enter || has(op, Trait::DebugMark); }
bool has_effect(const Statement& statement) {
  return statement.as<Perform>() && !is_for_tools(statement.as<Perform>()->op);
}
bool only_computes(const Statement& branch) {
  return !any_statement({&branch, 1}, [](const Statement& statement) {
    return has_effect(statement) || is_jump(statement) || statement.as<While>();
  });
}

Expr source_lane(const Perform& shuffle) {
  const Expr own = position(Op::LaneId);
  Expr given = make(Op::And, {shuffle.operands[2], int32(kWarpSize - 1)});
  if (shuffle.op == Op::Shuffle) return given;
  return make(shuffle.op == Op::ShuffleUp ? Op::Sub : shuffle.op == Op::ShuffleDown ? Op::Add : Op::Xor, {own, given});
}

class OriginTracker {
 public:
  /// `before` is the module that `tracked` describes.
  OriginTracker(Instrumented& kernel, const Module& before, const Dependents& tracked, FunctionId id,
                const std::vector<Span>& callers)
      : kernel_(kernel),
        before_(before),
        tracked_(tracked),
        id_(id),
        function_(kernel.module.functions[id]),
        callers_(callers) {}

  void run(const Names& doubtful) {
    for (const VariableId parameter : before_.functions[id_].parameters) {
      if (tracked_.has(id_, parameter)) function_.parameters.push_back(companion(parameter));
    }
    if (tracked_.has_results(id_)) {
      function_.results.insert(function_.results.end(), function_.results.size(), {"", Scalar::Int32});
      if (id_ != 0 && !any_statement(function_.body, has_effect)) path_origin_ = fresh_variable();
    }
    span_ = function_.span;
    if (path_origin_) emit(Assign{*path_origin_, int32(0)});
    for (const auto& [variable, name] : doubtful) {
      emit(Assign{companion(variable), int32(add_probe({ProbeKind::Unassigned, span_, name}) + 1)});
    }
    ir::Block body = std::move(out_);
    append(body, rewritten(before_.functions[id_].body));
    function_.body = std::move(body);
  }

 private:
  void emit(decltype(Statement::node) node) { out_.push_back({std::move(node), span_}); }
  VariableId fresh_variable() { return function_.add_variable({"", Scalar::Int32}); }
  VariableId companion(VariableId variable) {
    const auto [entry, is_new] = companions_.try_emplace(variable);
    if (is_new) entry->second = fresh_variable();
    return entry->second;
  }
  Expr saved(const Expr& origin) {
    if (origin->op == Op::Constant) return origin;
    const VariableId variable = fresh_variable();
    emit(Assign{variable, origin});
    return function_.read(variable);
  }
  void set_origin(VariableId variable, const Expr& origin) {
    if (tracked_.has(id_, variable)) emit(Assign{companion(variable), origin});
  }
  void add_origin(VariableId variable, const Expr& origin) {
    if (!is_constant(origin, 0)) emit(Assign{variable, either_origin(function_.read(variable), origin)});
  }
  ProbeId add_probe(Probe probe) {
    probe.callers = callers_;
    kernel_.probes.push_back(std::move(probe));
    return static_cast<ProbeId>(kernel_.probes.size() - 1);
  }

  void require(const Expr& origin) {
    if (is_constant(origin, 0)) return;
    const Perform hook{Op::Hook, {make(Op::Sub, {origin, int32(1)})}, {}, add_probe({ProbeKind::Undefined, span_})};
    emit(If{make(Op::Ne, {origin, int32(0)}), {{hook, span_}}, {}});
  }
  void require_for_path(const Expr& origin) { path_origin_ ? add_origin(*path_origin_, origin) : require(origin); }

  Expr origin_of(const Expr& value) {
    const Op op = value->op;
    if (op == Op::Variable) return tracked_.has(id_, value->id) ? function_.read(companion(value->id)) : int32(0);
    std::vector<Expr> origins;
    Expr any = int32(0);
    for (const Expr& operand : value->operands) any = either_origin(any, origins.emplace_back(origin_of(operand)));
    if (is_constant(any, 0)) return any;
    if (op == Op::Load) {
      require(any);
      return int32(0);
    }
    if (op == Op::Select) {
      return saved(either_origin(origins[0], make(Op::Select, {value->operands[0], origins[1], origins[2]})));
    }
    // A defined 0 decides a product or an `and`, whatever the other operand is.
    const bool is_or = op == Op::OrElse || (op == Op::Or && value->type == Scalar::Bool);
    if (!is_or && op != Op::And && op != Op::AndThen && op != Op::Mul && op != Op::RoundedMul) return any;
    for (size_t k = 0; k < 2; ++k) {
      const Expr decides = make(Op::Eq, {value->operands[k], constant(value->type, is_or ? 1 : 0)});
      any = make(Op::Select, {make(Op::And, {decides, make(Op::Eq, {origins[k], int32(0)})}), int32(0), any});
    }
    return saved(any);
  }

  ir::Block rewritten(const ir::Block& block) {
    ir::Block outer = std::exchange(out_, {});
    const Span span = span_;
    for (const Statement& statement : block) {
      span_ = statement.span;
      std::visit([&](const auto& node) { track(node, statement); }, statement.node);
    }
    span_ = span;
    return std::exchange(out_, std::move(outer));
  }

  void track(const auto& jump, const Statement& /*statement*/) { emit(jump); }

  void track(const Assign& assign, const Statement& /*statement*/) {
    const Expr origin = origin_of(assign.value);
    set_origin(assign.target, origin);
    emit(assign);
  }

  void track(const Perform& perform, const Statement& /*statement*/) {
    if (perform.op == Op::Await && kernel_.probes[perform.site].kind == ProbeKind::Warp) mask_ = perform.operands[0];
    if (is_for_tools(perform.op)) return emit(perform);
    if (is_shuffle(perform.op)) return track_shuffle(perform);
    for (const Expr& operand : perform.operands) require(origin_of(operand));
    emit(perform);
    if (perform.result) set_origin(*perform.result, int32(0));
  }

  /// Lanes may meet from different lines, so every shuffle is preceded by one of origins, wanted there or not.
  void track_shuffle(const Perform& shuffle) {
    Perform carry = shuffle;
    carry.operands[1] = origin_of(shuffle.operands[1]);
    carry.result = fresh_variable();
    emit(carry);
    if (!shuffle.result || !tracked_.has(id_, *shuffle.result)) return emit(shuffle);
    const Expr of_lane = saved(origin_of(shuffle.operands[2])), lane = saved(source_lane(shuffle));
    const Expr unsigned_lane = convert(lane, Scalar::UInt32);
    // A lane whose source lies outside the warp keeps its own value, and a shift that far gives 0.
    const Expr bit = make(Op::Shl, {constant(Scalar::UInt32, 1), unsigned_lane});
    const Expr is_outside = make(Op::Ne, {make(Op::And, {bit, make(Op::Not, {mask_})}), constant(Scalar::UInt32, 0)});
    const ProbeId probe =
        add_probe({.kind = ProbeKind::StrayShuffle, .span = before_.sites[shuffle.site].span, .op = shuffle.op});
    const Expr origin = saved(either_origin(of_lane, make(Op::Select, {is_outside, int32(probe + 1), int32(0)})));
    emit(shuffle);
    set_origin(*shuffle.result,
               make(Op::Select, {make(Op::Ne, {origin, int32(0)}), origin, function_.read(*carry.result)}));
  }

  void track(const Call& original, const Statement& /*statement*/) {
    Call call = original;
    const std::vector<VariableId>& parameters = before_.functions[call.callee].parameters;
    for (size_t k = 0; k < parameters.size(); ++k) {
      if (tracked_.has(call.callee, parameters[k])) call.arguments.push_back(origin_of(original.arguments[k]));
    }
    const bool gives_origins = tracked_.has_results(call.callee);
    for (const VariableId result : original.results) {
      if (gives_origins) call.results.push_back(companion(result));
    }
    emit(std::move(call));
    for (const VariableId result : original.results) {
      if (!gives_origins) set_origin(result, int32(0));
    }
  }

  void track(const Return& original, const Statement& /*statement*/) {
    Return exit = original;
    const Expr of_path = path_origin_ ? function_.read(*path_origin_) : int32(0);
    for (const Expr& value : original.values) {
      if (tracked_.has_results(id_)) exit.values.push_back(either_origin(of_path, origin_of(value)));
    }
    emit(std::move(exit));
  }

  void track(const If& branch, const Statement& statement) {
    const Expr origin = saved(origin_of(branch.condition));
    const bool is_a_choice = is_constant(origin, 0) || only_computes(statement);
    if (!is_a_choice) require_for_path(origin);
    emit(If{branch.condition, rewritten(branch.then_body), rewritten(branch.else_body)});
    if (!is_a_choice || is_constant(origin, 0)) return;
    for_each_block(statement, [&](const ir::Block& arm) {
      for (const Statement& inner : arm)
        for_each_target(inner, [&](VariableId id) { add_origin(companion(id), origin); });
    });
  }

  void track(const For& loop, const Statement& /*statement*/) {
    for (const Expr& bound : {loop.start, loop.stop, loop.step}) require_for_path(origin_of(bound));
    set_origin(loop.counter, int32(0));
    emit(For{loop.counter, loop.start, loop.stop, loop.step, rewritten(loop.body)});
  }

  void track(const While& loop, const Statement& /*statement*/) {
    if (!tracked_.has(id_, loop.condition)) return emit(While{loop.condition, rewritten(loop.body)});
    ir::Block body = {{If{make(Op::Not, {loop.condition}), {{Break{}, span_}}, {}}, span_}};
    append(body, loop.body);
    emit(While{boolean(true), rewritten(body)});
  }

  Instrumented& kernel_;
  const Module& before_;
  const Dependents& tracked_;
  FunctionId id_;
  Function& function_;
  const std::vector<Span>& callers_;
  std::map<VariableId, VariableId> companions_;
  /// In a function without effects, the origin of what decided which `return` it reaches.
  std::optional<VariableId> path_origin_;
  Expr mask_;  ///< Of the latest warp operation, as written. The operation itself has the lanes that met.
  ir::Block out_;
  Span span_;
};

}  // namespace

void track_undefined_values(Instrumented& kernel, std::span<const std::vector<Span>> callers) {
  const Module before = kernel.module;
  Dependents::Sources sources{.follows_control = true};
  std::vector<Names> doubtful;
  for (FunctionId id = 0; id < before.functions.size(); ++id) {
    for (const auto& entry : doubtful.emplace_back(doubtful_variables(before, id)))
      sources.variables.emplace_back(id, entry.first);
    bool is_full = true;
    for_each_statement(before.functions[id].body, [&](const Statement& statement) {
      const auto* perform = statement.as<Perform>();
      if (perform == nullptr) return;
      if (perform->op == Op::Await) is_full = is_constant(perform->operands[0], UINT32_MAX);
      if (is_shuffle(perform->op) && perform->result && !is_full) sources.variables.emplace_back(id, *perform->result);
    });
  }
  if (sources.variables.empty()) return;
  const Dependents tracked(before, std::move(sources));
  for (FunctionId id = 0; id < before.functions.size(); ++id)
    OriginTracker(kernel, before, tracked, id, callers[id]).run(doubtful[id]);
}

}  // namespace lanewise::instrument
