// The types and functions that printed code names, and the helpers that it therefore needs.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "codegen/c/dialect.h"
#include "ir/ops.h"

namespace lanewise::c {

class Library {
 public:
  explicit Library(const Dialect& dialect) : dialect_(dialect) {}

  const Dialect& dialect() const { return dialect_; }
  std::string type_name(Scalar type);

  /// The name of the routine that does `job` for `type`, if there is one.
  std::optional<std::string> find(std::string_view job, Scalar type);
  /// Likewise, for a routine that every dialect has.
  std::string routine(std::string_view job, Scalar type = Scalar::Int32);
  /// The function that does `op` on operands of `type`.
  std::string function(ir::Op op, Scalar type = Scalar::Int32);

  /// Whether a routine has this name for some type.
  bool has_name(std::string_view name) const;

  /// The helpers named so far, each after those that it uses.
  const std::string& definitions() const { return definitions_; }

 private:
  std::string expand(std::string_view pattern, Scalar type, std::string_view name);

  const Dialect& dialect_;
  std::set<std::string> defined_;
  std::string definitions_;
};

}  // namespace lanewise::c
