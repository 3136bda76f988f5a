#include "lanewise/types.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "ir/encoding.h"
#include "support/overloaded.h"
#include "support/text.h"

namespace lanewise {
namespace {

constexpr std::array<std::string_view, 15> kNames = {"bool",    "int8",    "int16",     "int32",      "int64",
                                                     "uint8",   "uint16",  "uint32",    "uint64",     "float16",
                                                     "float32", "float64", "complex64", "complex128", "buffer"};

std::string to_string(const ArrayType& array) {
  std::vector<std::string_view> axes(array.ndim, ":");
  if (array.ndim > 0 && array.order == Order::C) axes.back() = "::1";
  if (array.ndim > 0 && array.order == Order::Fortran) axes.front() = array.ndim == 1 ? "::1 Fortran" : "::1";
  constexpr std::array<std::string_view, 5> kSpaces = {"", "shared ", "local ", "constant ", "generic "};
  std::string text = cat(kSpaces[static_cast<int>(array.space)], to_string(array.element), '[',
                         array.ndim == 0 ? "()" : join(axes, ", "), ']');
  if (array.unit != array.element.alignment()) text += cat(" aligned to ", array.unit);
  return text;
}

std::string to_string(const TupleType& tuple) {
  if (const auto encoding = ir::encoding_of(tuple)) return ir::encoding_name(*encoding);
  if (const ArrayType* memory = ir::memory_of_pointer(tuple); memory && memory->unit == memory->element.alignment())
    return cat(to_string(memory->element), '*');
  size_t position = 0;
  const std::string items = join(tuple.items, ", ", [&](const Type& item) {
    return tuple.names.empty() ? to_string(item) : cat(tuple.names[position++], ": ", to_string(item));
  });
  return cat('(', items, tuple.items.size() == 1 ? ",)" : ")");
}

void append_words(const Type& type, std::vector<Scalar>& words) {
  if (const auto* scalar = std::get_if<Scalar>(&type)) {
    words.insert(words.end(), is_complex(*scalar) ? 2 : 1, part_of(*scalar));
  } else if (const auto* array = std::get_if<ArrayType>(&type)) {
    words.push_back(Scalar::Buffer);
    words.insert(words.end(), 2 * static_cast<size_t>(array->ndim), Scalar::Int64);
  } else if (const auto* tuple = std::get_if<TupleType>(&type)) {
    for (const Type& item : tuple->items) append_words(item, words);
  }
}

}  // namespace

std::string_view name_of(Scalar type) { return kNames[static_cast<int>(type)]; }

std::optional<Scalar> scalar_named(std::string_view name) {
  for (int type = 0; type < static_cast<int>(Scalar::Buffer); ++type) {
    if (kNames[type] == name) return static_cast<Scalar>(type);
  }
  return std::nullopt;
}

DType::DType(Record record) : scalar_(Scalar::UInt8), record_(std::make_shared<const Record>(std::move(record))) {}

int64_t DType::size() const { return record_ ? record_->size : size_of(scalar_); }

int DType::alignment() const {
  if (!record_) return size_of(part_of(scalar_));
  int widest = 1;
  for (const Field& field : record_->fields) widest = std::max(widest, field.type.alignment());
  return static_cast<int>(std::gcd<int64_t>(widest, record_->size));
}

bool DType::operator==(const DType& other) const {
  if (record_ && other.record_) return record_ == other.record_ || *record_ == *other.record_;
  return !record_ && !other.record_ && scalar_ == other.scalar_;
}

bool TupleType::operator==(const TupleType& other) const { return items == other.items && names == other.names; }

std::string to_string(const DType& type) {
  const Record* record = type.record();
  if (record == nullptr) return std::string(name_of(type.scalar()));
  if (const auto encoding = ir::encoding_of(type)) return ir::encoding_name(*encoding);
  const std::string fields = join(record->fields, ", ", [](const Field& field) {
    const std::string shape = field.shape.empty() ? "" : cat('[', join(field.shape, ", "), ']');
    return cat(field.name, ": ", to_string(field.type), shape, " at ", field.offset);
  });
  return cat("record(", fields, "; ", record->size, " bytes)");
}

std::string to_string(const Type& type) {
  return std::visit(Overloaded{[](NoneType) { return std::string("None"); },
                               [](Scalar scalar) { return std::string(name_of(scalar)); },
                               [](const ArrayType& array) { return to_string(array); },
                               [](const TupleType& tuple) { return to_string(tuple); }},
                    static_cast<const Type::variant&>(type));
}

std::vector<Scalar> flatten(const Type& type) {
  std::vector<Scalar> words;
  append_words(type, words);
  return words;
}

}  // namespace lanewise
