// Statements, functions and modules. Control flow is structured, and every value is a scalar: the front end takes
// arrays, tuples and complex numbers apart.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/expr.h"
#include "ir/index_space.h"

namespace lanewise::ir {

struct Instruction;
struct Statement;
using Block = std::vector<Statement>;

struct Assign {
  VariableId target;
  Expr value;
};

/// An operation with an effect: a store, atomic, barrier, warp operation, fence, print or raise.
struct Perform {
  Op op;
  std::vector<Expr> operands = {};
  std::optional<VariableId> result = {};  ///< Absent if there is none, or nobody wants it.
  SiteId site = 0;
  uint8_t unit = 0;  ///< This and the next are as for a load.
  bool in_bounds = false;
};

struct Call {
  FunctionId callee;
  std::vector<Expr> arguments;
  std::vector<VariableId> results;  ///< One for each of the callee's.
};

struct If {
  Expr condition;
  Block then_body;
  Block else_body;
};

struct While {
  Expr condition;
  Block body;
};

/// `for (counter = start; step > 0 ? counter < stop : counter > stop; counter += step)`, all in the counter's type.
/// `stop` and `step` read no memory and nothing that the body assigns; the body does not assign the counter, and
/// nothing reads it after the loop. A step of 0 runs no iteration. The counter never wraps: the loop ends first.
struct For {
  VariableId counter;
  Expr start, stop, step;
  Block body;
};

/// The body of an inlined function: a `Return` inside, which has no values, leaves this. Made by passes.
struct Scope {
  std::string function;
  Block body;
};

struct Break {};
struct Continue {};

struct Return {
  std::vector<Expr> values = {};
  uint32_t outward = 0;  ///< How many scopes it leaves besides the innermost. The function counts as the last.
};

struct Statement {
  std::variant<Assign, Perform, Call, If, While, For, Scope, Break, Continue, Return> node;
  Span span = {};

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&node);
  }
  template <class Kind>
  Kind* as() {
    return std::get_if<Kind>(&node);
  }
};

/// Private to a thread, and zero until assigned.
struct Variable {
  /// The Python name, with a suffix for a part of a larger value: "a_shape0", "z_imag". Not unique. Empty for a
  /// temporary.
  std::string name;
  Scalar type;
  Scalar pointee = Scalar::UInt8;  ///< If the type is `Buffer`: the scalar that is usually read through it,
  Space space = Space::Generic;    ///< and where that is.
  bool is_predicate = false;       ///< Made by `predicate`: false in the threads that only come along to barriers.
  /// For the checker: a float64 that numba's rules have made of a uint64 and a signed integer, where paths join.
  bool joins_integers = false;

  bool operator==(const Variable&) const = default;
};

/// A Python variable, for debuggers: one for each type that the name has.
struct Local {
  std::string name;
  Type type;
  /// The parts in the order of `flatten(type)`, except that an array's offset follows its buffer. Each is a constant, a
  /// buffer or a variable.
  std::vector<Expr> parts;
  bool is_parameter = false;
};

struct Function {
  std::string name;
  std::string docstring = {};
  Span span = {};
  std::vector<Variable> variables = {};
  std::vector<VariableId> parameters = {};  ///< Empty for the kernel, which has `Module::inputs`.
  std::vector<Variable> results = {};
  std::vector<Local> locals = {};
  Block body = {};
  bool fastmath = false;
  bool always_inline = false;
  const Instruction* instruction = nullptr;  ///< The one of `kInstructions` that it emulates, if any.

  VariableId add_variable(Variable variable) {
    variables.push_back(std::move(variable));
    return static_cast<VariableId>(variables.size() - 1);
  }
  Expr read(VariableId variable) const { return ir::read(variable, variables[variable].type); }
};

/// A piece of memory. A view of it is a buffer and an offset, so accesses through views are guarded by its bounds.
struct Buffer {
  std::string name;
  Space space;
  Scalar element;     ///< The scalar that it is declared with; bytes for records. Accesses may use another.
  int64_t bytes = 0;  ///< Unknown, and 0, for global and dynamic shared memory.
  int alignment = 16;
  bool is_dynamic = false;    ///< The launch's dynamic shared memory. A module has at most one such buffer.
  FunctionId owner = 0;       ///< The function that declares a shared or local array.
  std::string contents = {};  ///< Of constant memory.
  Span span = {};
};

/// A place that a run-time report can name.
struct Site {
  Span span;
  std::string name = {};  ///< The array's name as written there, or the exception's class.
  /// For a print, the text around the values: one piece more than there are values. For a raise, the message, if any.
  std::vector<std::string> pieces = {};
  uint32_t exception = 0;  ///< For a raise: the host's number for the exception.
  uint32_t caller = 0;     ///< If a front end has inlined its function: 1 more than the site of that call.
};

/// Where one word of a launch's arguments arrives: in a variable of the kernel, or as a global buffer's address.
struct Input {
  Scalar type;
  uint32_t id;  ///< A buffer if the type is `Buffer`, else a variable.
};

struct Options {
  bool debug = false;       ///< numba's: exceptions reach the host, and division by zero raises one.
  bool debuggable = false;  ///< Built for a debugger, which changes no result. `debug` comes with it.
  bool lineinfo = false;
  int max_registers = 0;  ///< This and the next two are 0 if not given.
  int max_threads = 0;
  int min_blocks = 0;
  bool is_cpp = false;  ///< It was written in CUDA C++, which reports then speak of.
};

/// A kernel, typed for one list of arguments, and all that it calls.
struct Module {
  std::vector<Function> functions;  ///< The kernel comes first.
  /// The kernel's arguments, followed by the device arrays that it captured.
  std::vector<Type> argument_types;
  std::vector<std::string> argument_names;
  std::vector<Input> inputs;  ///< One for each word of `flatten` of each argument.
  std::vector<Buffer> buffers;
  std::vector<Site> sites;
  std::vector<Source> sources;
  Options options;
  std::optional<IndexSpace> index_space = {};  ///< If it is launched over a range instead of a grid.
  std::vector<SharedArgument> shared_arguments = {};
  std::vector<Phrase> vocabulary = {};  ///< For `respell`.

  Function& kernel() { return functions.front(); }
  const Function& kernel() const { return functions.front(); }
};

}  // namespace lanewise::ir
