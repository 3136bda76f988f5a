// Places in users' source, and diagnostics that point at them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace lanewise::ir {

/// The text of one Python function, as it stands in its file.
struct Source {
  std::string path;
  std::string function;
  int first_line = 1;
  std::vector<std::string> lines;  ///< Without line ends.
  std::string module = {};         ///< Python's `__name__` there.
};

/// Lines count from 1 within the file; columns are bytes from 0, as in Python's `ast`. Line 0 is "nowhere".
struct Span {
  uint32_t source = 0;  ///< An index into `Module::sources`.
  uint32_t line = 0, column = 0, end_line = 0, end_column = 0;
  bool operator==(const Span&) const = default;
};

/// Messages are written in the words of numba.cuda. A kernel's own language may have others.
struct Phrase {
  std::string usual, own;
};

struct Diagnostic {
  std::string message;
  Span span;
  std::string label = {};          ///< Stands after the carets.
  std::string help = {};           ///< How to fix it.
  std::vector<Span> callers = {};  ///< The calls that led here, innermost first.
  std::string context = {};        ///< Follows the location, such as "block (0, 0, 0)".
  std::string severity = "error";
};

/// The message with its location, source excerpt and carets, without a final newline.
std::string render(const Diagnostic& diagnostic, std::span<const Source> sources);

/// Throws the diagnostic as a `CompileError`.
[[noreturn]] void fail(const Diagnostic& diagnostic, std::span<const Source> sources);

}  // namespace lanewise::ir
