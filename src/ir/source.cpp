#include "ir/source.h"

#include <algorithm>

#include "ir/excerpt.h"
#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::ir {
namespace {

const Source* source_of(const Span& span, std::span<const Source> sources) {
  return span.line != 0 && span.source < sources.size() ? &sources[span.source] : nullptr;
}

/// `fill` once for each character of `text`. Tabs stay, so that the result lines up under the text.
std::string shadow(std::string_view text, char fill) {
  std::string result;
  for (const char byte : text) {
    const bool continues_character = (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
    if (!continues_character) result += byte == '\t' && fill == ' ' ? '\t' : fill;
  }
  return result;
}

std::string location(const Span& span, const Source& source) {
  return cat(source.path, ':', span.line, " in ", source.function);
}

}  // namespace

std::string excerpt(const Span& span, const Source& source, std::string_view label, char mark) {
  const int64_t index = int64_t{span.line} - source.first_line;
  if (index < 0 || index >= static_cast<int64_t>(source.lines.size())) return "";
  const std::string_view line = source.lines[index];
  const size_t begin = std::min<size_t>(span.column, line.size());
  const size_t end = span.end_line > span.line ? line.size() : std::clamp<size_t>(span.end_column, begin, line.size());
  const std::string number = std::to_string(span.line);
  const std::string carets = end > begin ? shadow(line.substr(begin, end - begin), mark) : std::string(1, mark);
  return cat('\n', number, " | ", line, '\n', shadow(number, ' '), " | ", shadow(line.substr(0, begin), ' '), carets,
             label.empty() ? "" : " ", label);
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
  return text;
}

void fail(const Diagnostic& diagnostic, std::span<const Source> sources) {
  const Source* source = source_of(diagnostic.span, sources);
  throw CompileError(render(diagnostic, sources), source ? source->path : "", static_cast<int>(diagnostic.span.line));
}

}  // namespace lanewise::ir
