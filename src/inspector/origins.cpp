#include "inspector/origins.h"

#include <map>

#include "ir/blocks.h"
#include "support/text.h"

namespace lanewise::inspector {

using namespace ir;
using instrument::ProbeKind;

namespace {

/// The types of the items of a tuple, or of a lone value. Empty unless they are all numbers.
std::vector<Scalar> numbers_in(const Type& type) {
  const auto* tuple = std::get_if<TupleType>(&type);
  std::vector<Scalar> numbers;
  for (const Type& item : tuple ? tuple->items : std::vector{type}) {
    if (!std::holds_alternative<Scalar>(item)) return {};
    numbers.push_back(std::get<Scalar>(item));
  }
  return numbers;
}

/// Variable `v` has its origin in variable `v + count_`.
class Carrier {
 public:
  Carrier(instrument::Instrumented& kernel, Function& function)
      : kernel_(kernel), function_(function), count_(static_cast<VariableId>(function.variables.size())) {
    function.variables.resize(size_t{2} * count_, {"", Scalar::Int64});
    answer_ = function.add_variable({"", Scalar::Int64});
    add_shadows(function.parameters);
    function.results.resize(2 * function.results.size(), {"", Scalar::Int64});
    for (const Local& local : function.locals) watch(local);
  }

  void run() {
    ir::rewrite_statements(function_.body, [&](Statement statement, Block& out) {
      std::vector<VariableId> targets;
      for_each_target(statement, [&](VariableId target) { targets.push_back(target); });
      carry(statement, out);
      const Span span = statement.span;
      out.push_back(std::move(statement));
      for (const VariableId target : targets) {
        for (auto [watcher, end] = watchers_.equal_range(target); watcher != end; ++watcher)
          out.push_back({watcher->second, span});
      }
    });
  }

 private:
  void watch(const Local& local) {
    const std::vector<Scalar> numbers = numbers_in(local.type);
    if (numbers.empty()) return;
    const bool is_kernel = &function_ == &kernel_.module.kernel();
    const auto probe = static_cast<instrument::ProbeId>(kernel_.probes.size());
    kernel_.probes.push_back({.kind = ProbeKind::Value,
                              .span = function_.span,
                              .name = is_kernel ? local.name : cat(function_.name, '.', local.name),
                              .axes = static_cast<uint8_t>(std::holds_alternative<TupleType>(local.type))});
    const Expr length = int64(std::ssize(numbers));
    for (size_t item = 0, part = 0; item < numbers.size(); part += is_complex(numbers[item++]) ? 2 : 1) {
      const Expr& value = local.parts[part];
      if (value->op != Op::Variable) continue;
      watchers_.emplace(value->id,
                        Perform{Op::Hook, {int64(static_cast<int64_t>(item)), length, origin_of(value)}, {}, probe});
    }
  }

  Expr origin_of(const Expr& value) const {
    switch (value->op) {
      case Op::Variable: return function_.read(value->id + count_);
      case Op::Load: return function_.read(answer_);  // Its hook is the statement before.
      case Op::Convert:
      case Op::Bitcast: return origin_of(value->operands[0]);
      case Op::Select:
        return make(Op::Select, {value->operands[0], origin_of(value->operands[1]), origin_of(value->operands[2])});
      default: return int64(0);
    }
  }

  void add_shadows(std::vector<VariableId>& variables) const {
    for (const VariableId variable : std::vector(variables)) variables.push_back(variable + count_);
  }
  void add_origins(std::vector<Expr>& values) const {
    for (const Expr& value : std::vector(values)) values.push_back(origin_of(value));
  }

  /// What moves the origins goes before `statement`, which may change its own operands.
  void carry(Statement& statement, Block& out) const {
    if (const auto* assign = statement.as<Assign>()) {
      out.push_back({Assign{assign->target + count_, origin_of(assign->value)}, statement.span});
    } else if (auto* call = statement.as<Call>()) {
      add_origins(call->arguments);
      add_shadows(call->results);
    } else if (auto* exit = statement.as<Return>()) {
      add_origins(exit->values);
    } else if (auto* perform = statement.as<Perform>(); perform && perform->op == Op::Hook) {
      const ProbeKind kind = kernel_.probes[perform->site].kind;
      if (kind == ProbeKind::Load) perform->result = answer_;
      if (kind == ProbeKind::Store) perform->operands.push_back(origin_of(perform->operands.back()));
    } else if (perform && is_shuffle(perform->op)) {
      Perform twin = *perform;
      twin.operands[1] = origin_of(twin.operands[1]);
      if (perform->result) twin.result = *perform->result + count_;
      out.push_back({std::move(twin), statement.span});
    } else if (perform && perform->result) {
      out.push_back({Assign{*perform->result + count_, int64(0)}, statement.span});
    }
  }

  instrument::Instrumented& kernel_;
  Function& function_;
  VariableId count_;
  VariableId answer_;
  std::multimap<VariableId, Perform> watchers_;
};

}  // namespace

void carry_origins(instrument::Instrumented& kernel) {
  for (Function& function : kernel.module.functions) Carrier(kernel, function).run();
}

}  // namespace lanewise::inspector
