// Values on their way to the types that a function declares.
#pragma once

#include <optional>
#include <vector>

#include "frontend/python/builder.h"

namespace lanewise::frontend {

/// The type that an `actual` value has once it is converted to a `declared` one; absent if it cannot be. An array keeps
/// its own, which says more.
std::optional<ValueType> declared_as(const ValueType& actual, const ValueType& declared);

/// Converts `values` to the nearest of the function's signatures, and gives that one's result type.
std::optional<ValueType> apply_signature(Builder& builder, const Definition& definition, std::vector<Value>& values);

}  // namespace lanewise::frontend
