#pragma once

#include <algorithm>
#include <concepts>
#include <limits>
#include <utility>

#include "ir/instructions.h"
#include "ir/text/attributes.h"
#include "ir/text/scanner.h"
#include "support/text.h"

namespace lanewise::ir::text {

/// Of blocks, expressions and types together. Passes make no deeper module of the deepest that a front end accepts.
inline constexpr int kMaxDepth = 20'000;

/// Reads the values that mean the same in any module.
class Reader : public Scanner {
 public:
  using Scanner::Scanner;

  template <class Value>
  Value next() {
    Value value = {};
    read(value);
    return value;
  }

  /// Calls `read_item` for each item of a list that ends with `close`.
  void list(std::string_view close, auto&& read_item) {
    if (accept(close)) return;
    do read_item();
    while (accept(","));
    expect(close);
  }

  void set_defaults(auto& structure) {
    text::attributes(structure, []<class Member>(std::string_view /*name*/, Member& member, const auto&... usual) {
      ((member = static_cast<Member>(usual)), ...);
    });
  }

  /// Says whether one came next.
  bool attribute(auto& structure) {
    bool found = false;
    text::attributes(structure, [&]<class Member>(std::string_view name, Member& member, const auto&... /*usual*/) {
      if (found || !(found = accept_keyword(name))) return;
      if constexpr (std::is_same_v<Member, bool>) {
        member = true;
      } else {
        expect("=");
        read(member);
      }
    });
    return found;
  }

  void attributes(auto& structure) {
    while (attribute(structure)) continue;
  }

  void require_attribute(auto& structure) {
    if (!attribute(structure)) fail("unknown attribute");
  }

  auto nested(auto&& read_inner) {
    if (++depth_ > kMaxDepth) fail(cat("this is nested more than ", kMaxDepth, " deep"));
    auto inner = read_inner();
    --depth_;
    return inner;
  }

 private:
  template <std::integral Integer>
  void read(Integer& value) {
    value = static_cast<Integer>(integer({std::numeric_limits<Integer>::min(), std::numeric_limits<Integer>::max()}));
  }

  void read(std::string& value) { value = quoted(); }
  void read(Hex<std::string>& data) { data.bytes = hexadecimal(); }

  void read(std::vector<std::string>& pieces) {
    expect("[");
    list("]", [&] { pieces.push_back(quoted()); });
  }

  template <Named Choice>
  void read(Choice& choice) {
    const auto names = names_of(choice);
    const auto found = std::ranges::find(names, word());
    if (found == names.end()) fail(cat("expected one of ", join(names, ", ")));
    choice = static_cast<Choice>(found - names.begin());
  }

  void read(Scalar& type) {
    const std::string_view name = word();
    const std::optional<Scalar> found = name == name_of(Scalar::Buffer) ? Scalar::Buffer : scalar_named(name);
    if (!found) fail("expected a type");
    type = *found;
  }

  void read(const Instruction*& instruction) {
    instruction = instruction_named(quoted());
    if (instruction == nullptr) fail("unknown instruction");
  }

  void read(Span& span) {
    read(span.line);
    if (accept("/")) span.source = std::exchange(span.line, next<uint32_t>());
    for (const auto& [before, part] : {std::pair(":", &span.column), {"-", &span.end_line}, {":", &span.end_column}}) {
      expect(before);
      read(*part);
    }
  }

  void read(DType& element) {
    if (!accept("record(")) {
      element = next<Scalar>();
      return;
    }
    Record record = {.size = next<int64_t>()};
    while (accept(",")) {
      Field& field = record.fields.emplace_back(Field{.name = quoted()});
      expect(":");
      field.type = nested([&] { return next<DType>(); });
      field.shape = extents();
      expect("offset=");
      read(field.offset);
    }
    expect(")");
    element = DType(std::move(record));
  }

  void read(Type& type) {
    if (accept("array(")) {
      ArrayType array = {next<DType>()};
      set_defaults(array);
      while (accept(",")) require_attribute(array);
      expect(")");
      type = std::move(array);
    } else if (accept("(")) {
      TupleType tuple;
      list(")", [&] {
        if (peek() == '"') tuple.names.push_back(label());
        tuple.items.push_back(nested([&] { return next<Type>(); }));
      });
      type = std::move(tuple);
    } else if (!accept_keyword("None")) {
      type = next<Scalar>();
    }
  }

  void read(Variable& variable) {
    read(variable.type);
    if (accept("<")) list(">", [&] { require_attribute(variable); });
  }

 public:
  /// Such as "[4][8]".
  std::vector<int64_t> extents() {
    std::vector<int64_t> shape;
    for (; accept("["); expect("]")) shape.push_back(next<int64_t>());
    return shape;
  }

  /// A string and a colon.
  std::string label() {
    std::string text = quoted();
    expect(":");
    return text;
  }

 private:
  int depth_ = 0;
};

}  // namespace lanewise::ir::text
