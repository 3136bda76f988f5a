#include "ir/ops.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace lanewise::ir {
namespace {

constexpr uint16_t set_of(auto... types) { return ((1U << static_cast<int>(types)) | ...); }

constexpr auto kTypeSets = [] {
  using enum Scalar;
  constexpr uint16_t kSigned = set_of(Int8, Int16, Int32, Int64);
  constexpr uint16_t kIntegers = kSigned | set_of(UInt8, UInt16, UInt32, UInt64);
  constexpr uint16_t kFloats = set_of(Float16, Float32, Float64);
  return std::to_array<std::pair<std::string_view, uint16_t>>({
      {"bool", set_of(Bool)},
      {"int32", set_of(Int32)},
      {"int64", set_of(Int64)},
      {"uint16", set_of(UInt16)},
      {"uint32", set_of(UInt32)},
      {"uint64", set_of(UInt64)},
      {"float32", set_of(Float32)},
      {"float64", set_of(Float64)},
      {"buffer", set_of(Buffer)},
      {"signed", kSigned},
      {"int", kIntegers},
      {"word", set_of(Int32, Int64, UInt32, UInt64)},
      {"float", kFloats},
      {"real", set_of(Float32, Float64)},
      {"value", kIntegers | kFloats | set_of(Bool)},
      {"any", kIntegers | kFloats | set_of(Bool, Buffer)},
  });
}();

/// Removes what comes before the first `separator` from `text`, and the separator.
constexpr std::string_view take_until(std::string_view& text, std::string_view separator) {
  const std::string_view before = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), before.size() + separator.size()));
  return before;
}

constexpr TypeChoice read_choice(std::string_view text) {
  TypeChoice choice;
  while (!text.empty()) {
    const std::string_view name = take_until(text, "|");
    const auto* set = std::ranges::find(kTypeSets, name, [](const auto& row) { return row.first; });
    if (set == kTypeSets.end()) throw std::invalid_argument("a signature names an unknown type");
    choice.types |= set->second;
  }
  return choice;
}

/// Runs in the compiler, so a mistake in a row stops the build.
consteval OpInfo read_row(Op op, std::string_view text, std::string_view written, Effect effect, Trait traits,
                          std::string_view spelling) {
  OpSignature signature = {written};
  std::string_view result = take_until(written, "; T: ").substr(1);
  const TypeChoice generic = {read_choice(written).types, true};
  const auto choice = [&](std::string_view part) { return part == "T" ? generic : read_choice(part); };
  for (std::string_view operands = take_until(result, ")"); !operands.empty();) {
    const std::string_view operand = take_until(operands, ", ");
    const bool has_star = operand.starts_with('*');
    signature.operands.at(signature.required + signature.repeated) = choice(operand.substr(has_star ? 1 : 0));
    ++(has_star || signature.repeated > 0 ? signature.repeated : signature.required);
  }
  take_until(result, " -> ");
  signature.result = choice(result);
  const int arity = signature.repeated > 0 ? -1 : static_cast<int>(signature.required);
  return {op, text, signature, effect, traits, spelling, arity};
}

namespace rows {
using enum Trait;
#define OP(name, text, signature, effect, traits, spelling) \
  constexpr OpInfo k##name = read_row(Op::name, text, signature, Effect::effect, traits, spelling);
#include "ir/ops.def"
#undef OP
}  // namespace rows

constexpr std::array kRows = {
#define OP(name, ...) rows::k##name,
#include "ir/ops.def"
#undef OP
};

}  // namespace

constinit const std::span<const OpInfo> kOps = kRows;

std::optional<Op> op_named(std::string_view text) {
  const auto* row = std::ranges::find(kRows, text, &OpInfo::text);
  return row == kRows.end() ? std::nullopt : std::optional(row->op);
}

}  // namespace lanewise::ir
