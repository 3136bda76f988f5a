#include "passes/waiting/flatten_recursion.h"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "analysis/liveness.h"
#include "ir/blocks.h"
#include "passes/lower/inline_calls.h"
#include "passes/waiting/reentry.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

constexpr int kStackWordBytes = 8;

std::vector<bool> functions_with_stops(const Module& module) {
  std::vector<bool> stops(module.functions.size());
  const auto is_stop = [&](const Statement& statement) {
    return is_meeting(statement) || performs(statement, Op::Yield) || performs(statement, Op::Await) ||
           (statement.as<Call>() && stops[statement.as<Call>()->callee]);
  };
  for (std::vector<bool> known; known != stops;) {
    known = stops;
    for (FunctionId id = 1; id < stops.size(); ++id) stops[id] = any_statement(module.functions[id].body, is_stop);
  }
  return stops;
}

class Flattener {
 public:
  Flattener(Module& module, std::vector<bool> flattened)
      : module_(module),
        kernel_(module.kernel()),
        flattened_(std::move(flattened)),
        reentry_(
            kernel_, [this](const Statement& statement) { return is_flattened_call(statement); },
            [this](const Statement& call, uint32_t scopes) { return call_within(call, scopes); }) {
    module.buffers.push_back(
        {.name = "stack", .space = Space::Local, .element = Scalar::UInt64, .bytes = kFlattenedStackBytes});
    module.sites.push_back({kernel_.span, "stack"});
  }

  void run() {
    Block bodies;
    for (FunctionId id = 1; id < flattened_.size(); ++id) {
      if (!flattened_[id]) continue;
      const Expr is_called = make(Op::Eq, {kernel_.read(called_), int64(id)});
      bodies.push_back(at(If{is_called, move_into_kernel(id), {}}));
    }
    Block returned = {at(If{make(Op::Eq, {top(), int64(0)}), {at(Break{})}, {}}), move_top(-1),
                      at(reentry_.go_to(from_word(stacked(0), Scalar::Int32)))};
    machine_ = {set(is_calling_, boolean(false)), at(Scope{"recursion", reentry_.rewrite(std::move(bodies))}),
                at(If{make(Op::Not, {kernel_.read(is_calling_)}), std::move(returned), {}})};
    replace_calls(kernel_.body, 0);
    inline_calls(module_, std::vector(flattened_.size(), true));  // Drops the functions that are no longer called.
  }

 private:
  /// A function's variables in the kernel.
  struct Frame {
    std::vector<VariableId> parameters, results;
    std::vector<VariableId> zeroed;  ///< Those that it may read before it assigns them.
  };

  bool is_flattened_call(const Statement& statement) const {
    return statement.as<Call>() && flattened_[statement.as<Call>()->callee];
  }

  Statement at(auto node) const { return {std::move(node), kernel_.span}; }
  Statement set(VariableId id, Expr value) const { return at(Assign{id, std::move(value)}); }
  Expr top() const { return kernel_.read(top_); }
  Statement move_top(int64_t words) const { return set(top_, make(Op::Add, {top(), int64(words)})); }
  Expr stack() const { return buffer(static_cast<BufferId>(module_.buffers.size() - 1)); }
  SiteId site() const { return static_cast<SiteId>(module_.sites.size() - 1); }
  Expr stacked(int64_t above) const {
    return load(Scalar::UInt64, stack(), make(Op::Add, {top(), int64(above)}), kStackWordBytes, site());
  }
  Statement put(int64_t above, const Expr& value) const {
    return at(Perform{
        Op::Store, {stack(), make(Op::Add, {top(), int64(above)}), to_word(value)}, {}, site(), kStackWordBytes});
  }

  Block move_into_kernel(FunctionId id) {
    Function& function = module_.functions[id];
    reentry_.open_loops(function.body, function);
    const auto first = static_cast<VariableId>(kernel_.variables.size());
    kernel_.variables.insert(kernel_.variables.end(), function.variables.begin(), function.variables.end());
    Frame& frame = frames_[id];
    for (const VariableId parameter : function.parameters) frame.parameters.push_back(first + parameter);
    for (const Variable& result : function.results) frame.results.push_back(kernel_.add_variable(result));
    const Liveness liveness(function);
    liveness.at_entry().for_each([&](VariableId variable) {
      if (std::ranges::count(function.parameters, variable) == 0) frame.zeroed.push_back(first + variable);
    });
    for_each_statement(function.body, [&](const Statement& statement) {
      if (!is_flattened_call(statement)) return;
      std::vector<VariableId>& kept = kept_.emplace_back();
      liveness.after(statement).for_each([&](VariableId variable) {
        if (std::ranges::count(statement.as<Call>()->results, variable) == 0) kept.push_back(first + variable);
      });
    });
    Block body = function.body;
    rename_variables(body, [&](VariableId variable) { return first + variable; });
    assign_results(body, frame.results);
    body.push_back(at(Return{}));
    return body;
  }

  /// The arguments may read the parameters that they are for.
  Block enter(const Call& call) {
    const Frame& frame = frames_.at(call.callee);
    Block out, passed;
    for (size_t k = 0; k < call.arguments.size(); ++k) {
      const VariableId held = kernel_.add_variable({"", call.arguments[k]->type});
      out.push_back(set(held, call.arguments[k]));
      passed.push_back(set(frame.parameters[k], kernel_.read(held)));
    }
    append(out, std::move(passed));
    for (const VariableId id : frame.zeroed) out.push_back(set(id, constant(kernel_.variables[id].type, 0)));
    out.push_back(set(called_, int64(call.callee)));
    return out;
  }

  void take_results(const Call& call, Block& out) const {
    for (size_t k = 0; k < call.results.size(); ++k)
      out.push_back(set(call.results[k], kernel_.read(frames_.at(call.callee).results[k])));
  }

  Block call_within(const Statement& statement, uint32_t scopes) {
    const std::vector<VariableId> kept = std::move(kept_.front());
    kept_.pop_front();
    const int64_t words = std::ssize(kept);
    const Statement leave = at(Return{{}, scopes});
    const Expr is_full = make(Op::Ge, {top(), int64(kFlattenedStackBytes / kStackWordBytes - words)});
    Block call = {at(If{is_full, {set(overflowed_, boolean(true)), set(top_, int64(0)), leave}, {}})};
    Block back = {at(reentry_.run_on()), move_top(-words)};
    for (int64_t k = 0; k < words; ++k) {
      call.push_back(put(k, kernel_.read(kept[k])));
      back.push_back(set(kept[k], from_word(stacked(k), kernel_.variables[kept[k]].type)));
    }
    append(call, {put(words, reentry_.add_place()), move_top(words + 1)});
    append(call, enter(*statement.as<Call>()));
    append(call, {set(is_calling_, boolean(true)), leave});
    take_results(*statement.as<Call>(), back);
    back.insert(back.begin(), at(If{reentry_.is_running(), std::move(call), {}}));
    return back;
  }

  void replace_calls(Block& block, uint32_t scopes) {
    Block out;
    for (Statement& statement : block) {
      for_each_block(statement,
                     [&](Block& nested) { replace_calls(nested, scopes + (statement.as<Scope>() ? 1 : 0)); });
      if (!is_flattened_call(statement)) {
        out.push_back(std::move(statement));
        continue;
      }
      append(out, enter(*statement.as<Call>()));
      out.push_back(at(While{boolean(true), machine_}));
      out.push_back(at(If{kernel_.read(overflowed_), {at(Perform{Op::Overflow}), at(Return{{}, scopes})}, {}}));
      take_results(*statement.as<Call>(), out);
    }
    block = std::move(out);
  }

  Module& module_;
  Function& kernel_;
  std::vector<bool> flattened_;
  Reentry reentry_;
  std::map<FunctionId, Frame> frames_;
  std::deque<std::vector<VariableId>> kept_;  ///< What lives across each call, in the order of the source.
  Block machine_;
  VariableId called_ = kernel_.add_variable({"", Scalar::Int64});
  VariableId top_ = kernel_.add_variable({"", Scalar::Int64});  ///< The words on the stack.
  VariableId is_calling_ = kernel_.add_variable({"", Scalar::Bool});
  VariableId overflowed_ = kernel_.add_variable({"", Scalar::Bool});
};

}  // namespace

void flatten_recursion(Module& module) {
  std::vector<bool> flattened = functions_with_stops(module);
  if (std::ranges::count(flattened, true) != 0) Flattener(module, std::move(flattened)).run();
}

}  // namespace lanewise::passes
