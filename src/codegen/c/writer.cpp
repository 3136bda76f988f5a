#include "codegen/c/writer.h"

#include <algorithm>
#include <climits>
#include <cstddef>
#include <iterator>
#include <utility>

#include "codegen/c/code.h"
#include "support/text.h"
#include "support/utf8.h"

namespace lanewise::c {
namespace {

std::string as_comment(std::string_view text) {
  std::string row(text);
  std::replace_if(row.begin(), row.end(), [](unsigned char byte) { return byte < ' '; }, ' ');
  row = printable(row.substr(0, row.find_last_not_of(' ') + 1));
  // A backslash at the end, or its trigraph, would take the next line into the comment.
  if (row.ends_with('\\') || row.ends_with("?/")) row += " .";
  return cat("//", row.empty() ? "" : " ", row);
}

/// The space within `room` that lies in the fewest brackets and follows the loosest operator. 0 if there is none.
size_t best_break(std::string_view text, size_t room) {
  constexpr std::string_view kLoosestFirst[] = {",", " ?", " :", " ||", " &&", " +", " -", " *", " /"};
  size_t best = 0;
  std::pair<int, ptrdiff_t> best_cost = {INT_MAX, 0};
  int depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < std::min(room, text.size()); ++at) {
    const char letter = text[at];
    if (letter == '\\') ++at;
    if (letter == '"') in_string = !in_string;
    if (in_string) continue;
    depth += letter == '(' || letter == '[' ? 1 : letter == ')' || letter == ']' ? -1 : 0;
    depth += text.substr(at).starts_with("<<<") ? 2 : text.substr(at).starts_with(">>>") ? -2 : 0;
    if (letter != ' ' || at < room / 3) continue;
    const auto* symbol = std::find_if(std::begin(kLoosestFirst), std::end(kLoosestFirst),
                                      [&](std::string_view end) { return text.substr(0, at).ends_with(end); });
    const std::pair cost = {depth, symbol - std::begin(kLoosestFirst)};
    if (symbol == std::end(kLoosestFirst) || cost > best_cost) continue;
    best = at;
    best_cost = cost;
  }
  return best;
}

}  // namespace

std::string folded(std::string_view text, size_t indent) {
  constexpr size_t kWidth = 120, kLeastRoom = 40;
  const size_t margin = indent + 4;
  std::string lines;
  for (size_t column = indent; column + text.size() > kWidth && column + kLeastRoom < kWidth; column = margin) {
    const size_t space = best_break(text, kWidth - column);
    if (space == 0) break;
    lines += cat(text.substr(0, space), '\n', std::string(margin, ' '));
    text.remove_prefix(space + 1);
  }
  return cat(lines, text);
}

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
  const bool is_one_line = text.find('\n') == std::string_view::npos;
  const std::string code = folds_ && is_one_line ? folded(text, 2 * depth_) : std::string(text);
  raw(remark_.empty() ? code : cat(code, "  ", std::exchange(remark_, "")));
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

std::string Writer::take() { return std::exchange(*this, Writer(sources_, folds_)).text_; }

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
