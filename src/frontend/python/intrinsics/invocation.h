// What the rows of the table are written with.
#pragma once

#include <map>

#include "frontend/python/arguments.h"
#include "frontend/python/conversion.h"
#include "frontend/python/intrinsics/table.h"
#include "frontend/python/promotion.h"
#include "support/text.h"

namespace lanewise::frontend {

/// A call of an intrinsic. Each accessor takes a parameter's position, and fails at an argument of the wrong kind.
class Invocation {
 public:
  Invocation(Builder& builder, const Intrinsic& intrinsic, std::vector<std::optional<Argument>> arguments)
      : builder(builder), intrinsic_(intrinsic), arguments_(std::move(arguments)) {}

  bool is_given(size_t k) const { return arguments_[k].has_value(); }
  /// False if the argument is left out or None.
  bool has(size_t k) const { return arguments_[k] && !arguments_[k]->value.type.is<NoneType>(); }
  const Value& exact(size_t k) const { return arguments_[k]->value; }
  /// As by `plain`.
  const Value& operator[](size_t k);
  /// As by `numeric`, which later accessors then see too.
  const Value& number(size_t k);
  const Expr& real(size_t k);
  const Expr& integer(size_t k);
  Expr as(size_t k, Scalar type) { return convert_number(builder, frontend::number(real(k)), type); }
  View array(size_t k);
  DType dtype(size_t k);
  int64_t constant(size_t k);
  /// The first arguments, converted to the nearest of `overloads`.
  std::vector<Expr> resolved(std::span<const Overload> overloads);

  /// The same call with other values for the first arguments.
  Invocation with(const std::vector<Value>& values) const;
  [[noreturn]] void reject(size_t k, const std::string& expected, std::string help = {}) const;

  Builder& builder;

 private:
  const Intrinsic& intrinsic_;
  std::vector<std::optional<Argument>> arguments_;
};

using Lowering = std::function<Value(Invocation&)>;

class Table {
 public:
  /// `parameters` is a list of names, such as "shape dtype alignment?" or "*values sep?". A "?" marks a default.
  void add(const std::string& name, std::string_view parameters, Lowering lower);
  void add_property(const std::string& name, std::string_view parameters, Lowering lower);
  void alias(const std::string& name, const std::string& original);

  std::map<std::string, Intrinsic, std::less<>> rows;
};

// One for each file of rows, in this order: later ones may alias earlier rows.
void add_builtins(Table& table);
void add_print(Table& table);
void add_math(Table& table);
void add_numpy(Table& table);
void add_attributes(Table& table);
void add_reductions(Table& table);
void add_threads(Table& table);
void add_memory(Table& table);
void add_libdevice(Table& table);
void add_encodings(Table& table);
void add_tiles(Table& table);
void add_sycl(Table& table);
void add_pyccel(Table& table);

/// A function of the maths library on operands of one float type. float16 is computed in float32.
Expr library_call(Op op, std::vector<Expr> operands);
/// Python's `min` or `max` of two numbers, in their common type: `a`, unless `b` is strictly beyond it.
Value extreme(Builder& builder, Op op, const Value& a, const Value& b);
/// `abs(value)`.
Value magnitude(const Value& value);

}  // namespace lanewise::frontend
