#include "codegen/c/writer.h"

#include <algorithm>
#include <utility>

#include "codegen/c/code.h"
#include "support/text.h"

namespace lanewise::c {
namespace {

std::string as_comment(std::string_view text) {
  std::string row(text);
  std::replace_if(row.begin(), row.end(), [](unsigned char byte) { return byte < ' '; }, ' ');
  row.erase(row.find_last_not_of(' ') + 1);
  // A backslash at the end, or its trigraph, would take the next line into the comment.
  if (row.ends_with('\\') || row.ends_with("?/")) row += " .";
  return cat("//", row.empty() ? "" : " ", row);
}

}  // namespace

void Writer::locate(const ir::Span& span) {
  if (span.line != 0 && span.source < sources_.size()) wanted_ = span;
}

void Writer::line(std::string_view text) {
  if (wanted_.line != 0) {
    const std::string& path = sources_[wanted_.source].path;
    const bool same_file = path_ != nullptr && *path_ == path;
    if (!same_file || line_ != wanted_.line)
      text_ += cat("#line ", wanted_.line, same_file ? "" : ' ' + quoted(path), '\n');
    path_ = &path;
    line_ = wanted_.line;
  }
  raw(remark_.empty() ? std::string(text) : cat(text, "  ", std::exchange(remark_, "")));
}

void Writer::comment(std::string_view text) {
  while (!text.empty()) {
    const std::string_view row = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(row.size() + 1, text.size()));
    raw(as_comment(row));
  }
}

void Writer::remark(std::string_view text) {
  if (!remark_.empty()) raw(remark_);
  remark_ = as_comment(text);
}

void Writer::paragraph() {
  if (!text_.empty() && !text_.ends_with("\n\n") && !is_opening_) blank();
}

std::string Writer::take() { return std::exchange(*this, Writer(sources_)).text_; }

void Writer::open(std::string_view header) {
  line(cat(header, " {"));
  ++depth_;
  is_opening_ = true;
}

void Writer::reopen(std::string_view header) {
  --depth_;
  open(cat("} ", header));
}

void Writer::close(std::string_view after) {
  --depth_;
  line(cat('}', after));
}

void Writer::raw(std::string_view text) {
  if (!text.empty()) text_.append(2 * depth_, ' ');
  text_ += cat(text, '\n');
  is_opening_ = false;
  line_ += 1 + static_cast<uint32_t>(std::count(text.begin(), text.end(), '\n'));
}

}  // namespace lanewise::c
