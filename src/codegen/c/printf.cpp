#include "ir/printf.h"

#include <algorithm>
#include <deque>
#include <span>

#include "codegen/c/function.h"
#include "support/text.h"

namespace lanewise::c {

std::string FunctionPrinter::as_format(std::string_view text) {
  std::string format;
  for (const char character : text) {
    if (character != '\0') format.append(character == '%' ? 2 : 1, character);
  }
  return format;
}

void FunctionPrinter::print_formatted(const ir::Perform& output) {
  const ir::Site& site = unit_.module.sites[output.site];
  const std::vector<ir::Expr>& words = output.operands;
  const auto item_at = [&](size_t index) { return static_cast<ir::PrintfItem>(*ir::integer_value(words[index])); };
  if (item_at(0) != ir::PrintfItem::Literal)
    ir::fail({"on this device, the format of `printf` must be a literal", site.span}, unit_.module.sources);

  struct Argument {
    ir::Expr word;
    std::string text = "\"(null)\"";
  };
  std::deque<Argument> arguments;
  for (size_t next = 1; next < words.size();) {
    const ir::PrintfItem item = item_at(next++);
    if (item == ir::PrintfItem::Literal) {
      arguments.push_back({ir::int64(1), quoted(site.pieces[next])});
      continue;
    }
    Argument& argument = arguments.emplace_back(Argument{words[next++]});
    if (item != ir::PrintfItem::Text) continue;
    const std::string name = unit_.names.declare("text");
    const std::string parts = join(std::span(words).subspan(next, ir::kPrintfTextWords), ", ",
                                   [&](const ir::Expr& word) { return expressions_.exactly(word).text; });
    next += ir::kPrintfTextWords;
    writer_.line(cat("const ", unit_.library.type_name(Scalar::UInt64), ' ', name, "[] = {", parts, "};"));
    argument.text = cat('(', expressions_.print(argument.word).text, ") ? (const char*)", name, " : ", argument.text);
  }

  std::string format, values;
  const auto pass = [&](char kind, Scalar type) {
    if (arguments.empty()) arguments.push_back({ir::int64(0)});
    const auto& [word, text] = arguments.front();
    const ir::Expr value = is_float(type) ? bitcast(convert(word, Scalar::UInt64), type) : convert(word, type);
    values += cat(", ", kind == 's' ? text : expressions_.exactly(value).text);
    arguments.pop_front();
  };
  for (const ir::Conversion& conversion : ir::parse_format(site.pieces[1])) {
    const auto& [before, options, length, kind] = conversion;
    format += as_format(before);
    if (kind == 0) break;
    for (auto stars = std::ranges::count(options, '*'); stars > 0; --stars) pass('d', Scalar::Int32);
    const bool is_whole = conversion.takes_integer(), is_long = conversion.takes_long();
    const std::string longest(unit_.library.dialect().int64_suffix.size(), 'l');
    format += cat('%', options, is_long ? longest : is_whole ? length : "", kind);
    pass(kind, is_long || kind == 'p' ? Scalar::UInt64 : is_whole || kind == 'c' ? Scalar::Int32 : Scalar::Float64);
  }
  writer_.line(cat(unit_.library.function(ir::Op::Print), '(', quoted(format), values, ");"));
}

}  // namespace lanewise::c
