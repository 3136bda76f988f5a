#include "ir/printer.h"

#include <array>
#include <bit>
#include <charconv>
#include <utility>

#include "ir/walk.h"
#include "support/overloaded.h"
#include "support/text.h"

namespace lanewise::ir {
namespace {

std::string constant_text(const Node& node) {
  if (node.type == Scalar::Bool) return node.range.low != 0 ? "true" : "false";
  std::string text;
  if (is_float(node.type)) {
    std::array<char, 32> digits{};
    text.assign(digits.data(), std::to_chars(digits.begin(), digits.end(), node.real).ptr);
  } else {
    text = node.range.low < 0 ? cat(static_cast<int64_t>(node.range.low)) : cat(static_cast<uint64_t>(node.range.low));
  }
  return node.type == Scalar::Int64 ? text : cat(text, ':', name_of(node.type));
}

class FunctionPrinter {
 public:
  FunctionPrinter(const Module& module, const Function& function, std::string& text)
      : module_(module), function_(function), text_(text) {}

  void print() {
    const auto parameter = [&](VariableId id) { return declaration(id); };
    const auto input = [&](Input word) { return word.type == Scalar::Buffer ? buffer(word.id) : declaration(word.id); };
    const auto result = [](const Variable& variable) { return name_of(variable.type); };
    const bool is_kernel = &function_ == &module_.kernel();
    line(cat(is_kernel ? "kernel " : "function ", callee(&function_ - module_.functions.data()), '(',
             is_kernel ? join(module_.inputs, ", ", input) : join(function_.parameters, ", ", parameter), ')',
             function_.results.empty() ? "" : " -> ", join(function_.results, ", ", result),
             function_.fastmath ? " fastmath" : "", function_.always_inline ? " inline" : "", ':'));
    nested(function_.body);
  }

  std::string expression(const Expr& value) const {
    const Node& node = *value;
    const std::string_view name = info(node.op).text;
    switch (node.op) {
      case Op::Constant: return constant_text(node);
      case Op::Variable: return variable(node.id);
      case Op::Buffer: return buffer(node.id);
      case Op::LaneId:
      case Op::DynamicSharedBytes: return std::string(name);
      case Op::Convert:
      case Op::Bitcast: return cat(name, '.', name_of(node.type), '(', list(node.operands), ')');
      case Op::Load: return cat(name, '.', name_of(node.type), '(', list(node.operands), ", unit=", +node.unit, ')');
      default: return node.operands.empty() ? cat(name, '.', "xyz"[node.id]) : cat(name, '(', list(node.operands), ')');
    }
  }

 private:
  std::string variable(VariableId id) const { return cat(function_.variables[id].name, '%', id); }
  std::string declaration(VariableId id) const {
    return cat(variable(id), ": ", name_of(function_.variables[id].type));
  }
  std::string buffer(BufferId id) const { return cat(module_.buffers[id].name, '@', id); }
  std::string callee(size_t id) const { return cat(module_.functions[id].name, '#', id); }
  std::string list(const std::vector<Expr>& values) const {
    return join(values, ", ", [&](const Expr& value) { return expression(value); });
  }

  void line(const std::string& content) { text_ += cat(std::string(2 * depth_, ' '), content, '\n'); }

  void nested(const Block& block) {
    ++depth_;
    for (const Statement& statement : block) print(statement);
    --depth_;
  }

  void print(const Statement& statement, const char* prefix = "") {
    std::vector<std::string> targets;
    for_each_target(statement, [&](VariableId id) { targets.push_back(declaration(id)); });
    const std::string assigned = targets.empty() ? "" : cat(join(targets, ", "), " = ");
    const std::string head = std::visit(
        Overloaded{[&](const Assign& assign) { return assigned + expression(assign.value); },
                   [&](const Perform& perform) {
                     return cat(assigned, info(perform.op).text, '(', list(perform.operands),
                                accesses_memory(perform.op) ? cat(", unit=", +perform.unit) : "", ')');
                   },
                   [&](const Call& call) { return cat(assigned, callee(call.callee), '(', list(call.arguments), ')'); },
                   [&](const If& branch) { return cat(prefix, "if ", expression(branch.condition), ':'); },
                   [&](const While& loop) { return cat("while ", expression(loop.condition), ':'); },
                   [&](const For& loop) {
                     return cat("for ", assigned, "range(", list({loop.start, loop.stop, loop.step}), "):");
                   },
                   [&](const Scope& scope) { return cat("inlined ", scope.function, ':'); },
                   [&](Break) { return std::string("break"); }, [&](Continue) { return std::string("continue"); },
                   [&](const Return& exit) {
                     return cat("return", exit.values.empty() ? "" : " ", list(exit.values),
                                exit.outward == 0 ? "" : cat(" outward ", exit.outward));
                   }},
        statement.node);
    line(statement.span.line == 0 ? head : cat(head, "  # line ", statement.span.line));
    bool first = true;
    for_each_block(statement, [&](const Block& block) {
      const bool is_else = !std::exchange(first, false) && !block.empty();
      if (is_else && block.size() == 1 && block[0].as<If>()) return print(block[0], "el");
      if (is_else) line("else:");
      nested(block);
    });
  }

  const Module& module_;
  const Function& function_;
  std::string& text_;
  size_t depth_ = 0;
};

/// Writes fields so that no two different sequences of them give the same text.
class Fields {
 public:
  explicit Fields(std::string& text) : text_(text) {}

  void operator()(const auto&... fields) { (add(fields), ...); }

 private:
  void add(std::string_view field) { text_ += cat(field.size(), ':', field); }
  void add(std::integral auto field) { text_ += cat(field, ','); }
  void add(const Span& span) { (*this)(span.source, span.line, span.column, span.end_line, span.end_column); }
  void add(const Variable& variable) {
    (*this)(variable.name, name_of(variable.type), name_of(variable.pointee), static_cast<int>(variable.space));
  }
  template <class Item>
  void add(const std::vector<Item>& items) {
    add(items.size());
    for (const Item& item : items) add(item);
  }

  std::string& text_;
};

}  // namespace

std::string to_text(const Module& module) {
  std::string text;
  constexpr std::array<std::string_view, 5> kSpaces = {"global", "shared", "local", "constant", "generic"};
  for (size_t id = 0; id < module.buffers.size(); ++id) {
    const Buffer& buffer = module.buffers[id];
    text += cat(buffer.is_dynamic ? "dynamic " : "", kSpaces[static_cast<int>(buffer.space)], ' ', buffer.name, '@', id,
                ": ", name_of(buffer.element), buffer.bytes == 0 ? "" : cat(", ", buffer.bytes, " bytes"), '\n');
  }
  for (const Function& function : module.functions) {
    text += '\n';
    FunctionPrinter(module, function, text).print();
  }
  return text;
}

std::string fingerprint(const Module& module) {
  std::string text = to_text(module);
  Fields add(text);
  const Options& options = module.options;
  add(options.debug, options.debuggable, options.lineinfo, options.max_registers, options.max_threads,
      options.min_blocks);
  add(module.argument_names);
  for (const Type& type : module.argument_types) add(to_string(type));
  for (const Buffer& buffer : module.buffers) add(buffer.alignment, buffer.owner, buffer.contents, buffer.span);
  for (const Site& site : module.sites) add(site.span, site.name, site.pieces, site.exception);
  for (const Source& source : module.sources)
    add(source.path, source.function, source.first_line, source.lines, source.module);
  for (const Function& function : module.functions) {
    add(function.docstring, function.span, function.variables, function.results);
    const FunctionPrinter printer(module, function, text);
    for (const Local& local : function.locals) {
      add(local.name, to_string(local.type), local.is_parameter);
      for (const Expr& part : local.parts) add(printer.expression(part));
    }
    for_each_statement(function.body, [&](const Statement& statement) {
      add(statement.span, statement.as<Perform>() ? statement.as<Perform>()->site : 0);
    });
    for_each_node(function.body, [&](const Expr& node) { add(node->id, std::bit_cast<uint64_t>(node->real)); });
  }
  return text;
}

}  // namespace lanewise::ir
