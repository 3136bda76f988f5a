#include "ir/text/function_parser.h"

#include <bit>
#include <charconv>
#include <memory>
#include <utility>

#include "ir/ranges.h"
#include "ir/text/reader.h"
#include "ir/typing.h"
#include "support/text.h"

namespace lanewise::ir::text {
namespace {

constexpr VariableId kMaxVariables = 1 << 22;
constexpr Interval kAnyInteger = {INT64_MIN, UINT64_MAX};

class FunctionParser {
 public:
  FunctionParser(Reader& in, Module& module) : in_(in), module_(module), function_(module.functions.back()) {}

  /// Says whether an operation names a site.
  bool parse() {
    const bool is_kernel = module_.functions.size() == 1;
    in_.expect("(");
    in_.list(")", [&] { is_kernel ? input() : function_.parameters.push_back(declaration()); });
    for (bool more = in_.accept("->"); more; more = in_.accept(",")) {
      std::string name = in_.peek() == '"' ? in_.label() : "";
      function_.results.emplace_back(in_.next<Variable>()).name = std::move(name);
    }
    in_.attributes(function_);
    in_.expect(":");
    in_.end_line();
    function_.body = block(0);
    return names_site_;
  }

 private:
  void input() {
    if (in_.peek_sigil() == '@') return module_.inputs.push_back({Scalar::Buffer, buffer_name()});
    const VariableId id = declaration();
    module_.inputs.push_back({function_.variables[id].type, id});
  }

  BufferId buffer_name() {
    const std::string name = in_.name();
    in_.expect("@");
    const auto id = in_.next<BufferId>();
    if (id >= module_.buffers.size() || module_.buffers[id].name != name) in_.fail("unknown buffer");
    return id;
  }

  VariableId declare(std::string name) {
    const auto id = static_cast<VariableId>(in_.integer({0, kMaxVariables}));
    in_.expect(":");
    auto variable = in_.next<Variable>();
    variable.name = std::move(name);
    if (id >= is_declared_.size()) {
      // Text that a person wrote may skip numbers.
      is_declared_.resize(id + 1);
      function_.variables.resize(id + 1, {"", Scalar::Bool});
    }
    if (is_declared_[id] && function_.variables[id] != variable) in_.fail(cat('%', id, " was declared otherwise"));
    is_declared_[id] = true;
    function_.variables[id] = std::move(variable);
    return id;
  }

  VariableId declaration() {
    std::string name = in_.name();
    in_.expect("%");
    return declare(std::move(name));
  }

  Node variable() {
    const std::string name = in_.name();
    in_.expect("%");
    const auto id = in_.next<VariableId>();
    if (id >= is_declared_.size() || !is_declared_[id] || function_.variables[id].name != name)
      in_.fail("unknown variable");
    const Scalar type = in_.accept_keyword("as") ? in_.next<Scalar>() : function_.variables[id].type;
    return {.op = Op::Variable, .type = type, .id = id};
  }

  Expr number() {
    const std::string_view digits = in_.literal();
    // A colon may also end the line's condition, but that is a bool.
    const Scalar type = in_.accept(":") ? in_.next<Scalar>() : Scalar::Int64;
    const auto read = [&]<class Number>(Number value, size_t skipped, auto... base) {
      const auto [end, error] = std::from_chars(digits.begin() + skipped, digits.end(), value, base...);
      if (error != std::errc() || end != digits.end()) in_.fail(cat("this is no constant of type ", name_of(type)));
      return value;
    };
    if (is_float(type))
      return real_constant(type,
                           digits.starts_with("0x") ? std::bit_cast<double>(read(uint64_t{}, 2, 16)) : read(0.0, 0));
    const Wide value = digits.starts_with('-') ? Wide{read(int64_t{}, 0)} : Wide{read(uint64_t{}, 0)};
    if (is_complex(type) || !Interval::of(type).contains(value)) in_.fail(cat("this does not fit ", name_of(type)));
    return constant(type, value);
  }

  /// Reads the parenthesis after the name of a `Node` or a `Perform`, and then calls `complete` before the attributes.
  void operands_and_attributes(auto& operation, auto&& complete) {
    in_.expect("(");
    bool more = in_.peek() != ')';
    for (; more && !is_at_attribute(operation); more = in_.accept(",")) operation.operands.push_back(expression());
    if (!accepts(operation.op, operation.operands)) in_.fail(describe_mismatch(operation.op, operation.operands));
    complete();
    in_.set_defaults(operation);
    for (; more; more = in_.accept(",")) in_.require_attribute(operation);
    in_.expect(")");
    names_site_ |= has_site(operation.op);
  }

  template <class Operation>
  bool is_at_attribute(const Operation& /*operation*/) const {
    Reader ahead = in_;
    Operation scratch = {.op = Op::Constant};
    return ahead.attribute(scratch);
  }

  Node operation(Op op) {
    if (!is_expression(op)) in_.fail(cat(info(op).text, " is a statement"));
    Node node = {.op = op};
    const OpSignature& signature = info(op).signature;
    if (has(op, Trait::HasAxis) || signature.has_open_result()) in_.expect(".");
    if (signature.has_open_result()) node.type = in_.next<Scalar>();
    if (has(op, Trait::HasAxis)) {
      const std::string_view axis = in_.word();
      if (axis != "x" && axis != "y" && axis != "z") in_.fail("expected x, y or z");
      node.id = axis[0] - 'x';
    }
    const auto type = [&] {
      node.type = result_type(op, node.operands).value_or(node.type);
      if (!can_give(op, node.operands, node.type)) in_.fail(describe_mismatch(op, node.operands, node.type));
    };
    info(op).arity == 0 ? type() : operands_and_attributes(node, type);
    return node;
  }

  /// The operation whose name comes next, if one does.
  std::optional<Op> peek_op() const {
    Reader ahead = in_;
    if (ahead.peek_sigil() != 0) return std::nullopt;
    const std::optional<Op> op = op_named(ahead.word());
    return op == Op::Constant || op == Op::Variable || op == Op::Buffer ? std::nullopt : op;
  }

  Expr expression() {
    Node node = {};
    if (const char sigil = in_.peek_sigil(); sigil == '%') {
      node = variable();
    } else if (sigil == '@') {
      node = *buffer(buffer_name());
    } else if (const bool is_true = in_.accept_keyword("true"); is_true || in_.accept_keyword("false")) {
      return boolean(is_true);
    } else if (const std::optional<Op> op = peek_op()) {
      in_.word();
      node = in_.nested([&] { return operation(*op); });
    } else {
      Reader ahead = in_;
      const std::string_view word = ahead.word();
      if (!word.empty() && word[0] > '9' && word != "inf" && word != "nan") in_.fail("unknown operation");
      return number();
    }
    if (is_complex(node.type)) in_.fail("the IR has no complex values");
    node.range = range_from_operands(node);
    if (in_.accept("{")) {
      node.range.low = in_.integer(kAnyInteger);
      in_.expect("..");
      node.range.high = in_.integer(kAnyInteger);
      in_.expect("}");
    }
    return std::make_shared<const Node>(std::move(node));
  }

  std::vector<Expr> expressions() {
    std::vector<Expr> values;
    in_.expect("(");
    in_.list(")", [&] { values.push_back(expression()); });
    return values;
  }

  /// The lines that follow, while they are indented further than `outer`.
  Block block(size_t outer) {
    Block statements;
    const size_t indentation = in_.indentation();
    while (in_.indentation() > outer) {
      if (in_.indentation() != indentation) in_.fail("this line is not indented as those before it are");
      if (!declarations()) statements.push_back(in_.nested([&] { return statement(); }));
    }
    return statements;
  }

  /// Says whether the line held any.
  bool declarations() {
    if (in_.accept_keyword("var")) {
      declaration();
    } else if (in_.accept_keyword("unused")) {
      do declare("");
      while (in_.accept(","));
    } else if (in_.accept_keyword("local")) {
      Local local = {in_.label(), in_.next<Type>()};
      in_.expect("=");
      local.parts = expressions();
      in_.attributes(local);
      function_.locals.push_back(std::move(local));
    } else {
      return false;
    }
    in_.end_line();
    return true;
  }

  Span end_statement() {
    const Span span = in_.accept("at=") ? in_.next<Span>() : Span{};
    in_.end_line();
    return span;
  }

  template <class Construct>
  Statement with_body(Construct construct, Block Construct::* body) {
    const size_t indentation = in_.indentation();
    in_.expect(":");
    const Span span = end_statement();
    construct.*body = block(indentation);
    return {std::move(construct), span};
  }

  Statement branch() {
    const size_t indentation = in_.indentation();
    Statement result = with_body(If{expression()}, &If::then_body);
    if (in_.indentation() != indentation) return result;
    Block& otherwise = result.as<If>()->else_body;
    if (in_.accept_keyword("elif")) {
      otherwise.push_back(in_.nested([&] { return branch(); }));
    } else if (in_.accept_keyword("else")) {
      in_.expect(":");
      in_.end_line();
      otherwise = block(indentation);
    }
    return result;
  }

  Statement counted_loop() {
    const VariableId counter = declaration();
    in_.expect("=");
    in_.expect("range");
    const std::vector<Expr> bounds = expressions();
    if (bounds.size() != 3) in_.fail("a range has a start, a stop and a step");
    return with_body(For{counter, bounds[0], bounds[1], bounds[2]}, &For::body);
  }

  Return exit() {
    Return result;
    Reader ahead = in_;
    const bool has_values = ahead.peek() != 0 && !ahead.accept("at=") && !ahead.attribute(result);
    for (bool more = has_values; more; more = in_.accept(",")) result.values.push_back(expression());
    in_.attributes(result);
    return result;
  }

  decltype(Statement::node) simple_statement() {
    if (in_.accept_keyword("break")) return Break{};
    if (in_.accept_keyword("continue")) return Continue{};
    if (in_.accept_keyword("return")) return exit();
    std::vector<VariableId> targets;
    if (in_.peek_sigil() == '%') in_.list("=", [&] { targets.push_back(declaration()); });
    if (in_.peek_sigil() == '#') {
      in_.name();
      in_.expect("#");
      return Call{in_.next<FunctionId>(), expressions(), std::move(targets)};
    }
    if (targets.size() > 1) in_.fail("only a call has several results");
    const std::optional<Op> op = peek_op();
    if (!op || is_expression(*op)) {
      if (targets.empty()) in_.fail("expected a statement");
      return Assign{targets[0], expression()};
    }
    in_.word();
    Perform perform = {*op};
    if (!targets.empty()) perform.result = targets[0];
    operands_and_attributes(perform, [] {});
    return perform;
  }

  Statement statement() {
    if (in_.accept_keyword("if")) return branch();
    if (in_.accept_keyword("while")) return with_body(While{expression()}, &While::body);
    if (in_.accept_keyword("for")) return counted_loop();
    if (in_.accept_keyword("inlined")) return with_body(Scope{in_.quoted()}, &Scope::body);
    return {simple_statement(), end_statement()};
  }

  Reader& in_;
  Module& module_;
  Function& function_;
  std::vector<bool> is_declared_;
  bool names_site_ = false;
};

}  // namespace

bool parse_function(Reader& in, Module& module) { return FunctionParser(in, module).parse(); }

}  // namespace lanewise::ir::text
