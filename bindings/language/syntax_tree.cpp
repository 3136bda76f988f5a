#include "bindings/language/syntax_tree.h"

#include <algorithm>
#include <map>

#include "bindings/language/constants.h"
#include "frontend/python/host.h"
#include "lanewise/error.h"
#include "support/override.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

using frontend::kMaxNesting;
using frontend::syntax::Expression;
using frontend::syntax::Function;
using frontend::syntax::Operator;
using frontend::syntax::Parameter;
using frontend::syntax::Statement;

Operator operator_of(nb::handle node) {
  using enum Operator;
  static const std::map<std::string, Operator> kRows = {{"Add", Add},
                                                        {"Sub", Subtract},
                                                        {"Mult", Multiply},
                                                        {"Div", Divide},
                                                        {"FloorDiv", FloorDivide},
                                                        {"Mod", Modulo},
                                                        {"Pow", Power},
                                                        {"LShift", ShiftLeft},
                                                        {"RShift", ShiftRight},
                                                        {"BitAnd", BitAnd},
                                                        {"BitOr", BitOr},
                                                        {"BitXor", BitXor},
                                                        {"MatMult", MatrixMultiply},
                                                        {"USub", Negate},
                                                        {"UAdd", Plus},
                                                        {"Invert", Invert},
                                                        {"Not", Not},
                                                        {"Eq", Equal},
                                                        {"NotEq", NotEqual},
                                                        {"Lt", Less},
                                                        {"LtE", LessEqual},
                                                        {"Gt", Greater},
                                                        {"GtE", GreaterEqual},
                                                        {"Is", Is},
                                                        {"IsNot", IsNot},
                                                        {"In", In},
                                                        {"NotIn", NotIn}};
  return kRows.at(class_name(node));
}

/// The error for a kind of node that kernels cannot hold, and on a second line what to do instead.
std::string refusal(const std::string& kind) {
  const char* loop = "write a for loop, and keep the values in a cuda.local.array";
  const char* outside = "make it outside the kernel; the kernel can then read it with constant keys";
  const std::map<std::string, std::pair<const char*, const char*>> rows = {
      {"ListComp", {"a list comprehension", loop}},
      {"GeneratorExp", {"a generator expression", loop}},
      {"SetComp", {"a set comprehension", loop}},
      {"DictComp", {"a dictionary comprehension", loop}},
      {"Dict", {"a dictionary", outside}},
      {"Yield", {"yield", loop}},
      {"YieldFrom", {"yield", loop}},
      {"Try", {"try", "test for the problem with an if statement"}},
      {"TryStar", {"try", ""}},
      {"With", {"with", ""}},
      {"Match", {"match", "use if and elif"}},
      {"ClassDef", {"a class definition", "use a named tuple or a record"}},
      {"Import", {"import", "import it outside the function"}},
      {"ImportFrom", {"import", "import it outside the function"}},
      {"Nonlocal", {"nonlocal", "return the new value, or keep it in a cuda.local.array"}},
      {"Global", {"assigning to a global", "globals are constants in a kernel; keep the value in an array argument"}},
      {"Raise", {"raise without an exception", ""}},
      {"keyword", {"unpacking with **", "name each argument"}},
      {"FormattedValue", {"a format specification", "print the value as it is"}}};
  const auto row = rows.find(kind);
  if (row == rows.end()) return cat("this syntax (", kind, ") is not supported in a kernel");
  return cat(row->second.first, " is not supported in a kernel\n", row->second.second);
}

/// CPython leaves it to run time if the result might have more than 128 bits.
bool is_cheap(Operator op, nb::handle left, nb::handle right) {
  if (!PyLong_Check(left.ptr()) || !PyLong_Check(right.ptr())) return true;
  const auto bits = [](nb::handle value) { return nb::cast<double>(value.attr("bit_length")()); };
  if (op == Operator::Multiply) return bits(left) + bits(right) <= 128;
  if (op != Operator::Power && op != Operator::ShiftLeft) return true;
  if (bits(right) > 32) return false;
  return (op == Operator::Power ? bits(left) * nb::cast<double>(right) : bits(left) + nb::cast<double>(right)) <= 128;
}

/// What Python puts before a private name in `code`: "_Box" anywhere inside the class `Box`, and else nothing.
std::string private_prefix(nb::handle code) {
  const nb::list path(code.attr("co_qualname").attr("split")("."));
  for (size_t k = path.size() - 1; k-- > 0;) {
    const std::string name = text_of(path[k]);
    if (name.starts_with('<') || text_of(path[k + 1]) == "<locals>") continue;
    const size_t start = name.find_first_not_of('_');
    return start == std::string::npos ? "" : '_' + name.substr(start);
  }
  return {};
}

class Converter {
 public:
  Converter(std::span<const ir::Source> sources, nb::handle code)
      : sources_(sources), private_prefix_(private_prefix(code)) {}

  Function function(nb::handle node) {
    const bool is_lambda = class_name(node) == "Lambda";
    Function result{
        is_lambda ? "lambda" : text_of(node.attr("name")), {}, first_line(node), parameters(node.attr("args")), {}};
    if (is_lambda) {
      result.body.push_back({Statement::Kind::Return, span(node.attr("body")), {}, {expression(node.attr("body"))}});
      return result;
    }
    if (const nb::object docstring = imported("ast", "get_docstring")(node); !docstring.is_none())
      result.docstring = text_of(docstring);
    const Override globals(globals_, {});
    result.body = block(node.attr("body"));
    return result;
  }

 private:
  std::string identifier(nb::handle written) const {
    const std::string name = text_of(written);
    return name.starts_with("__") && !name.ends_with("__") ? private_prefix_ + name : name;
  }

  ir::Span span(nb::handle node) const {
    const auto number = [&](const char* name) { return nb::cast<uint32_t>(node.attr(name)); };
    return {static_cast<uint32_t>(sources_.size() - 1), number("lineno"), number("col_offset"), number("end_lineno"),
            number("end_col_offset")};
  }

  ir::Span first_line(nb::handle node) const {
    ir::Span result = span(node);
    if (result.end_line == result.line) return result;
    result.end_line = result.line;
    result.end_column =
        static_cast<uint32_t>(sources_.back().lines.at(result.line - sources_.back().first_line).size());
    return result;
  }

  Override<int> descend(nb::handle node, int levels = 1) {
    if (depth_ + levels > kMaxNesting) {
      throw frontend::Failure(
          {cat("the code nests more than ", kMaxNesting, " deep"), span(node), {}, "split it into several statements"});
    }
    return {depth_, depth_ + levels};
  }

  std::vector<Parameter> parameters(nb::handle arguments) const {
    std::vector<Parameter> result;
    for (const char* group : {"posonlyargs", "args"}) {
      for (const nb::handle argument : arguments.attr(group)) result.push_back({identifier(argument.attr("arg"))});
    }
    for (size_t k = result.size() - length(arguments.attr("defaults")); k < result.size(); ++k)
      result[k].has_default = true;
    if (const nb::object rest = arguments.attr("vararg"); !rest.is_none())
      result.push_back({identifier(rest.attr("arg")), Parameter::Kind::Rest});
    size_t k = 0;
    for (const nb::handle argument : arguments.attr("kwonlyargs")) {
      result.push_back({identifier(argument.attr("arg")), Parameter::Kind::KeywordOnly,
                        !nb::object(arguments.attr("kw_defaults")[k++]).is_none()});
    }
    return result;
  }

  Expression unsupported(nb::handle node, const std::string& kind) const {
    return {Expression::Kind::Unsupported, first_line(node), refusal(kind)};
  }

  Expression literal(nb::handle node, nb::handle value) const {
    try {
      if (auto constant = constant_of(value))
        return {.kind = Expression::Kind::Constant, .span = span(node), .constant = std::move(*constant)};
      return unsupported(node, class_name(value));
    } catch (const Error& error) {
      return {Expression::Kind::Unsupported, span(node), error.what()};
    }
  }

  /// numba sees what CPython folded with unbounded integers, so `2**64 - 1` is a uint64. `number` is set to the value
  /// of an expression that holds only literals.
  Expression operation(nb::handle node, std::initializer_list<const char*> fields, nb::object& number) {
    const Operator op = operator_of(node.attr("op"));
    Expression result{
        fields.size() == 1 ? Expression::Kind::Unary : Expression::Kind::Binary, span(node), {}, {}, {op}};
    std::vector<nb::object> values;
    for (const char* field : fields) result.operands.push_back(expression(node.attr(field), values.emplace_back()));
    if (op == Operator::Not || !values.front().is_valid() || !values.back().is_valid() ||
        !is_cheap(op, values.front(), values.back())) {
      return result;
    }
    try {
      const nb::object apply = imported("operator", std::string(function_name(op)).c_str());
      number = values.size() == 1 ? apply(values[0]) : apply(values[0], values[1]);
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
      return result;  // Such as 1 // 0, which the kernel's own rules decide.
    }
    return literal(node, number);
  }

  Expression inner_function(nb::handle node) {
    Expression result{.kind = Expression::Kind::Function,
                      .span = first_line(node),
                      .function = std::make_shared<Function>(function(node))};
    for (const char* group : {"defaults", "kw_defaults"}) {
      for (const nb::handle value : node.attr("args").attr(group)) {
        if (!value.is_none()) result.operands.push_back(expression(value));
      }
    }
    return result;
  }

  Expression expression(nb::handle node) {
    nb::object ignored;
    return expression(node, ignored);
  }

  Expression expression(nb::handle node, nb::object& number) {
    using enum Expression::Kind;
    const std::string kind = class_name(node);
    // A chain is flat here, but nests once it is lowered.
    const size_t links = kind == "Compare"  ? length(node.attr("ops"))
                         : kind == "BoolOp" ? length(node.attr("values"))
                                            : 1;
    const auto nested = descend(node, static_cast<int>(links));
    const auto make = [&](Expression::Kind made, std::initializer_list<const char*> fields, std::string text = {}) {
      return Expression{made, span(node), std::move(text), children(node, fields)};
    };
    if (kind == "Name") {
      const std::string name = identifier(node.attr("id"));
      const bool assigns_global =
          class_name(node.attr("ctx")) != "Load" && std::count(globals_.begin(), globals_.end(), name) > 0;
      return assigns_global ? unsupported(node, "Global") : make(Name, {}, name);
    }
    if (kind == "Constant") {
      if (const nb::object value = node.attr("value"); PyNumber_Check(value.ptr()) != 0) number = value;
      return literal(node, node.attr("value"));
    }
    if (kind == "BinOp") return operation(node, {"left", "right"}, number);
    if (kind == "UnaryOp") return operation(node, {"operand"}, number);
    if (kind == "Attribute") return make(Attribute, {"value"}, identifier(node.attr("attr")));
    if (kind == "Subscript") return make(Subscript, {"value", "slice"});
    if (kind == "Slice") return make(Slice, {"lower", "upper", "step"});
    if (kind == "Tuple" || kind == "List" || kind == "Set") return make(Tuple, {"elts"});
    if (kind == "Starred") return make(Starred, {"value"});
    if (kind == "Call") return make(Call, {"func", "args", "keywords"});
    if (kind == "keyword" && !node.attr("arg").is_none()) return make(Keyword, {"value"}, text_of(node.attr("arg")));
    if (kind == "BoolOp") return make(class_name(node.attr("op")) == "And" ? And : Or, {"values"});
    if (kind == "IfExp") return make(Conditional, {"test", "body", "orelse"});
    if (kind == "NamedExpr") return make(Walrus, {"target", "value"});
    if (kind == "JoinedStr") return make(Format, {"values"});
    if (kind == "FormattedValue" && node.attr("format_spec").is_none()) {
      const int conversion = nb::cast<int>(node.attr("conversion"));
      if (conversion != 'r' && conversion != 'a') return expression(node.attr("value"));
      return make(Represent, {"value"}, conversion == 'r' ? "repr" : "ascii");
    }
    if (kind == "Lambda") return inner_function(node);
    if (kind != "Compare") return unsupported(node, kind);
    Expression chain = make(Compare, {"left", "comparators"});
    for (const nb::handle op : node.attr("ops")) chain.operators.push_back(operator_of(op));
    return chain;
  }

  /// The expressions in those fields, each of which holds one, a list of them, or None.
  std::vector<Expression> children(nb::handle node, std::initializer_list<const char*> fields) {
    std::vector<Expression> result;
    for (const char* field : fields) {
      const nb::object child = node.attr(field);
      if (nb::isinstance<nb::list>(child)) {
        for (const nb::handle item : child) result.push_back(expression(item));
      } else {
        result.push_back(child.is_none() ? literal(node, child) : expression(child));
      }
    }
    return result;
  }

  std::vector<Statement> block(nb::handle nodes) {
    std::vector<Statement> result;
    for (const nb::handle node : nodes) {
      const std::string kind = class_name(node);
      if (kind == "Global") {
        for (const nb::handle name : node.attr("names")) globals_.push_back(identifier(name));
      } else if (kind != "Pass" && (kind != "Assert" || keeps_asserts_) &&
                 !(kind == "AnnAssign" && node.attr("value").is_none())) {
        result.push_back(statement(node, kind));
      }
    }
    return result;
  }

  Statement statement(nb::handle node, const std::string& kind) {
    using enum Statement::Kind;
    const auto nested = descend(node);
    const auto make = [&](Statement::Kind made, std::initializer_list<const char*> targets,
                          std::initializer_list<const char*> values) {
      Statement result{made, span(node), children(node, targets), children(node, values)};
      if (made == If || made == While || made == For) {
        result.span.end_line = result.values[0].span.end_line;
        result.span.end_column = result.values[0].span.end_column;
        result.body = block(node.attr("body"));
        result.otherwise = block(node.attr("orelse"));
      }
      if (made == Update) result.op = operator_of(node.attr("op"));
      return result;
    };
    if (kind == "Assign") return make(Assign, {"targets"}, {"value"});
    if (kind == "AnnAssign") return make(Assign, {"target"}, {"value"});
    if (kind == "AugAssign") return make(Update, {"target"}, {"value"});
    if (kind == "Expr") return make(Evaluate, {}, {"value"});
    if (kind == "Delete") return make(Delete, {"targets"}, {});
    if (kind == "If") return make(If, {}, {"test"});
    if (kind == "While") return make(While, {}, {"test"});
    if (kind == "For") return make(For, {"target"}, {"iter"});
    if (kind == "Break") return make(Break, {}, {});
    if (kind == "Continue") return make(Continue, {}, {});
    if (kind == "Return") return make(Return, {}, {"value"});
    if (kind == "Assert")
      return node.attr("msg").is_none() ? make(Assert, {}, {"test"}) : make(Assert, {}, {"test", "msg"});
    if (kind == "Raise" && !node.attr("exc").is_none()) return make(Raise, {}, {"exc"});
    const ir::Span header = first_line(node);
    if (kind != "FunctionDef") return {Evaluate, header, {}, {unsupported(node, kind)}};
    const Expression name{Expression::Kind::Name, header, identifier(node.attr("name"))};
    if (length(node.attr("decorator_list")) == 0) return {Assign, header, {name}, {inner_function(node)}};
    return {Assign,
            header,
            {name},
            {{Expression::Kind::Unsupported, header, "an inner function cannot have a decorator\nit needs none"}}};
  }

  std::span<const ir::Source> sources_;
  std::string private_prefix_;
  bool keeps_asserts_ = nb::cast<bool>(imported("builtins", "__debug__"));
  std::vector<std::string> globals_;  ///< Declared so far in the current function.
  int depth_ = 0;
};

}  // namespace

Function convert_function(nb::handle node, std::span<const ir::Source> sources, nb::handle code) {
  return Converter(sources, code).function(node);
}

}  // namespace lanewise::bindings
