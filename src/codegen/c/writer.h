// Indented lines of C, with `#line` directives that lead back to the Python source.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ir/source.h"

namespace lanewise::c {

/// `text`, which starts at column `indent`, broken after operators and commas where it is too long.
std::string folded(std::string_view text, size_t indent);

class Writer {
 public:
  /// With no sources, there are no directives. If it `folds`, lines are `folded`.
  explicit Writer(std::span<const ir::Source> sources, bool folds = false) : sources_(sources), folds_(folds) {}

  /// The lines that follow come from here, unless it is nowhere.
  void locate(const ir::Span& span);

  void line(std::string_view text);
  /// Any text, as comment lines.
  void comment(std::string_view text);
  /// A comment for the end of the next line.
  void remark(std::string_view text);
  void blank() { raw(""); }
  /// A blank line, unless there is one already or a block has just begun.
  void paragraph();

  /// `header {`, `} header {` and `}`.
  void open(std::string_view header);
  void reopen(std::string_view header);
  void close(std::string_view after = "");

  /// The text so far. What follows starts afresh.
  std::string take();

 private:
  void raw(std::string_view text);

  std::span<const ir::Source> sources_;
  bool folds_;
  std::string text_, remark_;
  size_t depth_ = 0;
  bool is_opening_ = false;  ///< The last line began a block.
  ir::Span wanted_;
  const std::string* path_ = nullptr;  ///< With `line_`, where the C compiler takes the next line to be.
  uint32_t line_ = 0;
};

}  // namespace lanewise::c
