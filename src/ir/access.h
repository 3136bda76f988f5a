// One view of loads, stores and atomics, for passes, code generators and tools.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/walk.h"

namespace lanewise::ir {

/// Refers to the expressions that it was made from.
struct Access {
  enum class Kind : uint8_t { Load, Store, Atomic };

  Kind kind;
  const Expr& buffer;
  const Expr& offset;
  Scalar type;  ///< Of the value that is read or written.
  int unit;     ///< The bytes that `offset` counts.
  SiteId site;
  bool in_bounds;  ///< Something else has guarded it already.

  Access(Kind kind, const Expr& buffer, const Expr& offset, Scalar type, int unit, SiteId site = 0)
      : kind(kind), buffer(buffer), offset(offset), type(type), unit(unit), site(site), in_bounds(false) {}
  explicit Access(const Node& load)
      : kind(Kind::Load),
        buffer(load.operands[0]),
        offset(load.operands[1]),
        type(load.type),
        unit(load.unit),
        site(load.id),
        in_bounds(load.in_bounds) {}
  explicit Access(const Perform& write)
      : kind(effect_of(write.op) == Effect::Atomic ? Kind::Atomic : Kind::Store),
        buffer(write.operands[0]),
        offset(write.operands[1]),
        type(write.operands[2]->type),
        unit(write.unit),
        site(write.site),
        in_bounds(write.in_bounds) {}

  bool reads() const { return kind != Kind::Store; }
  bool writes() const { return kind != Kind::Load; }
  int width() const { return size_of(type); }
  /// Needs the access to name its buffer, as all do after `resolve_buffers`.
  BufferId buffer_id() const { return buffer->id; }
  /// The bytes that it may touch, counted from the buffer's first element.
  Interval bytes() const { return {offset->range.low * unit, offset->range.high * unit + width() - 1}; }
  /// Whether the two are written alike. They reach the same bytes while the offset's variables keep their values.
  bool has_place_of(const Access& other) const {
    return unit == other.unit && type == other.type && equal(buffer, other.buffer) && equal(offset, other.offset);
  }
};

inline std::optional<Access> access_of(const Expr& value) {
  return accesses_memory(value->op) ? std::optional(Access(*value)) : std::nullopt;
}

/// The store or atomic that `statement` is, and not the loads among its operands.
inline std::optional<Access> access_of(const Statement& statement) {
  const auto* perform = statement.as<Perform>();
  return perform != nullptr && accesses_memory(perform->op) ? std::optional(Access(*perform)) : std::nullopt;
}

/// Calls `visit(access)` on the accesses of `statement` itself, its loads first, but not on those of nested blocks.
void for_each_access(const Statement& statement, auto&& visit) {
  for_each_operand(statement, [&](const Expr& root) {
    for_each_node(root, [&](const Expr& node) {
      if (node->op == Op::Load) visit(Access(*node));
    });
  });
  if (const std::optional<Access> write = access_of(statement)) visit(*write);
}

void for_each_access(const Block& block, auto&& visit) {
  for_each_statement(block, [&](const Statement& statement) { for_each_access(statement, visit); });
}

}  // namespace lanewise::ir
