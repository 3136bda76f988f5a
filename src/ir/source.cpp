#include "ir/source.h"

#include <algorithm>

#include "ir/excerpt.h"
#include "lanewise/error.h"
#include "support/text.h"
#include "support/utf8.h"

namespace lanewise::ir {
namespace {

const Source* source_of(const Span& span, std::span<const Source> sources) {
  return span.line != 0 && span.source < sources.size() ? &sources[span.source] : nullptr;
}

/// `fill` once for each cell of `text`. Tabs stay, so that the result lines up under the text.
std::string shadow(std::string_view text, char fill) {
  std::string result;
  while (!text.empty()) {
    const char32_t character = take_character(text);
    result.append(display_width(character), character == '\t' && fill == ' ' ? '\t' : fill);
  }
  return result;
}

std::string location(const Span& span, const Source& source) {
  return cat(printable(source.path), ':', span.line, " in ", source.function);
}

}  // namespace

std::string_view line_of(const Source& source, uint32_t line) {
  const int64_t index = int64_t{line} - source.first_line;
  return index >= 0 && index < std::ssize(source.lines) ? std::string_view(source.lines[index]) : "";
}

int column_of(const Source& source, uint32_t line, size_t byte) {
  const std::string_view text = line_of(source, line);
  int column = text.empty() ? 0 : 1;
  for (std::string_view before = text.substr(0, byte); !before.empty(); ++column) take_character(before);
  return column;
}

std::string excerpt(const Span& span, const Source& source, std::string_view label, char mark) {
  const std::string_view line = line_of(source, span.line);
  if (line.empty()) return "";
  const size_t begin = std::min<size_t>(span.column, line.size());
  const size_t end = span.end_line > span.line ? line.size() : std::clamp<size_t>(span.end_column, begin, line.size());
  // Generated code may have very long lines.
  constexpr size_t kMostAround = 160;
  const size_t first = begin - std::min(begin, kMostAround), last = std::min(line.size(), begin + 2 * kMostAround);
  const std::string before = cat(first > 0 ? "..." : "", line.substr(first, begin - first));
  const std::string number = std::to_string(span.line);
  const std::string carets =
      end > begin ? shadow(line.substr(begin, std::min(end, last) - begin), mark) : std::string(1, mark);
  return cat('\n', number, " | ",
             printable(cat(before, line.substr(begin, last - begin), last < line.size() ? "..." : "")), '\n',
             shadow(number, ' '), " | ", shadow(before, ' '), carets, label.empty() ? "" : " ", label);
}

std::string render(const Diagnostic& diagnostic, std::span<const Source> sources) {
  std::string text = cat(diagnostic.severity, ": ", diagnostic.message);
  if (const Source* source = source_of(diagnostic.span, sources)) {
    text += cat("\n  --> ", location(diagnostic.span, *source), diagnostic.context.empty() ? "" : ", ",
                diagnostic.context, excerpt(diagnostic.span, *source, diagnostic.label));
  } else if (!diagnostic.context.empty()) {
    text += cat("\n  --> ", diagnostic.context);
  }
  for (const Span& caller : diagnostic.callers) {
    if (const Source* source = source_of(caller, sources)) {
      text += cat("\nnote: called from ", location(caller, *source), excerpt(caller, *source, ""));
    }
  }
  if (!diagnostic.help.empty()) text += cat("\nhelp: ", diagnostic.help);
  return printable_lines(text);
}

void fail(const Diagnostic& diagnostic, std::span<const Source> sources) {
  const Source* source = source_of(diagnostic.span, sources);
  throw CompileError(render(diagnostic, sources), source ? source->path : "", static_cast<int>(diagnostic.span.line));
}

}  // namespace lanewise::ir
