#include "frontend/python/value.h"

#include <algorithm>
#include <utility>

#include "frontend/limits.h"
#include "frontend/python/encodings/encoded.h"
#include "frontend/python/intrinsics/table.h"
#include "frontend/python/promotion.h"
#include "lanewise/error.h"
#include "support/overloaded.h"
#include "support/text.h"

namespace lanewise::frontend {
namespace {

const ArrayType* storage_of(const ValueType& type) {
  const auto* record = type.as<RecordType>();
  return record ? &record->storage : type.as<ArrayType>();
}

size_t count_parts(const ValueType& type) {
  if (const auto* scalar = type.as<Scalar>()) return is_complex(*scalar) ? 2 : 1;
  if (const auto* array = storage_of(type)) return 2 + 2 * static_cast<size_t>(array->ndim);
  size_t count = 0;
  if (const auto* whole = type.as<Compound>()) {
    for (const ValueType& item : whole->items) count += count_parts(item);
  }
  return count;
}

std::string part_name(const std::string& name, const auto&... suffix) {
  return name.empty() ? name : cat(name, '_', suffix...);
}

void lay_out_array(const ArrayType& array, const std::string& name, std::vector<Part>& parts) {
  const auto add = [&](std::string part) { parts.push_back({{std::move(part), Scalar::Int64}, nullptr, true}); };
  parts.push_back({{name, Scalar::Buffer, part_of(array.element.scalar()), array.space}, nullptr, true});
  add(part_name(name, "offset"));
  for (int axis = 0; axis < array.ndim; ++axis) add(part_name(name, "shape", axis));
  const int contiguous = array.order == Order::C ? array.ndim - 1 : array.order == Order::Fortran ? 0 : -1;
  for (int axis = 0; axis < array.ndim; ++axis) {
    add(part_name(name, "stride", axis));
    if (axis == contiguous) parts.back().constant = ir::int64(array.element.size() / array.unit);
  }
}

void lay_out(const ValueType& type, const std::string& name, std::vector<Part>& parts) {
  if (const auto* scalar = type.as<Scalar>()) {
    if (is_complex(*scalar)) {
      parts.push_back({{part_name(name, "real"), part_of(*scalar)}});
      parts.push_back({{part_name(name, "imag"), part_of(*scalar)}});
    } else {
      parts.push_back({{name, *scalar}});
    }
  } else if (const auto* array = storage_of(type)) {
    lay_out_array(*array, name, parts);
  } else if (const auto* optional = type.as(Form::Optional)) {
    parts.push_back({{part_name(name, "present"), Scalar::Bool}});
    lay_out(optional->items[1], name, parts);
  } else if (type.as(Form::Member) || type.as(Form::Encoded)) {
    lay_out(type.as<Compound>()->items[0], name, parts);
  } else if (const auto* pointer = type.as(Form::Pointer)) {
    lay_out(pointer->items[0], name, parts);
    parts.push_back({{part_name(name, "index"), Scalar::Int64}, nullptr, true});
  } else if (const auto* whole = type.as<Compound>()) {
    const size_t first = parts.size();
    for (size_t k = 0; k < whole->items.size(); ++k) {
      lay_out(whole->items[k], whole->names.empty() ? part_name(name, k) : part_name(name, whole->names[k]), parts);
    }
    if (whole->form != Form::Range && whole->form != Form::Slice) return;
    for (size_t k = first; k < parts.size(); ++k) parts[k].is_structural = true;
  }
}

std::optional<ArrayType> unify_arrays(ArrayType a, const ArrayType& b) {
  if (a.element != b.element || a.ndim != b.ndim) return std::nullopt;
  if (a.order != b.order) a.order = Order::Any;
  if (a.space != b.space) a.space = Space::Generic;
  a.unit = std::min(a.unit, b.unit);
  return a;
}

std::optional<ValueType> unify_compounds(Compound a, const Compound& b) {
  if (a.form != b.form || a.items.size() != b.items.size()) return std::nullopt;
  if (a.names != b.names) a.names.clear();
  for (size_t k = 0; k < a.items.size(); ++k) {
    std::optional<ValueType> item = unify(a.items[k], b.items[k]);
    if (!item) return std::nullopt;
    a.items[k] = std::move(*item);
  }
  return a;
}

bool may_be_none(const ValueType& type) { return type.is<NoneType>() || type.as(Form::Optional); }

ValueType payload(const ValueType& type) {
  const auto* optional = type.as(Form::Optional);
  return optional ? optional->items[1] : type;
}

std::string describe_compound(const Compound& whole) {
  switch (whole.form) {
    case Form::Tuple: return cat('(', join(whole.items, ", ", describe), whole.items.size() == 1 ? ",)" : ")");
    case Form::Vector: return cat(describe(whole.items[0]), 'x', whole.items.size());
    case Form::Optional: return cat(describe(whole.items[1]), " or None");
    case Form::Member: return cat("a member of ", describe(whole.items[1]));
    case Form::Encoded: return to_string(*whole.items[1].as<DType>());
    case Form::Pointer: return cat("a pointer to ", to_string(whole.items[0].as<ArrayType>()->element));
    case Form::Range: return "a range";
    case Form::Slice: return "a slice";
    case Form::Enumerate:
    case Form::Zip:
    case Form::Reversed:
    case Form::Flat: return "an iterator";
    case Form::Method: return "a method";
    case Form::Closure: return "an inner function";
    case Form::Choice: return "a function that is chosen at run time";
    case Form::Format: return "a formatted string";
    case Form::Ellipsis: return "'...'";
    case Form::GridGroup: return "a grid group";
    case Form::Item: return "the Item of a Range";
    case Form::NdItem: return "the NdItem of an NdRange";
    case Form::Group: return "a Group";
    case Form::AtomicRef: return cat("an AtomicRef into ", describe(whole.items[0]));
  }
  return {};
}

}  // namespace

bool Compound::operator==(const Compound& other) const = default;

Value number(ir::Expr value) { return {value->type, {value}}; }

Value complex_number(ir::Expr real, ir::Expr imag) {
  const Scalar type = real->type == Scalar::Float32 ? Scalar::Complex64 : Scalar::Complex128;
  return {type, {std::move(real), std::move(imag)}};
}

Value compound(Form form, std::vector<Value> items, std::vector<std::string> names) {
  Compound type{form, {}, std::move(names)};
  std::vector<ir::Expr> parts;
  for (Value& item : items) {
    type.items.push_back(std::move(item.type));
    parts.insert(parts.end(), item.parts.begin(), item.parts.end());
  }
  Value whole{std::move(type), std::move(parts)};
  // Iterators and inner functions hold several tuples, and could double their size with each line.
  constexpr size_t kMaxItems = 4 * kMaxTupleItems;
  if (count_items(whole.type) > kMaxItems) throw Error(cat("this value is made of more than ", kMaxItems, " items"));
  return whole;
}

Value tuple(std::vector<Value> items, std::vector<std::string> names) {
  return compound(Form::Tuple, std::move(items), std::move(names));
}

Value tuple_of_numbers(const std::vector<ir::Expr>& items) {
  std::vector<Value> values(items.size());
  std::transform(items.begin(), items.end(), values.begin(), number);
  return tuple(std::move(values));
}

std::vector<Value> items_of(const Value& compound) {
  std::vector<Value> items;
  auto next = compound.parts.begin();
  for (const ValueType& type : std::get<Compound>(compound.type).items) {
    const auto end = next + static_cast<ptrdiff_t>(count_parts(type));
    items.push_back({type, {next, end}});
    next = end;
  }
  return items;
}

size_t count_items(const ValueType& type) {
  size_t count = 1;
  if (const auto* whole = type.as<Compound>()) {
    for (const ValueType& item : whole->items) count += count_items(item);
  }
  return count;
}

std::vector<ValueType> alternatives_of(const ValueType& type) {
  if (const Compound* choice = type.as(Form::Choice)) return {choice->items.begin() + 1, choice->items.end()};
  const auto* object = type.as<Object>();
  const Compound* closure = type.as(Form::Closure);
  const bool is_function = type.is<const Intrinsic*>() || (object && object->role == Object::Role::Function) ||
                           (closure && closure->items.size() > 2 && count_parts(type) == 0);
  return is_function ? std::vector{type} : std::vector<ValueType>();
}

int depth_of(const ValueType& type) {
  int depth = 0;
  if (const auto* whole = type.as<Compound>()) {
    for (const ValueType& item : whole->items) depth = std::max(depth, 1 + depth_of(item));
  }
  return depth;
}

const Object* enumeration_of(const ValueType& type) {
  const Compound* member = type.as(Form::Member);
  return member ? member->items[1].as<Object>() : nullptr;
}

ValueType encoded_type(const ir::Encoding& encoding) {
  if (const auto* text = std::get_if<ir::TextFormat>(&encoding); text && text->length > kMaxTextLength) {
    throw Error(cat("a kernel can use text of at most ", kMaxTextLength, " characters, and this has ", text->length,
                    "; view it as uint8 or uint32"));
  }
  return Compound{
      Form::Encoded, {value_type(ir::encoded_argument(encoding).items[0]), ir::encoded_element(encoding)}, {}};
}

std::optional<ir::Encoding> encoding_of(const ValueType& type) {
  const Compound* encoded = type.as(Form::Encoded);
  return encoded ? ir::encoding_of(*encoded->items[1].as<DType>()) : std::nullopt;
}

ValueType element_type(const DType& element) {
  const std::optional<ir::Encoding> encoding = ir::encoding_of(element);
  return encoding ? encoded_type(*encoding) : element.scalar();
}

std::optional<DType> dtype_holding(const ValueType& type) {
  if (const Compound* encoded = type.as(Form::Encoded)) return *encoded->items[1].as<DType>();
  return type.is<Scalar>() ? std::optional<DType>(*type.as<Scalar>()) : std::nullopt;
}

Value joined_text(std::string text) {
  if (text.size() > kMaxTextBytes) throw Error(cat("a string may hold at most ", kMaxTextBytes, " bytes"));
  return {Text{std::move(text)}};
}

bool same(const Value& a, const Value& b) {
  return a.type == b.type && std::equal(a.parts.begin(), a.parts.end(), b.parts.begin(), ir::equal);
}

View view_of(const Value& array_or_record) {
  const ArrayType& type = *storage_of(array_or_record.type);
  const std::vector<ir::Expr>& parts = array_or_record.parts;
  const auto strides = parts.begin() + 2 + type.ndim;
  return {type, parts[0], parts[1], {parts.begin() + 2, strides}, {strides, parts.end()}};
}

Value array_value(View view) {
  constexpr size_t kMaxDimensions = 64;
  if (view.extents.size() > kMaxDimensions)
    throw Error(cat("an array may have at most ", kMaxDimensions, " dimensions"));
  view.type.ndim = static_cast<int>(view.extents.size());
  // With one axis or none, the orders coincide. One spelling keeps equal arrays of equal type.
  if (view.type.ndim <= 1) {
    const bool dense =
        view.strides.empty() || ir::is_constant(view.strides[0], view.type.element.size() / view.type.unit);
    view.type.order = dense ? Order::C : Order::Any;
  }
  Value value{view.type, {view.buffer, view.offset}};
  value.parts.insert(value.parts.end(), view.extents.begin(), view.extents.end());
  value.parts.insert(value.parts.end(), view.strides.begin(), view.strides.end());
  return value;
}

std::vector<Part> layout(const ValueType& type, const std::string& name) {
  std::vector<Part> parts;
  lay_out(type, name, parts);
  return parts;
}

std::optional<ValueType> unify(const ValueType& a, const ValueType& b) {
  if (a == b || a.is<Conflict>()) return a;
  if (b.is<Conflict>()) return b;
  if (may_be_none(a) || may_be_none(b)) {
    const std::optional<ValueType> present = a.is<NoneType>()   ? payload(b)
                                             : b.is<NoneType>() ? payload(a)
                                                                : unify(payload(a), payload(b));
    if (!present) return std::nullopt;
    return Compound{Form::Optional, {Scalar::Bool, *present}, {}};
  }
  if (const Object *first = enumeration_of(a), *second = enumeration_of(b); first && second) {
    if (*first == *second) return unify_compounds(*a.as<Compound>(), *b.as<Compound>());
    if (first->role != Object::Role::MixedEnumeration || first->role != second->role) return std::nullopt;
  }
  if (const auto* member = a.as(Form::Member)) return unify(member->items[0], b);
  if (b.as(Form::Member)) return unify(b, a);
  if (std::vector<ValueType> items = alternatives_of(a), more = alternatives_of(b); !items.empty() && !more.empty()) {
    for (ValueType& function : more) {
      if (std::ranges::find(items, function) == items.end()) items.push_back(std::move(function));
    }
    items.insert(items.begin(), Scalar::Int32);
    return Compound{Form::Choice, std::move(items), {}};
  }
  if (a.as(Form::Encoded) || b.as(Form::Encoded)) return unify_encoded(a, b);
  if (a.index() != b.index()) return std::nullopt;
  if (a.is<Scalar>()) return promote(*a.as<Scalar>(), *b.as<Scalar>());
  if (a.is<Compound>()) return unify_compounds(*a.as<Compound>(), *b.as<Compound>());
  if (!storage_of(a)) return std::nullopt;
  const std::optional<ArrayType> array = unify_arrays(*storage_of(a), *storage_of(b));
  if (!array) return std::nullopt;
  return a.is<RecordType>() ? ValueType(RecordType{*array}) : ValueType(*array);
}

ValueType value_type(const Type& type) {
  if (const auto* scalar = std::get_if<Scalar>(&type)) return *scalar;
  if (const auto* array = std::get_if<ArrayType>(&type)) return *array;
  const auto* items = std::get_if<TupleType>(&type);
  if (!items) return NoneType{};
  if (const std::optional<ir::Encoding> encoding = ir::encoding_of(*items)) return encoded_type(*encoding);
  if (const ArrayType* memory = ir::memory_of_pointer(*items))
    return Compound{Form::Pointer, {*memory, Scalar::Int64}, {}};
  Compound result{Form::Tuple, {}, items->names};
  for (const Type& item : items->items) result.items.push_back(value_type(item));
  return result;
}

std::optional<Type> argument_type(const ValueType& type) {
  if (type.is<NoneType>()) return NoneType{};
  if (const auto* scalar = type.as<Scalar>()) return *scalar;
  if (const auto* array = storage_of(type)) return *array;
  if (const auto* member = type.as(Form::Member)) return argument_type(member->items[0]);
  if (const std::optional<ir::Encoding> encoding = encoding_of(type)) return ir::encoded_argument(*encoding);
  if (const auto* pointer = type.as(Form::Pointer))
    return TupleType{{*pointer->items[0].as<ArrayType>(), Scalar::Int64}, ir::pointer_argument({}).names};
  if (!type.as(Form::Tuple) && !type.as(Form::Vector)) return std::nullopt;
  TupleType result{{}, type.as<Compound>()->names};
  for (const ValueType& item : type.as<Compound>()->items) {
    std::optional<Type> converted = argument_type(item);
    if (!converted) return std::nullopt;
    result.items.push_back(std::move(*converted));
  }
  return result;
}

std::string describe(const ValueType& type) {
  return std::visit(
      Overloaded{
          [](const NoneType&) { return std::string("None"); },
          [](Scalar scalar) { return std::string(name_of(scalar)); },
          [](const ArrayType& array) {
            return to_string(Type(ArrayType{array.element, array.ndim, array.order, array.element.alignment()}));
          },
          [](const RecordType&) { return std::string("a record"); },
          [](const Compound& whole) { return describe_compound(whole); },
          [](const Text&) { return std::string("a string"); },
          [](const DType& element) { return cat("the type ", to_string(element)); },
          [](const Intrinsic* intrinsic) { return cat("the function ", display_name(*intrinsic)); },
          [](const Object& object) { return object.description; },
          [](const Code&) { return std::string("a function"); },
          [](const Conflict& conflict) { return cat(conflict.first, " or ", conflict.second); },
      },
      static_cast<const ValueType::variant&>(type));
}

}  // namespace lanewise::frontend
