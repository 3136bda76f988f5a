#include "bindings/launch/type_code.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <limits>
#include <string>

#include "lanewise/error.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;

/// Numbers the values that it sees, from 1.
template <class Value>
class Table {
 public:
  uint32_t number_of(const Value& value) {
    const auto position = static_cast<size_t>(std::find(values_.begin(), values_.end(), value) - values_.begin());
    if (position == values_.size()) values_.push_back(value);
    return position + 1;
  }
  size_t size() const { return values_.size(); }
  const Value& at(uint32_t number) const { return values_[number - 1]; }

 private:
  std::vector<Value> values_;
};

Table<DType> records;
Table<std::vector<std::string>> field_names;
Table<frontend::LocalAccessor> accessors;
Table<PyObject*> enumerations;

Type take_type(std::span<const TypeCode>& codes) {
  const TypeCode code = codes.front();
  codes = codes.subspan(1);
  switch (code.kind) {
    case TypeCode::Kind::None: return NoneType();
    case TypeCode::Kind::Number: return code.scalar;
    case TypeCode::Kind::Array:
      return ArrayType{code.table_entry != 0 ? records.at(code.table_entry) : DType(code.scalar), code.ndim,
                       code.is_c         ? Order::C
                       : code.is_fortran ? Order::Fortran
                                         : Order::Any,
                       code.unit};
    case TypeCode::Kind::Tuple: break;
  }
  TupleType tuple;
  for (uint32_t i = 0; i < code.items; ++i) tuple.items.push_back(take_type(codes));
  if (code.table_entry != 0) tuple.names = field_names.at(code.table_entry);
  return tuple;
}

}  // namespace

TypeCode TypeCode::of_array(const DType& element, const void* data, const runtime::Strides& strides) {
  TypeCode code = of_array(element.scalar(), data, strides);
  if (element.record() != nullptr) {
    code.unit = strides.unit(data, element.alignment());
    code.table_entry = records.number_of(element);
  }
  return code;
}

TypeCode TypeCode::of_tuple(nb::handle tuple) {
  TypeCode code{.kind = Kind::Tuple, .items = static_cast<uint32_t>(PyTuple_GET_SIZE(tuple.ptr()))};
  std::vector<std::string> names;
  if (!PyTuple_CheckExact(tuple.ptr()) && nb::try_cast(nb::getattr(tuple, "_fields", nb::none()), names) &&
      names.size() == code.items) {
    code.table_entry = field_names.number_of(names);
  }
  return code;
}

TypeCode TypeCode::of_tuple(const TupleType& type) {
  return {.kind = Kind::Tuple,
          .items = static_cast<uint32_t>(type.items.size()),
          .table_entry = field_names.number_of(type.names)};
}

TypeCode TypeCode::of_accessor(const frontend::LocalAccessor& accessor) {
  return {.table_entry = accessors.number_of(accessor)};
}

void TypeCode::set_enumeration(nb::handle type) {
  if (enumeration != 0) throw Error("the value of a member of an enumeration cannot be a member of another");
  const size_t known = enumerations.size(), number = enumerations.number_of(type.ptr());
  if (number > known) type.inc_ref();
  if (number > std::numeric_limits<uint16_t>::max()) throw Error("kernels have been given too many enumerations");
  enumeration = static_cast<uint16_t>(number);
}

Enumerations enumerations_of(std::span<const TypeCode> codes) {
  Enumerations found;
  for (size_t k = 0; k < codes.size(); ++k) {
    if (codes[k].enumeration == 0) continue;
    found.resize(codes.size());
    found[k] = enumerations.at(codes[k].enumeration);
  }
  return found;
}

std::vector<frontend::LocalAccessor> accessors_of(std::span<const TypeCode> codes) {
  std::vector<frontend::LocalAccessor> found;
  for (size_t position = 0; !codes.empty(); ++position) {
    const TypeCode code = codes.front();
    take_type(codes);
    if (code.kind != TypeCode::Kind::None || code.table_entry == 0) continue;
    found.emplace_back(accessors.at(code.table_entry)).position = position;
  }
  return found;
}

std::vector<Type> types_of(std::span<const TypeCode> codes) {
  std::vector<Type> types;
  while (!codes.empty()) types.push_back(take_type(codes));
  return types;
}

}  // namespace lanewise::bindings
