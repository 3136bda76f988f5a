#include "frontend/python/intrinsics/table.h"

#include <algorithm>

#include "frontend/python/advice.h"
#include "frontend/python/encodings/encoded.h"
#include "frontend/python/intrinsics/invocation.h"

namespace lanewise::frontend {
namespace {

const Table& the_table() {
  static const Table table = [] {
    Table rows;
    for (const auto add : {add_builtins, add_print, add_math, add_numpy, add_attributes, add_reductions, add_threads,
                           add_memory, add_libdevice, add_encodings, add_tiles, add_sycl, add_pyccel}) {
      add(rows);
    }
    return rows;
  }();
  return table;
}

std::vector<syntax::Parameter> parse_parameters(std::string_view text) {
  using Kind = syntax::Parameter::Kind;
  std::vector<syntax::Parameter> parameters;
  for (Kind kind = Kind::Positional; !text.empty();) {
    std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    const bool is_rest = word.starts_with('*'), has_default = word.ends_with('?');
    word = word.substr(is_rest ? 1 : 0, word.size() - (is_rest || has_default ? 1 : 0));
    parameters.push_back({std::string(word), is_rest ? Kind::Rest : kind, has_default});
    if (is_rest) kind = Kind::KeywordOnly;
  }
  return parameters;
}

}  // namespace

void Table::add(const std::string& name, std::string_view parameters, Lowering lower) {
  rows[name] = {name, parse_parameters(parameters), std::move(lower)};
}

void Table::add_property(const std::string& name, std::string_view parameters, Lowering lower) {
  rows[name] = {name, parse_parameters(parameters), std::move(lower), true};
}

void Table::alias(const std::string& name, const std::string& original) {
  (rows[name] = rows.at(original)).name = name;
}

const Intrinsic* find_intrinsic(std::string_view name) {
  const auto found = the_table().rows.find(name);
  return found == the_table().rows.end() ? nullptr : &found->second;
}

std::vector<std::string> intrinsic_names(std::string_view prefix) {
  std::vector<std::string> names;
  const auto& rows = the_table().rows;
  for (auto row = rows.lower_bound(prefix); row != rows.end() && row->first.starts_with(prefix); ++row) {
    if (row->first[prefix.size()] != '_') names.push_back(row->first.substr(prefix.size()));
  }
  return names;
}

const std::string& intrinsic_name(const Intrinsic& intrinsic) { return intrinsic.name; }

std::string display_name(const Intrinsic& intrinsic) {
  constexpr std::string_view kBuiltins = "builtins.";
  return intrinsic.name.substr(intrinsic.name.starts_with(kBuiltins) ? kBuiltins.size() : 0);
}

Value invoke(Builder& builder, const Intrinsic& intrinsic, std::vector<Argument> arguments) {
  Invocation call(builder, intrinsic,
                  match_arguments(builder, display_name(intrinsic), intrinsic.parameters, std::move(arguments)));
  return intrinsic.lower(call);
}

const Value& Invocation::operator[](size_t k) {
  Value& value = arguments_[k]->value;
  return value = plain(builder, std::move(value));
}

const Value& Invocation::number(size_t k) {
  arguments_[k]->value = numeric(builder, exact(k));
  if (!exact(k).type.is<Scalar>()) {
    reject(k, "a number", advice_for_number(exact(k).type));
  }
  return exact(k);
}

const Expr& Invocation::real(size_t k) {
  if (is_complex(number(k).scalar())) reject(k, "a real number", "cmath has the functions of complex numbers");
  return exact(k).real();
}

const Expr& Invocation::integer(size_t k) {
  if (!is_integral(number(k).scalar())) reject(k, "an integer");
  return exact(k).real();
}

View Invocation::array(size_t k) {
  if (!(*this)[k].type.is<ArrayType>())
    reject(k, "an array", exact(k).type.is<Scalar>() ? "pass the array itself, and not one of its elements" : "");
  return view_of(exact(k));
}

DType Invocation::dtype(size_t k) {
  const ValueType& type = (*this)[k].type;
  if (type.is<DType>()) return *type.as<DType>();
  const std::string name = type.is<Text>()               ? type.as<Text>()->text
                           : type.is<const Intrinsic*>() ? display_name(**type.as<const Intrinsic*>())
                                                         : "";
  if (name == "int") return Scalar::Int64;
  if (name == "float") return Scalar::Float64;
  if (name == "complex") return Scalar::Complex128;
  if (name == "boolean" || name == "bool_") return Scalar::Bool;
  if (const std::optional<ir::Encoding> encoding = ir::encoding_named(name)) return ir::encoded_element(*encoding);
  const std::optional<Scalar> scalar = scalar_named(name);
  if (!scalar || *scalar == Scalar::Buffer)
    reject(k, "a type such as float32", "write numba.float32, np.int64 or the like");
  return *scalar;
}

int64_t Invocation::constant(size_t k) {
  const std::optional<ir::Wide> value = builder.required_integer(integer(k));
  if (!value) reject(k, "a constant");
  return static_cast<int64_t>(*value);
}

std::vector<Expr> Invocation::resolved(std::span<const Overload> overloads) {
  std::vector<Scalar> types(overloads[0].size());
  for (size_t k = 0; k < types.size(); ++k) types[k] = real(k)->type;
  const Overload chosen = *resolve(types, overloads);
  std::vector<Expr> operands(types.size());
  for (size_t k = 0; k < types.size(); ++k) operands[k] = as(k, chosen[k]);
  return operands;
}

Invocation Invocation::with(const std::vector<Value>& values) const {
  Invocation copy = *this;
  for (size_t k = 0; k < values.size(); ++k) copy.arguments_[k]->value = values[k];
  return copy;
}

void Invocation::reject(size_t k, const std::string& expected, std::string help) const {
  throw Failure({cat(display_name(intrinsic_), intrinsic_.is_property ? "" : "()", " expects ", expected, " as '",
                     intrinsic_.parameters[k].name, '\''),
                 arguments_[k]->span, cat("this is ", describe(exact(k).type)), std::move(help)});
}

}  // namespace lanewise::frontend
