// What tuples, ranges, arrays and the iterators over them have in common: a length and items.
#pragma once

#include "frontend/python/builder.h"

namespace lanewise::frontend {

/// A tuple, unless it is too large for each of its numbers to get a variable.
Value checked_tuple(Builder& builder, std::vector<Value> items, std::vector<std::string> names = {});

/// An int64. Fails if `sequence` cannot be iterated.
Expr length_of(Builder& builder, const Value& sequence);
/// The item at an int64 `index` from 0 to the length. The parts of `sequence` may be used many times.
Value item_at(Builder& builder, const Value& sequence, const Expr& index);
/// Whether the items differ in type, so that `item_at` needs a constant index to keep their types.
bool is_mixed(const ValueType& sequence);

/// All items, for unpacking. An array must be told how many are `expected`.
std::vector<Value> unpack(Builder& builder, const Value& sequence, std::optional<size_t> expected = {});

/// `owner[index]`.
Value subscript(Builder& builder, const Value& owner, const Value& index);
/// `owner[index] = value`.
void assign_subscript(Builder& builder, const Value& owner, const Value& index, const Value& value);

}  // namespace lanewise::frontend
