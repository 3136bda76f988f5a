// The syntax tree of a Python function.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "frontend/python/value.h"

namespace lanewise::frontend::syntax {

enum class Operator : uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  FloorDivide,
  Modulo,
  Power,
  ShiftLeft,
  ShiftRight,
  BitAnd,
  BitOr,
  BitXor,
  MatrixMultiply,
  Negate,
  Plus,
  Invert,
  Not,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  Is,
  IsNot,
  In,
  NotIn,
};

/// As Python writes it.
constexpr std::string_view symbol(Operator op) {
  constexpr std::string_view kSymbols[] = {
      "+", "-", "*",   "/",  "//", "%", "**", "<<", ">>", "&",  "|",      "^",  "@",     "-",
      "+", "~", "not", "==", "!=", "<", "<=", ">",  ">=", "is", "is not", "in", "not in"};
  return kSymbols[static_cast<int>(op)];
}

/// Its function in Python's `operator` module; empty if there is none with the same operands.
constexpr std::string_view function_name(Operator op) {
  constexpr std::string_view kNames[] = {"add",    "sub",    "mul",  "truediv", "floordiv", "mod",    "pow",
                                         "lshift", "rshift", "and_", "or_",     "xor",      "matmul", "neg",
                                         "pos",    "invert", "not_", "eq",      "ne",       "lt",     "le",
                                         "gt",     "ge",     "is_",  "is_not",  "",         ""};
  return kNames[static_cast<int>(op)];
}

struct Expression {
  /// Each comment lists the operands.
  enum class Kind : uint8_t {
    Constant,
    Name,         ///< None; `text` is the name.
    Attribute,    ///< The owner; `text` is the attribute.
    Subscript,    ///< The owner and the index.
    Slice,        ///< Start, stop and step. One that is left out is the constant None.
    Tuple,        ///< The items. A list is read as a tuple.
    Starred,      ///< What is unpacked.
    Call,         ///< The function, then the arguments.
    Keyword,      ///< The argument; `text` is the parameter's name.
    Unary,        ///< One.
    Binary,       ///< Two.
    Compare,      ///< One more than there are `operators`.
    And,          ///< Two or more.
    Or,           ///< Two or more.
    Conditional,  ///< The condition, then the values if true and if false.
    Walrus,       ///< The name and the value.
    Format,       ///< The pieces of an f-string.
    Represent,    ///< A piece with `!r` or `!a`; `text` is "repr" or "ascii".
    Function,     ///< The default values of `function`, a lambda or an inner function.
    Unsupported,  ///< None; `text` is an error and perhaps a line of help, for when the expression can be reached.
  };

  Kind kind;
  ir::Span span;
  std::string text = {};
  std::vector<Expression> operands = {};
  std::vector<Operator> operators = {};
  Value constant = {};
  std::shared_ptr<const Function> function = {};
};

struct Statement {
  enum class Kind : uint8_t {
    Evaluate,  ///< One value.
    Assign,    ///< One or more targets and one value. An inner `def` is one of these.
    Update,    ///< One target, `op` and one value, as in `x += 1`.
    Delete,    ///< Targets.
    If,        ///< The condition, `body` and `otherwise`.
    While,     ///< Likewise.
    For,       ///< One target, the iterable, `body` and `otherwise`.
    Break,
    Continue,
    Return,  ///< One value.
    Assert,  ///< The condition and perhaps a message.
    Raise,   ///< One value.
  };

  Kind kind;
  ir::Span span;  ///< Of a statement with a body, only the header.
  std::vector<Expression> targets = {};
  std::vector<Expression> values = {};
  Operator op = Operator::Add;
  std::vector<Statement> body = {};
  std::vector<Statement> otherwise = {};
};

struct Parameter {
  enum class Kind : uint8_t { Positional, Rest, KeywordOnly };

  std::string name;
  Kind kind = Kind::Positional;
  bool has_default = false;
};

struct Function {
  std::string name;
  std::string docstring;
  ir::Span span;
  std::vector<Parameter> parameters;
  std::vector<Statement> body;
};

}  // namespace lanewise::frontend::syntax
