#include "ir/text/parser.h"

#include <algorithm>

#include "ir/text/function_parser.h"
#include "ir/text/reader.h"
#include "support/text.h"

namespace lanewise::ir {
namespace text {
namespace {

/// Appends to one of the module's tables, whose entries must come in the order of their numbers.
auto& add_numbered(Reader& in, auto& table) {
  if (in.next<uint32_t>() != table.size()) in.fail(cat("expected the number ", table.size()));
  return table.emplace_back();
}

auto& add_named(Reader& in, std::string_view sigil, auto& table) {
  std::string name = in.name();
  in.expect(sigil);
  auto& entry = add_numbered(in, table);
  entry.name = std::move(name);
  return entry;
}

void parse_buffer(Reader& in, Module& module) {
  const auto spaces = names_of(Space());
  const auto space = std::ranges::find_if(spaces, [&](std::string_view name) { return in.accept_keyword(name); });
  if (space == spaces.end()) in.fail("expected a kernel, a function, a buffer or another declaration");
  Buffer& buffer = add_named(in, "@", module.buffers);
  buffer.space = static_cast<Space>(space - spaces.begin());
  in.expect(":");
  buffer.element = in.next<Scalar>();
  in.attributes(buffer);
}

void parse_declaration(Reader& in, Module& module) {
  if (in.accept_keyword("options")) {
    in.attributes(module.options);
  } else if (in.accept_keyword("index_space")) {
    in.attributes(module.index_space.emplace());
  } else if (in.accept_keyword("argument")) {
    module.argument_names.push_back(in.label());
    module.argument_types.push_back(in.next<Type>());
  } else if (in.accept_keyword("shared_argument")) {
    const auto position = in.next<size_t>();
    in.expect(":");
    module.shared_arguments.push_back({in.next<DType>(), in.extents(), position});
  } else if (in.accept_keyword("phrase")) {
    module.vocabulary.push_back({in.label(), in.quoted()});
  } else if (in.accept_keyword("site")) {
    in.attributes(add_numbered(in, module.sites));
  } else if (in.accept_keyword("source")) {
    in.attributes(add_numbered(in, module.sources));
  } else if (in.peek() == '"' && !module.sources.empty()) {
    module.sources.back().lines.push_back(in.quoted());
  } else {
    parse_buffer(in, module);
  }
  in.end_line();
}

}  // namespace
}  // namespace text

Module parse(std::string_view text, std::string_view path) {
  text::Reader in(text, path);
  Module module;
  bool names_site = false;
  while (!in.is_at_end()) {
    if (in.accept_keyword(module.functions.empty() ? "kernel" : "function")) {
      text::add_named(in, "#", module.functions);
      names_site |= text::parse_function(in, module);
    } else {
      text::parse_declaration(in, module);
    }
  }
  if (module.functions.empty()) in.fail("expected a kernel");
  // A test of a pass rarely cares about sites.
  if (names_site && module.sites.empty()) module.sites.emplace_back();
  return module;
}

}  // namespace lanewise::ir
