// The expressions of one function.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "codegen/c/arithmetic.h"
#include "codegen/c/code.h"
#include "codegen/c/library.h"
#include "ir/module.h"

namespace lanewise::c {

/// A declared variable, parameter or array.
struct Symbol {
  std::string name;
  Scalar type = Scalar::Buffer;  ///< An integer's may be any that holds its values.
  Scalar pointee = Scalar::UInt8;
  bool is_const = false;        ///< Of what it points to,
  Space space = Space::Global;  ///< and where that is.

  Code code() const { return {.text = name, .type = type, .pointee = pointee, .space = space}; }
};

/// The parameter that holds the size of dynamic shared memory, in a dialect with address spaces.
inline constexpr std::string_view kSharedBytesName = "dynamic_shared_bytes";

/// The symbol's type, as in a declaration.
std::string type_of(const Symbol& symbol, Library& library);

class Expressions {
 public:
  /// A symbol has its name by the time that an expression mentions it.
  Expressions(Library& library, const ir::Function& function, const std::vector<Symbol>& variables,
              const std::vector<Symbol>& buffers)
      : library_(library), arithmetic_(library, function.fastmath), variables_(variables), buffers_(buffers) {}

  Arithmetic& arithmetic() { return arithmetic_; }

  Code print(const ir::Expr& value);
  /// With the C type that the IR gives it, as overloads and variable arguments need.
  Code exactly(const ir::Expr& value) { return arithmetic_.as(print(value), value->type); }
  /// Without the casts that assigning it to `target` implies.
  Code assigned(const ir::Expr& value, const Symbol& target);
  /// `value`, cast if it is a pointer to another type than `target` is.
  Code pointer_for(const Code& value, Symbol target);

  /// The `type` at byte `offset * unit` of `buffer`. If that may be unaligned, its first `unit` bytes.
  Code place(const ir::Expr& buffer, const ir::Expr& offset, int unit, Scalar type, bool is_const);

 private:
  Code translate(const ir::Node& node);
  Code position(ir::Op op, uint32_t axis) const;
  Code global_position(const ir::Node& node);
  Code load(const ir::Node& node);

  Library& library_;
  Arithmetic arithmetic_;
  const std::vector<Symbol>& variables_;
  const std::vector<Symbol>& buffers_;
  const ir::Node* first_index_ = nullptr;  ///< Of the access that is being printed, if it may be wrapped roughly.
};

}  // namespace lanewise::c
