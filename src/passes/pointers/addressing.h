// The form in which a front end for a language with pointers hands a function to the passes of this folder.
//
// Every object is a buffer, and every pointer is an int64: the `Address` of a buffer plus some bytes, or any other
// number. Every access goes to `kMemory` with a unit of 1, so its offset is an address, and it must be aligned.
#pragma once

#include <optional>

#include "ir/expr.h"
#include "ir/indices.h"
#include "ir/module.h"
#include "support/sizes.h"

namespace lanewise::passes {

/// The global buffer that starts at address 0.
inline constexpr ir::BufferId kMemory = 0;

inline ir::Expr address_of(ir::BufferId id) { return ir::make(ir::Op::Address, {ir::buffer(id)}); }
inline ir::Expr displace(const ir::Expr& address, int64_t bytes) {
  return ir::make(ir::Op::Add, {address, ir::int64(bytes)});
}

inline bool can_hold_address(Scalar type) { return is_integer(type) && size_of(type) == 8; }
inline bool keeps_address(const ir::Node& node) {
  return node.op == ir::Op::Convert && can_hold_address(node.type) && can_hold_address(node.operands[0]->type);
}

/// `address` with plain arithmetic for its elements. A pointer that is only computed may leave its row.
inline ir::Expr without_axes(const ir::Expr& address) {
  const std::vector<ir::Expr>& operands = address->operands;
  if (address->op == ir::Op::Add || address->op == ir::Op::Mul)
    return ir::with_operands(address, {without_axes(operands[0]), without_axes(operands[1])});
  if (address->op != ir::Op::Element) return address;
  ir::Expr offset = operands[0];
  for (size_t axis = 1; axis < operands.size(); axis += 3)
    offset = ir::make(ir::Op::Add, {offset, ir::make(ir::Op::Mul, {ir::as_int64(operands[axis]), operands[axis + 2]})});
  return offset;
}

/// An element of a declared array whose indices are all constants within their axes is a constant.
inline ir::Expr fold_element(const ir::Expr& element) {
  for (size_t axis = 1; axis < element->operands.size(); axis += 3) {
    const std::optional<ir::Wide> index = integer_value(element->operands[axis]);
    if (!index || *index >= element->operands[axis + 1]->range.low) return element;
  }
  return without_axes(element);
}

struct FixedPlace {
  ir::BufferId buffer;
  int64_t offset;
  auto operator<=>(const FixedPlace&) const = default;
};

/// If `value` is written as the address of a buffer plus constants.
inline std::optional<FixedPlace> fixed_place(const ir::Expr& value) {
  if (value->op == ir::Op::Address) return FixedPlace{value->operands[0]->id, 0};
  if (keeps_address(*value)) return fixed_place(value->operands[0]);
  const std::optional<ir::Wide> bytes = value->op == ir::Op::Add ? integer_value(value->operands[1]) : std::nullopt;
  std::optional<FixedPlace> place = bytes ? fixed_place(value->operands[0]) : std::nullopt;
  if (place) place->offset = static_cast<int64_t>(place->offset + *bytes);
  return place;
}

}  // namespace lanewise::passes
