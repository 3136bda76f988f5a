// Choosing among the signatures that a kernel or a ufunc declares.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "bindings/language/lowering.h"
#include "bindings/launch/type_code.h"

namespace lanewise::bindings {

struct Match {
  std::vector<Type> types;      ///< What the kernel is typed for.
  std::vector<Scalar> numbers;  ///< The type that each number among the arguments must be converted to.
};

/// The declared signature that takes arguments with `codes` at the least cost in conversions, the first if several do.
std::optional<Match> best_match(std::span<const Signature> declared, std::span<const TypeCode> codes);

struct UfuncInput {
  DType element;
  bool is_array;
};

/// The same choice among the input types of a ufunc's loops. An array's elements may be converted, but with no loss.
std::optional<size_t> best_loop(std::span<const std::vector<DType>> declared, std::span<const UfuncInput> inputs);

}  // namespace lanewise::bindings
