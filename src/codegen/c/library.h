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
  /// The type of an array's elements, with all its qualifiers.
  std::string element_name(Scalar type, Space space, bool is_const);

  /// What OpenCL's compilers must be told of a kernel's memory, and NVIDIA's takes for granted.
  struct Caution {
    bool is_volatile = false;  ///< Threads read what others have written before a fence.
    bool may_alias = false;    ///< The same bytes are used as several types.
  };
  void set_caution(Caution caution) { caution_ = caution; }

  /// The name of the routine that does `job` for `type`, if there is one.
  std::optional<std::string> find(std::string_view job, Scalar type, Space space = Space::Global);
  /// Likewise, for a routine that every dialect has.
  std::string routine(std::string_view job, Scalar type = Scalar::Int32, Space space = Space::Global);
  /// The function that does `op` on operands of `type`.
  std::string function(ir::Op op, Scalar type = Scalar::Int32, Space space = Space::Global);

  /// Whether a routine has this name for some type.
  bool has_name(std::string_view name) const;

  /// The helpers named so far, each after those that it uses.
  const std::string& definitions() const { return definitions_; }

 private:
  std::string expand(std::string_view pattern, Scalar type, Space space, std::string_view name);

  const Dialect& dialect_;
  Caution caution_;
  std::set<std::string> defined_;
  std::string definitions_;
};

}  // namespace lanewise::c
