#include "ir/encoding.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "support/overloaded.h"
#include "support/text.h"

namespace lanewise::ir {
namespace {

constexpr std::array<std::string_view, 4> kNarrowFloatNames = {"bfloat16", "float8_e4m3fn", "float8_e5m2",
                                                               "float8_e8m0fnu"};
constexpr std::array<std::string_view, 14> kTimeUnitSuffixes = {"",    "[Y]",  "[M]",  "[W]",  "[D]",  "[h]",  "[m]",
                                                                "[s]", "[ms]", "[us]", "[ns]", "[ps]", "[fs]", "[as]"};

std::string_view time_prefix(bool is_date) { return is_date ? "datetime64" : "timedelta64"; }
Scalar unit_of_text(TextFormat text) { return text.is_bytes ? Scalar::UInt8 : Scalar::UInt32; }
std::string bracketed(const Encoding& encoding) { return cat('<', encoding_name(encoding), '>'); }

std::optional<Encoding> encoding_in_brackets(std::string_view name) {
  if (!name.starts_with('<') || !name.ends_with('>')) return std::nullopt;
  return encoding_named(name.substr(1, name.size() - 2));
}

Record record_holding(const Encoding& encoding) {
  Field field{bracketed(encoding), Scalar::Int64, 0, {}};
  if (const auto* narrow = std::get_if<NarrowFloat>(&encoding))
    field.type = *narrow == NarrowFloat::BFloat16 ? Scalar::UInt16 : Scalar::UInt8;
  const auto* text = std::get_if<TextFormat>(&encoding);
  if (text != nullptr) field = {field.name, unit_of_text(*text), 0, {text->length}};
  return {{field}, field.type.size() * (text != nullptr ? text->length : 1)};
}

}  // namespace

std::string encoding_name(const Encoding& encoding) {
  return std::visit(
      Overloaded{[](NarrowFloat narrow) { return std::string(kNarrowFloatNames[static_cast<int>(narrow)]); },
                 [](TimeFormat time) {
                   return cat(time_prefix(time.is_date), kTimeUnitSuffixes[static_cast<int>(time.unit)]);
                 },
                 [](TextFormat text) { return cat(text.is_bytes ? 'S' : 'U', text.length); }},
      encoding);
}

std::optional<Encoding> encoding_named(std::string_view name) {
  if (const auto* found = std::ranges::find(kNarrowFloatNames, name); found != kNarrowFloatNames.end())
    return static_cast<NarrowFloat>(found - kNarrowFloatNames.begin());
  for (const bool is_date : {false, true}) {
    if (!name.starts_with(time_prefix(is_date))) continue;
    const auto* found = std::ranges::find(kTimeUnitSuffixes, name.substr(time_prefix(is_date).size()));
    if (found == kTimeUnitSuffixes.end()) return std::nullopt;
    return TimeFormat{is_date, static_cast<TimeUnit>(found - kTimeUnitSuffixes.begin())};
  }
  if (!name.starts_with('S') && !name.starts_with('U')) return std::nullopt;
  int32_t length = 0;
  if (std::from_chars(name.begin() + 1, name.end(), length).ptr != name.end() || length < 1) return std::nullopt;
  return TextFormat{name.starts_with('S'), length};
}

DType encoded_element(const Encoding& encoding) { return DType(record_holding(encoding)); }

TupleType encoded_argument(const Encoding& encoding) {
  Type held = std::holds_alternative<NarrowFloat>(encoding) ? Scalar::Float32 : Scalar::Int64;
  if (const auto* text = std::get_if<TextFormat>(&encoding))
    held = TupleType{std::vector<Type>(static_cast<size_t>(text->length), unit_of_text(*text)), {}};
  return {{std::move(held)}, {bracketed(encoding)}};
}

std::optional<Encoding> encoding_of(const DType& element) {
  const Record* record = element.record();
  if (record == nullptr || record->fields.size() != 1) return std::nullopt;
  const std::optional<Encoding> named = encoding_in_brackets(record->fields[0].name);
  return named && record_holding(*named) == *record ? named : std::nullopt;
}

std::optional<Encoding> encoding_of(const TupleType& argument) {
  if (argument.names.size() != 1 || argument.items.size() != 1) return std::nullopt;
  const std::optional<Encoding> named = encoding_in_brackets(argument.names[0]);
  // A file may name any length, and text of that length must not be built to compare with.
  const auto* text = named ? std::get_if<TextFormat>(&*named) : nullptr;
  if (text != nullptr && std::ssize(flatten(argument.items[0])) != text->length) return std::nullopt;
  return named && encoded_argument(*named) == argument ? named : std::nullopt;
}

TupleType pointer_argument(const DType& element) {
  return {{ArrayType{element, 1, Order::C, element.alignment()}, Scalar::Int64}, {"<memory>", "<index>"}};
}

const ArrayType* memory_of_pointer(const TupleType& argument) {
  const bool fits = argument.items.size() == 2 && argument.names == pointer_argument({}).names &&
                    argument.items[1] == Type(Scalar::Int64);
  const ArrayType* memory = fits ? std::get_if<ArrayType>(argument.items.data()) : nullptr;
  return memory != nullptr && memory->ndim == 1 && memory->order == Order::C ? memory : nullptr;
}

}  // namespace lanewise::ir
