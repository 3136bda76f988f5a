#include "ir/text/printer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "ir/instructions.h"
#include "ir/ranges.h"
#include "ir/text/attributes.h"
#include "support/overloaded.h"
#include "support/text.h"
#include "support/utf8.h"

namespace lanewise::ir {
namespace text {
namespace {

struct Quoted {
  std::string_view text;
};

/// Quoted only if it must be.
struct Name {
  std::string_view text;
};

/// Appends the text of values that can be written without knowing their module.
class Writer {
 public:
  std::string text;

  void operator()(const auto&... values) { (write(values), ...); }

  void list(const auto& items, auto&& write_item) {
    const char* separator = "";
    for (const auto& item : items) {
      text += std::exchange(separator, ", ");
      write_item(item);
    }
  }

  /// Says whether there were any.
  bool attributes(const auto& structure, const char* first = " ", const char* others = " ") {
    const size_t before = text.size();
    text::attributes(structure, [&]<class Member>(std::string_view name, const Member& member, const auto&... usual) {
      if (is_usual(member, usual...)) return;
      (*this)(std::exchange(first, others), name);
      if constexpr (std::is_same_v<Member, std::string>) {
        (*this)('=', Quoted{member});
      } else if constexpr (!std::is_same_v<Member, bool>) {
        (*this)('=', member);
      }
    });
    return text.size() != before;
  }

 private:
  static bool is_usual(const auto& member, const auto& usual) { return member == usual; }
  static bool is_usual(const Hex<const std::string>& member) { return member.bytes.empty(); }
  template <class Member>
  static bool is_usual(const Member& member) {
    return member == Member{};
  }

  void write(const char* piece) { text += piece; }
  void write(std::string_view piece) { text += piece; }
  void write(char piece) { text += piece; }
  void write(Scalar type) { text += name_of(type); }
  void write(Named auto choice) { text += names_of(choice)[static_cast<size_t>(choice)]; }
  void write(const Instruction* instruction) { write(Quoted{instruction->name}); }

  void write_number(auto number, auto... base) {
    std::array<char, 32> digits = {};
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number, base...).ptr);
  }
  void write(std::integral auto number) { write_number(number); }
  void write(Interval range) { (*this)('{', range.low, "..", range.high, '}'); }
  void write(Wide number) {
    number < 0 ? write_number(static_cast<int64_t>(number)) : write_number(static_cast<uint64_t>(number));
  }

  /// The fewest digits that give the number back. An unusual NaN is written as its bits.
  void write(double number) {
    const auto bits = std::bit_cast<uint64_t>(number);
    if (!std::isnan(number) || bits == std::bit_cast<uint64_t>(std::numeric_limits<double>::quiet_NaN()))
      return write_number(number);
    text += "0x";
    write_number(bits, 16);
  }

  void write_byte(char byte) {
    constexpr std::string_view kDigits = "0123456789abcdef";
    (*this)(kDigits[static_cast<uint8_t>(byte) >> 4], kDigits[byte & 15]);
  }
  void write(const Hex<const std::string>& data) {
    for (const char byte : data.bytes) write_byte(byte);
  }

  /// The result is one line of valid UTF-8 without control characters, whatever the bytes are.
  void write(Quoted quoted) {
    text += '"';
    for (std::string_view rest = quoted.text; !rest.empty();) {
      const std::string_view before = rest;
      const char32_t character = take_character(rest);
      const bool is_escaped =
          character < ' ' || (character >= 0x7F && character < 0xA0) || character == kReplacementCharacter;
      for (const char byte : before.substr(0, before.size() - rest.size())) {
        if (byte == '"' || byte == '\\') text += '\\';
        if (is_escaped) text += "\\x";
        is_escaped ? write_byte(byte) : write(byte);
      }
    }
    text += '"';
  }

  void write(Name name) {
    const bool is_word = std::ranges::all_of(name.text, is_word_character) && (name.text.empty() || name.text[0] > '9');
    is_word ? write(name.text) : write(Quoted{name.text});
  }

  void write(const std::vector<std::string>& pieces) {
    text += '[';
    list(pieces, [&](const std::string& piece) { write(Quoted{piece}); });
    text += ']';
  }

  void write(const Span& span) {
    if (span.source != 0) (*this)(span.source, '/');
    (*this)(span.line, ':', span.column, '-', span.end_line, ':', span.end_column);
  }

  void write(const DType& element) {
    const Record* record = element.record();
    if (record == nullptr) return write(element.scalar());
    (*this)("record(", record->size);
    for (const Field& field : record->fields) {
      (*this)(", ", Quoted{field.name}, ": ", field.type);
      for (const int64_t extent : field.shape) (*this)('[', extent, ']');
      (*this)(" offset=", field.offset);
    }
    text += ')';
  }

  void write(const TupleType& tuple) {
    size_t position = 0;
    text += '(';
    list(tuple.items, [&](const Type& item) {
      if (position < tuple.names.size()) (*this)(Quoted{tuple.names[position++]}, ": ");
      write(item);
    });
    text += ')';
  }

  void write(const Type& type) {
    std::visit(Overloaded{[&](NoneType) { text += "None"; }, [&](Scalar scalar) { write(scalar); },
                          [&](const TupleType& tuple) { write(tuple); },
                          [&](const ArrayType& array) {
                            (*this)("array(", array.element);
                            attributes(array, ", ", ", ");
                            text += ')';
                          }},
               static_cast<const Type::variant&>(type));
  }

  void write(const Variable& variable) {
    write(variable.type);
    if (attributes(variable, "<", ", ")) text += '>';
  }
};

class FunctionPrinter {
 public:
  FunctionPrinter(const Module& module, FunctionId id, Writer& out)
      : module_(module),
        id_(id),
        function_(module.functions[id]),
        out_(out),
        mentions_(function_.variables.size(), Mention::None) {}

  void print() {
    heading();
    const size_t top = out_.text.size();
    block(function_.body, 1);
    for (const Local& local : function_.locals) {
      out_("  local ", Quoted{local.name}, ": ", local.type, " = (");
      expressions(local.parts);
      out_(')');
      out_.attributes(local);
      out_('\n');
    }
    out_.text.insert(top, declarations());
  }

 private:
  /// How the text first names a variable. The parser must know its type before it is read.
  enum class Mention : uint8_t { None, Declared, Read };

  void heading() {
    out_(id_ == 0 ? "\nkernel " : "\nfunction ", Name{function_.name}, '#', id_, '(');
    if (id_ == 0) {
      out_.list(module_.inputs,
                [&](Input input) { input.type == Scalar::Buffer ? buffer(input.id) : declaration(input.id); });
    }
    out_.list(function_.parameters, [&](VariableId id) { declaration(id); });
    out_(function_.results.empty() ? ")" : ") -> ");
    out_.list(function_.results, [&](const Variable& result) {
      if (!result.name.empty()) out_(Quoted{result.name}, ": ");
      out_(result);
    });
    out_.attributes(function_);
    out_(":\n");
  }

  std::string declarations() const {
    Writer lines;
    std::vector<VariableId> unused;
    for (VariableId id = 0; id < mentions_.size(); ++id) {
      const Variable& variable = function_.variables[id];
      if (mentions_[id] == Mention::None && variable.name.empty()) {
        unused.push_back(id);
      } else if (mentions_[id] != Mention::Declared) {
        lines("  var ", Name{variable.name}, '%', id, ": ", variable, '\n');
      }
    }
    if (unused.empty()) return lines.text;
    lines("  unused ");
    lines.list(unused, [&](VariableId id) { lines(id, ": ", function_.variables[id]); });
    return lines.text + '\n';
  }

  void variable(VariableId id, Mention mention) {
    if (mentions_.at(id) == Mention::None) mentions_[id] = mention;
    out_(Name{function_.variables[id].name}, '%', id);
  }
  void declaration(VariableId id) {
    variable(id, Mention::Declared);
    out_(": ", function_.variables[id]);
  }
  void buffer(BufferId id) { out_(Name{module_.buffers.at(id).name}, '@', id); }

  void constant(const Node& node) {
    if (node.type == Scalar::Bool) return out_(node.range.low != 0 ? "true" : "false");
    is_float(node.type) ? out_(node.real) : out_(node.range.low);
    if (node.type != Scalar::Int64) out_(':', node.type);
  }

  void expression(const Node& node) {
    if (node.op == Op::Constant) return constant(node);
    if (node.op == Op::Variable) {
      variable(node.id, Mention::Read);
      // Passes that change a variable's type leave the parts of locals as they were.
      if (node.type != function_.variables[node.id].type) out_(" as ", node.type);
    } else if (node.op == Op::Buffer) {
      buffer(node.id);
    } else {
      out_(info(node.op).text);
      if (has(node.op, Trait::HasAxis)) out_('.', "xyz"[node.id]);
      if (info(node.op).signature.has_open_result()) out_('.', node.type);
      if (!node.operands.empty()) operands_and_attributes(node);
    }
    if (node.range != range_from_operands(node)) out_(node.range);
  }

  void expressions(const std::vector<Expr>& values) {
    out_.list(values, [&](const Expr& value) { expression(*value); });
  }

  void operands_and_attributes(const auto& operation) {
    out_('(');
    expressions(operation.operands);
    out_.attributes(operation, operation.operands.empty() ? "" : ", ", ", ");
    out_(')');
  }

  void targets(const std::vector<VariableId>& ids) {
    out_.list(ids, [&](VariableId id) { declaration(id); });
    if (!ids.empty()) out_(" = ");
  }

  void head(const Assign& assign) {
    targets({assign.target});
    expression(*assign.value);
  }
  void head(const Perform& perform) {
    if (perform.result) targets({*perform.result});
    out_(info(perform.op).text);
    operands_and_attributes(perform);
  }
  void head(const Call& call) {
    targets(call.results);
    out_(Name{module_.functions.at(call.callee).name}, '#', call.callee, '(');
    expressions(call.arguments);
    out_(')');
  }
  void conditional(const char* keyword, const Expr& condition) {
    out_(keyword);
    expression(*condition);
    out_(':');
  }
  void head(const If& branch) { conditional("if ", branch.condition); }
  void head(const While& loop) { conditional("while ", loop.condition); }
  void head(const For& loop) {
    out_("for ");
    targets({loop.counter});
    out_("range(");
    expressions({loop.start, loop.stop, loop.step});
    out_("):");
  }
  void head(const Scope& scope) { out_("inlined ", Quoted{scope.function}, ':'); }
  void head(Break /*jump*/) { out_("break"); }
  void head(Continue /*jump*/) { out_("continue"); }
  void head(const Return& exit) {
    out_(exit.values.empty() ? "return" : "return ");
    expressions(exit.values);
    out_.attributes(exit);
  }

  void indent(size_t depth) { out_.text.append(2 * depth, ' '); }

  void block(const Block& statements, size_t depth) {
    for (const Statement& each : statements) statement(each, depth, "");
  }

  void statement(const Statement& statement, size_t depth, const char* prefix) {
    indent(depth);
    out_(prefix);
    std::visit([&](const auto& node) { head(node); }, statement.node);
    if (statement.span != Span{}) out_("  at=", statement.span);
    out_('\n');
    std::visit([&](const auto& node) { nested(node, depth); }, statement.node);
  }

  void nested(const auto& node, size_t depth) {
    if constexpr (requires { node.body; }) block(node.body, depth + 1);
  }
  void nested(const If& branch, size_t depth) {
    block(branch.then_body, depth + 1);
    const Block& otherwise = branch.else_body;
    if (otherwise.size() == 1 && otherwise[0].as<If>()) return statement(otherwise[0], depth, "el");
    if (otherwise.empty()) return;
    indent(depth);
    out_("else:\n");
    block(otherwise, depth + 1);
  }

  const Module& module_;
  FunctionId id_;
  const Function& function_;
  Writer& out_;
  std::vector<Mention> mentions_;
};

}  // namespace
}  // namespace text

std::string to_text(const Module& module) {
  using text::Name, text::Quoted;
  const auto& [functions, argument_types, argument_names, inputs, buffers, sites, sources, options, index_space,
               shared_arguments, vocabulary] = module;
  text::Writer out;
  const auto end_line = [&](const auto& structure) {
    out.attributes(structure);
    out('\n');
  };
  if (out.attributes(options, "options ")) out('\n');
  if (index_space) {
    out("index_space");
    end_line(*index_space);
  }
  for (size_t k = 0; k < argument_types.size(); ++k)
    out("argument ", Quoted{argument_names.at(k)}, ": ", argument_types[k], '\n');
  for (const auto& [element, shape, position] : shared_arguments) {
    out("shared_argument ", position, ": ", element);
    for (const int64_t extent : shape) out('[', extent, ']');
    out('\n');
  }
  for (size_t id = 0; id < buffers.size(); ++id) {
    out(buffers[id].space, ' ', Name{buffers[id].name}, '@', id, ": ", buffers[id].element);
    end_line(buffers[id]);
  }
  for (FunctionId id = 0; id < functions.size(); ++id) text::FunctionPrinter(module, id, out).print();
  out('\n');
  for (size_t id = 0; id < sites.size(); ++id) {
    out("site ", id);
    end_line(sites[id]);
  }
  for (const auto& [usual, own] : vocabulary) out("phrase ", Quoted{usual}, ": ", Quoted{own}, '\n');
  for (size_t id = 0; id < sources.size(); ++id) {
    out("source ", id);
    end_line(sources[id]);
    for (const std::string& line : sources[id].lines) out("  ", Quoted{line}, '\n');
  }
  return std::move(out.text);
}

}  // namespace lanewise::ir
