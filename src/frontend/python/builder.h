// Appends statements to a function, and keeps Python's order of evaluation while values stay expression trees.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "frontend/python/failure.h"
#include "frontend/python/program.h"
#include "frontend/python/shorthand.h"
#include "support/override.h"

namespace lanewise::frontend {

/// A longer chain of operators goes on from a variable, as C compilers and our own passes want shallow trees.
inline constexpr int kMaxChainLength = 32;

/// Whether a load may give another value after `statements` than before them.
bool touches_memory(const Program& program, std::span<const ir::Statement> statements);

class Builder {
 public:
  /// What errors and sites point at.
  struct Focus {
    ir::Span span;
    std::string subject = {};  ///< The name of the array concerned, as written.
  };

  /// A value, and the point in the current block at which Python computes it.
  struct Held {
    Value value;
    size_t position;
  };

  Builder(Program& program, Specialization& owner)
      : program(program), owner(owner), definition(program.host.definition(owner.code.outermost)) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  [[noreturn]] void fail(std::string message, std::string help = {}) const;

  void emit(decltype(ir::Statement::node) node) { block_->push_back({std::move(node), statement_span}); }
  void append(ir::Block block);
  /// The statements that `fill` emits, which do not join the current block.
  ir::Block collect(const std::function<void()>& fill);
  void when(const Expr& condition, const std::function<void()>& body);
  /// Loops from 0 to `count`, which must stay the same throughout.
  void repeat(const Expr& count, const std::function<void(const Expr& index)>& body);

  void perform(Op op, std::vector<Expr> operands = {}, int unit = 0);
  Expr perform(Scalar result, Op op, std::vector<Expr> operands, int unit = 0);
  void raise(const Object& exception_class, std::span<const Value> arguments);
  /// Raises one of Python's own exceptions.
  void raise_if(const Expr& condition, const std::string& exception_class, const std::string& message);
  /// Raises `ZeroDivisionError`, but only if `checks_division`.
  void check_division(const Expr& by_zero, const std::string& message);
  bool checks_division() const { return debug() || definition.checks_division; }
  bool debug() const { return program.module.options.debug; }
  /// Emits `Line` or `Breakpoint` if the module is for a debugger.
  void mark(Op op) {
    if (program.module.options.debuggable) emit(ir::Perform{op});
  }
  ir::SiteId site() { return program.site({focus.span, focus.subject}); }

  /// Fresh variables for a value of `type`. Without a name they are temporaries.
  Value variables(const ValueType& type, const std::string& name = {}) { return variables(type, layout(type, name)); }
  Value variables(const ValueType& type, std::vector<Part> parts);
  /// Assigns all parts of `value` at once to `variables`, of the same type.
  void assign(const Value& variables, const Value& value);
  void assign(const Expr& variable, Expr value) { emit(ir::Assign{variable->id, std::move(value)}); }
  /// Computes `value` now, into a new temporary.
  Expr save(const Expr& value);
  /// `value` in a form that may be used many times: saved unless it is trivial.
  Expr share(const Expr& value);
  Value share(Value value);
  /// `value` in a form that may be used twice, even across a store: saved if it is large or reads memory.
  Expr steady(const Expr& value);
  Value steady(Value value);

  Held hold(Value value) const { return {std::move(value), block_->size()}; }
  /// The held value. Parts that the statements since then could change are saved where it was held. Of several values,
  /// release the latest first.
  Value release(Held held);

  /// Records that `variable` never holds anything but `constant`.
  void know(const Expr& variable, Expr constant) { known_[variable->id] = std::move(constant); }
  /// Records that the one assignment to `variable` gives it an integer in `range`.
  void know_range(const Expr& variable, ir::Interval range) { ranges_[variable->id] = range; }
  /// Whether the integer `value` is zero: the constant false, if what is known rules that out.
  Expr test_zero(const Expr& value) const { return range_of(value).contains(0) ? is_zero(value) : ir::boolean(false); }
  ir::Interval range_of(const Expr& value) const;
  /// `value` as a constant if it is one, given what is known; else unchanged.
  Expr folded(const Expr& value) const;
  std::optional<ir::Wide> integer(const Expr& value) const { return ir::integer_value(folded(value)); }
  /// As `integer`, where the language needs a constant: the caller then learns that constant arguments might help.
  std::optional<ir::Wide> required_integer(const Expr& value);

  Program& program;
  Specialization& owner;
  const Definition& definition;  ///< Of the function, or of the one that it is nested in.
  ir::Function function;
  Focus focus;
  ir::Span statement_span;
  std::vector<Expr> hidden_numbers;  ///< See work_items.h.
  LocalArrays local_arrays{*this};

 private:
  ir::Block* block_ = &function.body;
  std::unordered_map<ir::VariableId, Expr> known_;
  std::unordered_map<ir::VariableId, ir::Interval> ranges_;
};

}  // namespace lanewise::frontend
