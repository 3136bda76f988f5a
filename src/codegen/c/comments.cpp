#include "codegen/c/comments.h"

#include <algorithm>
#include <iterator>
#include <string_view>

namespace lanewise::c {
namespace {

/// Where the line's comment starts, if it has one. `quote` is what would end the string that is open, if any.
size_t find_comment(std::string_view line, std::string& quote) {
  for (size_t at = 0; at < line.size(); ++at) {
    const std::string_view rest = line.substr(at);
    if (quote.empty()) {
      if (rest[0] == '#') return at;
      if (rest[0] != '"' && rest[0] != '\'') continue;
      quote.assign(rest.starts_with(std::string(3, rest[0])) ? 3 : 1, rest[0]);
      at += quote.size() - 1;
    } else if (rest[0] == '\\') {
      ++at;
    } else if (rest.starts_with(quote)) {
      at += quote.size() - 1;
      quote.clear();
    }
  }
  return std::string_view::npos;
}

}  // namespace

Comments::Notes Comments::scan(const ir::Source& source) {
  Notes notes;
  std::string quote;
  auto number = static_cast<uint32_t>(source.first_line);
  for (const std::string& line : source.lines) {
    const size_t indent = line.find_first_not_of(" \t\f");
    if (const size_t start = find_comment(line, quote); start != std::string::npos) {
      const size_t text = start + (line.compare(start, 2, "# ") == 0 ? 2 : 1);
      notes[number] = {line.substr(text), start == indent ? Note::Kind::Alone : Note::Kind::AfterCode};
    } else if (indent == std::string::npos && quote.empty()) {
      notes[number] = {"", Note::Kind::Blank};
    }
    ++number;
  }
  return notes;
}

Comments::Notes* Comments::notes_of(const ir::Span& span) {
  if (span.line == 0 || span.source >= sources_.size()) return nullptr;
  const auto [place, is_new] = left_.try_emplace(span.source);
  if (is_new) place->second = scan(sources_[span.source]);
  return &place->second;
}

void Comments::write(Notes& notes, uint32_t first, const ir::Span& span) {
  const auto begin = notes.lower_bound(first), end = notes.upper_bound(std::max(span.line, span.end_line));
  for (auto next = begin; next != end; ++next) {
    const auto& [line, note] = *next;
    if (note.kind == Note::Kind::Blank) {
      writer_.paragraph();
    } else if (note.kind == Note::Kind::AfterCode && line >= span.line && std::next(next) == end) {
      writer_.remark(note.text);
    } else {
      writer_.comment(note.text + '\n');
    }
  }
  notes.erase(begin, end);
}

void Comments::reach(const ir::Span& span) {
  if (Notes* notes = notes_of(span)) write(*notes, 0, span);
}

void Comments::pick(const ir::Span& span) {
  Notes* notes = notes_of(span);
  if (notes == nullptr) return;
  uint32_t first = span.line;
  while (notes->contains(first - 1) && notes->at(first - 1).kind == Note::Kind::Alone) --first;
  write(*notes, first, span);
}

void Comments::finish(const ir::Span& span) {
  Notes* notes = notes_of(span);
  if (notes == nullptr) return;
  std::erase_if(*notes, [](const auto& entry) { return entry.second.kind == Note::Kind::Blank; });
  write(*notes, 0, {.line = UINT32_MAX});
}

}  // namespace lanewise::c
