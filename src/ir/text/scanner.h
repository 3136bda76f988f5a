// Reads the words, numbers, strings and indentation of the IR's text.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "ir/interval.h"

namespace lanewise::ir::text {

/// Stays within the present line, passing over spaces, until `end_line`. What it cannot read throws `CompileError`.
class Scanner {
 public:
  Scanner(std::string_view text, std::string_view path);

  bool is_at_end() const { return at_ == text_.size(); }
  /// Of the present line.
  size_t indentation() const { return indentation_; }
  /// Goes on to the next line that holds more than a comment.
  void end_line();

  /// 0 at the end of the line.
  char peek();
  bool accept(std::string_view symbol);
  void expect(std::string_view symbol);
  /// Not if it only starts a longer word, or is the name of a variable, buffer or function.
  bool accept_keyword(std::string_view keyword);
  /// If a name with a number comes next, the `%`, `@` or `#` between the two. Else 0.
  char peek_sigil();

  std::string_view word();
  std::string quoted();
  /// A word, a string or nothing.
  std::string name();
  std::string hexadecimal();
  Wide integer(Interval allowed);
  /// The characters of a constant, up to its type.
  std::string_view literal();

  [[noreturn]] void fail(const std::string& message) const;

 private:
  void start_line();
  std::string_view take_while(bool (*test)(char));

  std::string_view text_, path_;
  size_t at_ = 0, line_start_ = 0, indentation_ = 0;
  uint32_t line_ = 1;
};

}  // namespace lanewise::ir::text
