#include "checker/cpp_statements.h"

#include <algorithm>
#include <cctype>
#include <string_view>
#include <utility>
#include <vector>

namespace lanewise::checker {
namespace {

struct CppToken {
  std::string_view text;
  uint32_t line, column;
};

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

/// Of the word, number, literal or single sign that `rest` starts with.
size_t token_length(std::string_view rest) {
  size_t length = 1;
  if (rest[0] == '"' || rest[0] == '\'') {
    while (length < rest.size() && rest[length] != rest[0]) length += rest[length] == '\\' ? 2 : 1;
    return std::min(length + 1, rest.size());
  }
  const bool is_number = rest[0] >= '0' && rest[0] <= '9';
  const auto goes_on = [&](char letter) { return is_word_letter(letter) || (is_number && letter == '\''); };
  while (is_word_letter(rest[0]) && length < rest.size() && goes_on(rest[length])) ++length;
  return length;
}

/// Without comments and directives.
std::vector<CppToken> tokens_of(const ir::Source& source) {
  std::vector<CppToken> tokens;
  bool in_comment = false, in_directive = false;
  for (auto number = static_cast<uint32_t>(source.first_line); const std::string_view line : source.lines) {
    for (size_t at = 0; at < line.size();) {
      const std::string_view rest = line.substr(at);
      if (rest.starts_with(in_comment ? "*/" : "/*")) {
        in_comment = !in_comment;
        at += 2;
      } else if (in_comment || rest[0] == ' ' || rest[0] == '\t') {
        ++at;
      } else if (rest.starts_with("//")) {
        break;
      } else {
        in_directive |= rest[0] == '#';
        const size_t length = token_length(rest);
        if (!in_directive) tokens.push_back({rest.substr(0, length), number, static_cast<uint32_t>(at)});
        at += length;
      }
    }
    in_directive &= line.ends_with('\\');
    ++number;
  }
  return tokens;
}

/// Reads the statements of the innermost block around one token. Positions count tokens.
class StatementFinder {
 public:
  StatementFinder(const ir::Source& source, ir::Span place) : tokens_(tokens_of(source)), source_(place.source) {
    const auto is_before = [&](const CppToken& token) {
      return std::pair(token.line, token.column) < std::pair(place.line, place.column);
    };
    target_ = std::ranges::partition_point(tokens_, is_before) - tokens_.begin();
  }

  std::optional<CppStatement> find() {
    if (target_ >= tokens_.size()) return std::nullopt;
    for (size_t at = target_, depth = 0; at-- > 0;) {
      if (text(at) == "}") ++depth;
      if (text(at) != "{") continue;
      if (depth > 0) {
        --depth;
      } else if (is_block(at)) {
        for (++at; at <= target_;) at = after_statement(at, 0);
        break;
      }
    }
    return found_;
  }

 private:
  std::string_view text(size_t at) const { return at < tokens_.size() ? tokens_[at].text : ""; }

  /// Past the bracket that closes the one at `at`, or past any other token.
  size_t after_group(size_t at) const {
    int depth = 0;
    do {
      const std::string_view sign = text(at++);
      depth += sign == "(" || sign == "[" || sign == "{" ? 1 : sign == ")" || sign == "]" || sign == "}" ? -1 : 0;
    } while (depth > 0 && at < tokens_.size());
    return at;
  }

  /// As opposed to a list of values.
  bool is_block(size_t brace) const {
    return std::any_of(tokens_.data() + brace, tokens_.data() + after_group(brace),
                       [](const CppToken& token) { return token.text == ";"; });
  }

  size_t after_plain_statement(size_t at) const {
    while (at < tokens_.size() && text(at) != ";") {
      const bool has_body = text(at) == "{" && is_block(at);
      at = after_group(at);
      // A macro may stand for the head of a loop.
      if (has_body && (at == tokens_.size() || text(at) == "}" || is_word_letter(text(at)[0]))) return at;
    }
    return at + 1;
  }

  size_t after_statement(size_t first, uint32_t body_of) {
    if (first >= tokens_.size()) return first + 1;
    const std::string_view word = text(first);
    const uint32_t line = tokens_[first].line;
    size_t end = first + 1;
    if (word == "case" || word == "default") {
      while (end < tokens_.size() && (text(end) != ":" || text(end + 1) == ":" || text(end - 1) == ":")) ++end;
      return end + 1;
    }
    if (word == "{") {
      end = after_group(first);
    } else if (word == "do") {
      end = after_plain_statement(after_statement(end, line));
    } else if (word == "if" || word == "for" || word == "while" || word == "switch") {
      end = after_statement(after_group(text(end) == "constexpr" ? end + 1 : end), line);
      if (word == "if" && text(end) == "else") end = after_statement(end + 1, tokens_[end].line);
    } else {
      end = after_plain_statement(first);
    }
    if (!found_ && first <= target_ && target_ < end && end <= tokens_.size()) {
      const CppToken& last = tokens_[end - 1];
      found_ = {.span = {source_, line, tokens_[first].column, last.line, last.column + 1},
                .last = last.text[0],
                .ends_its_line = end == tokens_.size() || tokens_[end].line != last.line,
                .bare_body_of = body_of};
    }
    return end;
  }

  std::vector<CppToken> tokens_;
  uint32_t source_;
  size_t target_;
  std::optional<CppStatement> found_;
};

}  // namespace

std::optional<CppStatement> cpp_statement_at(const ir::Source& source, ir::Span place) {
  return StatementFinder(source, place).find();
}

}  // namespace lanewise::checker
