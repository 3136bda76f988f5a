// The one table of everything that the language has built in. A row is named for what it is in Python ("math.sin",
// "array.shape") or in numba.cuda ("cuda.atomic.add"); other spellings of the language map onto the same rows.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/python/host.h"

namespace lanewise::frontend {

class Builder;
class Invocation;

struct Intrinsic {
  std::string name;
  std::vector<syntax::Parameter> parameters;
  /// Checks the arguments' types and builds the result.
  std::function<Value(Invocation&)> lower;
  bool is_property = false;  ///< Mentioning it evaluates it, as with `threadIdx` and `shape`.
};

/// As users write it.
std::string display_name(const Intrinsic& intrinsic);

Value invoke(Builder& builder, const Intrinsic& intrinsic, std::vector<Argument> arguments);

}  // namespace lanewise::frontend
