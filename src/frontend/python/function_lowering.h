// One pass over one function, which types it and builds its IR together.
#pragma once

#include <array>
#include <functional>
#include <map>

#include "frontend/python/arguments.h"
#include "frontend/python/variables.h"

namespace lanewise::frontend {

/// The types at each loop's head and exit, which outlive a pass. A loop is known by its statement and, inside loops
/// over mixed tuples, by the items that those have reached.
using LoopTypes = std::map<std::pair<const syntax::Statement*, std::vector<int64_t>>,
                           std::array<std::map<std::string, ValueType>, 2>>;

/// A pass assumes the types that earlier passes found for loops and for the result. If it finds wider ones, it is not
/// settled, and both its IR and its errors are void. So it goes on after an error, to learn what it can.
class FunctionLowering {
 public:
  FunctionLowering(Program& program, Specialization& function, LoopTypes& loop_types);

  ir::Function run();
  bool is_settled() const { return is_settled_; }
  const std::optional<Failure>& failure() const { return failure_; }

 private:
  using Expression = syntax::Expression;
  using Statement = syntax::Statement;
  using Action = std::function<void()>;

  struct Loop {
    Junction head, exit;
  };

  // function_lowering.cpp
  /// Runs `action`, and keeps the error if it fails.
  bool attempt(const Action& action);
  Value receive(const std::string& name, const ValueType& type);
  void receive_kernel_arguments();
  void receive_parameters();
  void convert_declared_parameters();
  void receive_captured_arrays();
  Value captured_device_array(const Object& array);
  void return_value(const Value& value);

  // statements.cpp
  void lower(const std::vector<Statement>& block);
  void lower(const Statement& statement);
  void lower_assignment(const Statement& statement);
  void lower_update(const Statement& statement);
  void lower_if(const Statement& statement);
  void lower_raise(const Expression& exception);
  void raise(const Object& exception_class, std::span<const Expression> arguments);
  void assign(const Expression& target, Builder::Held value);
  /// Converts the value if the function declares a type for the name.
  void assign_name(const std::string& name, const Value& value, bool repeats);
  const Type* declared_type(const std::string& name) const;
  void assign_items(const Expression& targets, Builder::Held value);
  void assign_attribute(const Value& owner, const std::string& name, const Value& value);
  Variables::Path follow(const Action& action);

  // loops.cpp
  Loop begin_loop(const Statement& statement);
  void begin_iteration(const Loop& loop);
  ir::Block loop_body(Loop& loop, const Action& body);
  void end_loop(const Statement& statement, Loop& loop, ir::Statement built, bool can_run_out, ir::Block test = {});
  void lower_while(const Statement& statement);
  void lower_for(const Statement& statement);
  void lower_mixed_iteration(const Statement& statement, const Value& sequence, const Expr& index, int64_t count);

  // expressions.cpp
  Value evaluate(const Expression& expression);
  Value evaluate_focused(const Expression& expression);
  /// Left to right, with `*` unpacked.
  std::vector<Argument> evaluate_all(std::span<const Expression> expressions);
  std::vector<Value> values_of(std::span<const Expression> expressions);
  Expr condition(const Expression& expression);
  /// As `condition`, but one that fails counts as unknown, so that both paths are still typed.
  Expr branch_condition(const Expression& expression);
  /// Evaluates only the value that `test` selects.
  Value choose(const Expr& test, const std::function<Value()>& if_true, const std::function<Value()>& if_false);
  Value evaluate_logical(bool is_and, std::span<const Expression> operands, bool as_condition);
  Value evaluate_comparison(const Expression& chain, size_t link, Value left);
  Value evaluate_subscript(const Expression& expression);
  Value evaluate_format(const Expression& expression);
  Builder::Focus focus_on(const Expression& expression) const;

  // lookup.cpp
  Value lookup(const std::string& name);
  Value attribute(const Value& owner, const std::string& name);
  /// Makes a value from the host usable: arrays get their buffers, and `threadIdx` and its like are evaluated.
  Value capture(Value value, const std::string& name);
  /// `owner[index]` for a captured tuple and a literal index, at a cost that does not grow with the tuple.
  std::optional<Value> captured_item(const Expression& owner, const Expression& index);
  Value open_closure(const Expression& function);
  /// Adds the present values of the variables that an inner function reads.
  Value close(const Value& value);
  /// Takes them off again, so that a variable that holds one of this function's inner functions sees later values.
  Value reopen(const Value& value) const;
  Value constant(Value value, const std::string& purpose);

  // calls.cpp
  Value evaluate_call(const Expression& call);
  /// `callee` is what the first operand of `call` gave.
  Value call_value(const Expression& call, const Value& callee, std::vector<Argument> arguments);
  /// Calls the chosen one, given that it is among the `count` alternatives from `first` on.
  Value call_chosen(const Expression& call, const Value& choice, size_t first, size_t count,
                    const std::vector<Argument>& arguments);
  Value call_function(const Object& function, std::vector<Argument> arguments);
  Value call_linked(const LinkedFunction& linked, const std::vector<Argument>& arguments);
  Value call_overload(const ValueType& callee, std::vector<Argument> arguments);
  /// `built_in()`, or if that fails, what users have overloaded the intrinsic of that name with.
  Value built_in_or_overload(std::string_view name, const std::vector<Argument>& arguments,
                             const std::function<Value()>& built_in);
  Value call_closure(const Value& closure, std::vector<Argument> arguments);
  Value construct_tuple(const Object& tuple_class, std::vector<Argument> arguments);
  std::vector<Value> bind(const std::string& name, std::span<const syntax::Parameter> parameters,
                          std::vector<Argument> arguments, const Object& defaults);
  Value emit_call(Specialization wanted, const std::vector<Value>& values);

  Program& program_;
  Specialization& self_;
  const syntax::Function& syntax_;
  const Names& names_;
  LoopTypes& loop_types_;
  Builder builder_;
  Variables variables_;

  bool is_reachable_ = true;
  bool is_settled_ = true;
  bool has_returned_ = false;
  std::optional<Failure> failure_;
  Loop* loop_ = nullptr;
  int open_operators_ = 0;            ///< The binary operators around the expression being evaluated.
  std::vector<int64_t> mixed_items_;  ///< The item that each enclosing loop over a mixed tuple has reached.
  std::vector<Value> captured_arrays_;
  size_t global_arrays_ = 0;
  std::set<const syntax::Function*> inner_functions_;
  std::vector<const syntax::Function*> closing_;
};

}  // namespace lanewise::frontend
