#include "frontend/python/warnings.h"

#include <set>

#include "support/text.h"

namespace lanewise::frontend {
namespace {

using syntax::Expression;
using syntax::Operator;
using syntax::Statement;

bool holds_call(const Expression& expression) {
  return expression.kind == Expression::Kind::Call || expression.kind == Expression::Kind::Walrus ||
         std::ranges::any_of(expression.operands, holds_call);
}

class Review {
 public:
  Review(const Specialization& function, std::span<const ir::Source> sources, std::vector<ir::Diagnostic>& found)
      : function_(function), sources_(sources), found_(found) {}

  void run() {
    look_at(function_.code.syntax->body);
    for (size_t k = 0; k < std::min(function_.names.size(), function_.code.syntax->parameters.size()); ++k) {
      const std::string& name = function_.code.syntax->parameters[k].name;
      const auto change = changes_.find(name);
      if (function_.id != 0 || name != function_.names[k] || change == changes_.end() || read_.contains(name)) continue;
      const bool is_array = function_.types[k].is<ArrayType>();
      if (is_array && updated_.contains(name)) continue;
      warn(cat("the host never sees this: it changes only the thread's own '", name, "', which nothing reads"),
           change->second,
           is_array
               ? cat("store into the array, as in ", name, "[i] = ...")
               : "a number is passed by value; pass an array of one element, and use cuda.atomic.add to count in it");
    }
  }

 private:
  void warn(std::string message, const ir::Span& span, std::string help) {
    found_.push_back({.message = std::move(message), .span = span, .help = std::move(help), .severity = "warning"});
  }

  void look_at(const std::vector<Statement>& block) {
    for (const Statement& statement : block) {
      for (const Expression& target : statement.targets) {
        if (target.kind != Expression::Kind::Name) {
          look_at(target);
        } else if (statement.kind == Statement::Kind::Assign || statement.kind == Statement::Kind::Update) {
          changes_.try_emplace(target.text, statement.span);
          if (statement.kind == Statement::Kind::Update) updated_.insert(target.text);
        }
      }
      for (const Expression& value : statement.values) look_at(value);
      if (statement.kind == Statement::Kind::Evaluate) look_at_unused(statement.values[0]);
      look_at(statement.body);
      look_at(statement.otherwise);
    }
  }

  void look_at(const Expression& expression) {
    if (expression.kind == Expression::Kind::Name) read_.insert(expression.text);
    if (expression.function) read_.merge(NameSet(Names(*expression.function).free()));
    for (const Expression& operand : expression.operands) look_at(operand);
    if (expression.kind != Expression::Kind::Compare) return;
    for (size_t k = 1; k + 1 < expression.operands.size(); ++k) {
      const Expression& middle = expression.operands[k];
      if (middle.kind != Expression::Kind::Binary || follows_parenthesis(middle.span)) continue;
      const Operator op = middle.operators[0];
      if (op != Operator::BitAnd && op != Operator::BitOr) continue;
      warn(cat('\'', symbol(op), "' is applied before the comparisons on both sides of it"), middle.span,
           cat("between conditions, write '", op == Operator::BitAnd ? "and" : "or",
               "'; if this is meant, put it in parentheses"));
    }
  }

  void look_at_unused(const Expression& value) {
    const bool compares = value.kind == Expression::Kind::Compare;
    if ((!compares && value.kind != Expression::Kind::Binary) || holds_call(value)) return;
    warn("this is computed and then thrown away", value.span,
         !compares                               ? cat("to change it, write '", symbol(value.operators[0]), "='")
         : value.operators[0] == Operator::Equal ? "to assign, write '='"
                                                 : "test it with 'if', or assign it");
  }

  /// A tree does not tell. It may if nothing is before it on its line, or if the text was made from a tree.
  bool follows_parenthesis(const ir::Span& span) const {
    const ir::Source& source = sources_[span.source];
    const size_t line = span.line - source.first_line;
    if (source.path.starts_with('<') || line >= source.lines.size() || span.column == 0) return true;
    const size_t before = source.lines[line].find_last_not_of(" \t", span.column - 1);
    return before == std::string::npos || source.lines[line][before] == '(';
  }

  const Specialization& function_;
  std::span<const ir::Source> sources_;
  std::vector<ir::Diagnostic>& found_;
  NameSet read_, updated_;
  std::map<std::string, ir::Span> changes_;  ///< The first assignment or update of each name.
};

}  // namespace

std::vector<ir::Diagnostic> find_warnings(const Program& program) {
  std::vector<ir::Diagnostic> found;
  std::set<const syntax::Function*> seen;
  for (const Specialization& function : program.specializations()) {
    if (function.code.syntax && seen.insert(function.code.syntax).second)
      Review(function, program.host.sources(), found).run();
  }
  return found;
}

}  // namespace lanewise::frontend
