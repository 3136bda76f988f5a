// The members that the text spells as `name=value`, or as `name` alone for a bool, and leaves out while they have their
// defaults. The printer and the parser share these lists. Each takes its structure apart, so a new member stops the
// build until the text has a place for it.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "ir/module.h"

namespace lanewise::ir::text {

constexpr std::array<std::string_view, 5> names_of(Space /*unused*/) {
  return {"global", "shared", "local", "constant", "generic"};
}
constexpr std::array<std::string_view, 3> names_of(Order /*unused*/) { return {"C", "F", "any"}; }
constexpr std::array<std::string_view, 3> names_of(IndexSpace::Item /*unused*/) { return {"none", "item", "nd_item"}; }

template <class Choice>
concept Named = requires(Choice choice) { names_of(choice); };

/// A string that is written in hexadecimal.
template <class String>
struct Hex {
  String& bytes;
};

template <class Given, class Wanted>
concept MaybeConst = std::is_same_v<std::remove_const_t<Given>, Wanted>;

// `each(name, member)` has a default of zero or empty, and `each(name, member, usual)` another. Members that have a
// place in the syntax are not listed.

void attributes(MaybeConst<Options> auto& options, auto&& each) {
  auto& [debug, debuggable, lineinfo, max_registers, max_threads, min_blocks, is_cpp] = options;
  each("debug", debug);
  each("debuggable", debuggable);
  each("lineinfo", lineinfo);
  each("max_registers", max_registers);
  each("max_threads", max_threads);
  each("min_blocks", min_blocks);
  each("cpp", is_cpp);
}

void attributes(MaybeConst<IndexSpace> auto& space, auto&& each) {
  auto& [dimensions, item, is_guarded, is_folded] = space;
  each("dimensions", dimensions, 1);
  each("item", item);
  each("guarded", is_guarded);
  each("folded", is_folded);
}

void attributes(MaybeConst<ArrayType> auto& array, auto&& each) {
  auto& [element, ndim, order, unit, space] = array;
  each("ndim", ndim, 1);
  each("order", order);
  each("unit", unit, element.alignment());
  each("space", space);
}

void attributes(MaybeConst<Buffer> auto& buffer, auto&& each) {
  auto& [name, space, element, bytes, alignment, is_dynamic, owner, contents, span] = buffer;
  Hex<std::remove_reference_t<decltype((contents))>> data = {contents};
  each("bytes", bytes);
  each("alignment", alignment, 16);
  each("dynamic", is_dynamic);
  each("owner", owner);
  each("at", span);
  each("contents", data);
}

void attributes(MaybeConst<Site> auto& site, auto&& each) {
  auto& [span, name, pieces, exception, caller] = site;
  each("at", span);
  each("name", name);
  each("pieces", pieces);
  each("exception", exception);
  each("caller", caller);
}

void attributes(MaybeConst<Source> auto& source, auto&& each) {
  auto& [path, function, first_line, lines, module] = source;
  each("path", path);
  each("function", function);
  each("module", module);
  each("first_line", first_line, 1);
}

void attributes(MaybeConst<Function> auto& function, auto&& each) {
  auto& [name, docstring, span, variables, parameters, results, locals, body, fastmath, always_inline, instruction] =
      function;
  each("fastmath", fastmath);
  each("inline", always_inline);
  each("instruction", instruction);
  each("doc", docstring);
  each("at", span);
}

void attributes(MaybeConst<Variable> auto& variable, auto&& each) {
  auto& [name, type, pointee, space, is_predicate, joins_integers] = variable;
  each("pointee", pointee, Scalar::UInt8);
  each("space", space, Space::Generic);
  each("predicate", is_predicate);
  each("joins_integers", joins_integers);
}

void attributes(MaybeConst<Local> auto& local, auto&& each) {
  auto& [name, type, parts, is_parameter] = local;
  each("parameter", is_parameter);
}

/// Of a node with operands. The id of a leaf is part of its name.
void attributes(MaybeConst<Node> auto& node, auto&& each) {
  auto& [op, type, exact, in_bounds, unit, id, real, range, operands] = node;
  each("exact", exact);
  each("in_bounds", in_bounds);
  each("unit", unit, accesses_memory(op) ? size_of(type) : 0);
  each("site", id);
}

void attributes(MaybeConst<Perform> auto& perform, auto&& each) {
  auto& [op, operands, result, site, unit, in_bounds] = perform;
  each("in_bounds", in_bounds);
  each("unit", unit, accesses_memory(op) ? size_of(operands.back()->type) : 0);
  each("site", site);
}

void attributes(MaybeConst<Return> auto& exit, auto&& each) {
  auto& [values, outward] = exit;
  each("outward", outward);
}

/// Whether a name needs no quotes.
constexpr bool is_word_character(char character) {
  const char lower = static_cast<char>(character | ' ');
  return (lower >= 'a' && lower <= 'z') || (character >= '0' && character <= '9') || character == '_';
}

}  // namespace lanewise::ir::text
