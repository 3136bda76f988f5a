// The IR's arithmetic in C: the plain operator wherever ranges show that it means the same, with the fewest casts.
#pragma once

#include <string_view>
#include <vector>

#include "codegen/c/code.h"
#include "codegen/c/library.h"
#include "ir/expr.h"

namespace lanewise::c {

class Arithmetic {
 public:
  Arithmetic(Library& library, bool fastmath) : library_(library), fastmath_(fastmath) {}

  Code integer(ir::Wide value, Scalar type) const;
  Code real(double value, Scalar type);

  /// `value` with exactly this C type, as by a cast.
  Code as(const Code& value, Scalar type);

  /// A node that only computes, given its operands.
  Code apply(const ir::Node& node, std::vector<Code> operands);
  /// `type` holds both values.
  Code compare(Code left, std::string_view symbol, Code right, Scalar type);

 private:
  Code literal(ir::Wide value, Scalar c_type, bool in_hex) const;
  Code on_floats(const ir::Node& node, std::vector<Code> operands);
  Code on_integers(const ir::Node& node, std::vector<Code> operands);
  Code binary(const ir::Node& node, Code left, Code right);
  Code divide(const ir::Node& node, Code left, Code right);
  Code floor_divide(const ir::Node& node, const Code& left, const Code& right);
  Code unary(const ir::Node& node, const Code& value);
  Code shift(const ir::Node& node, const Code& value, const Code& count);
  Code convert(const ir::Node& node, const Code& value);
  Code bitcast(const Code& value, Scalar from, Scalar to);
  /// Casts what it must for C to compute with both in `type`.
  void unify(Code& left, Code& right, Scalar type);

  Library& library_;
  bool fastmath_;
};

}  // namespace lanewise::c
