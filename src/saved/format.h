// Version 1 of the saved format, as structures of its own. They are frozen: users' files hold their members in this
// order. The IR may change freely, and `conversion.h` makes up the difference. To store more, add a version beside
// this.
//
// Every choice is stored by name: a type by NumPy's or as "buffer", an operation by its text in `ir/ops.def`, an order
// as "C", "F" or "A", and a space as "global", "shared", "local", "constant" or "generic".
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

namespace lanewise::saved {

/// What is wrong with a file's contents, without the file's name.
class Invalid : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void refuse_name(std::string_view name);

namespace v1 {

// `STORED` lists what a file holds of a structure, and `TAG` names it as an alternative of a variant.
#define STORED(...) \
  auto stored() { return std::tie(__VA_ARGS__); }
#define TAG(name) static constexpr std::string_view kTag = name;

struct Field;

/// Holds a number's type, or a record's fields and size.
struct Element {
  bool is_record = false;
  std::string scalar = {};
  std::vector<Field> fields;
  int64_t size = 0;
};

struct Field {
  std::string name;
  Element type;
  int64_t offset;
  std::vector<int64_t> shape;
  STORED(name, type, offset, shape)
};

struct Type;

struct NoneType {
  TAG("none") STORED()
};

struct NumberType {
  std::string scalar;
  TAG("number") STORED(scalar)
};

struct ArrayType {
  Element element;
  int ndim;
  std::string order;
  int unit;
  std::string space;
  TAG("array") STORED(element, ndim, order, unit, space)
};

struct TupleType {
  std::vector<Type> items;
  std::vector<std::string> names;
  TAG("tuple") STORED(items, names)
};

struct Type {
  std::variant<NoneType, NumberType, ArrayType, TupleType> choice;
  STORED(choice)
};

struct Span {
  uint32_t source, line, column, end_line, end_column;
  STORED(source, line, column, end_line, end_column)
};

/// After its operation and type, a constant holds its bits (a float's as a double), and any other node the rest.
struct Node {
  std::string op, type;
  int64_t bits = 0;
  uint32_t id = 0;
  uint8_t unit = 0;
  std::vector<Node> operands;

  bool is_constant() const { return op == "constant"; }
};

struct Statement;
using Block = std::vector<Statement>;

struct Assign {
  uint32_t target;
  Node value;
  TAG("assign") STORED(target, value)
};

struct Perform {
  std::string op;
  std::vector<Node> operands;
  std::optional<uint32_t> result;
  uint32_t site;
  uint8_t unit;
  TAG("perform") STORED(op, operands, result, site, unit)
};

struct Call {
  uint32_t callee;
  std::vector<Node> arguments;
  std::vector<uint32_t> results;
  TAG("call") STORED(callee, arguments, results)
};

struct If {
  Node condition;
  Block then_body, else_body;
  TAG("if") STORED(condition, then_body, else_body)
};

struct While {
  Node condition;
  Block body;
  TAG("while") STORED(condition, body)
};

struct For {
  uint32_t counter;
  Node start, stop, step;
  Block body;
  TAG("for") STORED(counter, start, stop, step, body)
};

struct Break {
  TAG("break") STORED()
};

struct Continue {
  TAG("continue") STORED()
};

struct Return {
  std::vector<Node> values;
  uint32_t outward;  ///< Always 0.
  TAG("return") STORED(values, outward)
};

struct Statement {
  std::variant<Assign, Perform, Call, If, While, For, Break, Continue, Return> choice;
  Span span;
  STORED(choice, span)
};

/// A float64 whose pointee is "uint64" joins integers.
struct Variable {
  std::string name, type, pointee, space;
  STORED(name, type, pointee, space)
};

struct Local {
  std::string name;
  Type type;
  std::vector<Node> parts;
  bool is_parameter;
  STORED(name, type, parts, is_parameter)
};

/// One that has the name of an instruction, such as "ldmatrix.x4", emulates it.
struct Function {
  std::string name, docstring;
  Span span;
  std::vector<Variable> variables;
  std::vector<uint32_t> parameters;
  std::vector<Variable> results;
  std::vector<Local> locals;
  Block body;
  bool fastmath, always_inline;
  STORED(name, docstring, span, variables, parameters, results, locals, body, fastmath, always_inline)
};

struct Input {
  std::string type;
  uint32_t id;
  STORED(type, id)
};

struct Buffer {
  std::string name, space, element;
  int64_t bytes;
  int alignment;
  bool is_dynamic;
  uint32_t owner;
  std::string contents;
  Span span;
  STORED(name, space, element, bytes, alignment, is_dynamic, owner, contents, span)
};

struct Site {
  Span span;
  std::string name;
  std::vector<std::string> pieces;
  uint32_t exception;
  STORED(span, name, pieces, exception)
};

struct Source {
  std::string path, function;
  int first_line;
  std::vector<std::string> lines;
  std::string module;
  STORED(path, function, first_line, lines, module)
};

struct Options {
  bool debug, debuggable, lineinfo;
  int max_registers, max_threads, min_blocks;
  STORED(debug, debuggable, lineinfo, max_registers, max_threads, min_blocks)
};

/// A kernel that is launched over a range tells so by the name and type of its hidden argument.
struct Module {
  std::vector<Function> functions;
  std::vector<Type> argument_types;
  std::vector<std::string> argument_names;
  std::vector<Input> inputs;
  std::vector<Buffer> buffers;
  std::vector<Site> sites;
  std::vector<Source> sources;
  Options options;
  STORED(functions, argument_types, argument_names, inputs, buffers, sites, sources, options)
};

struct Entry {
  std::string name;
  int64_t max_shared_bytes;
  bool use_disk_cache;
  Module module;
  std::optional<Module> for_debugger;
  STORED(name, max_shared_bytes, use_disk_cache, module, for_debugger)
};

#undef STORED
#undef TAG

}  // namespace v1
}  // namespace lanewise::saved
