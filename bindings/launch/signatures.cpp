#include "bindings/launch/signatures.h"

#include <algorithm>
#include <utility>

#include "ir/conversions.h"
#include "ir/encoding.h"

namespace lanewise::bindings {
namespace {

class Matcher {
 public:
  explicit Matcher(std::span<const TypeCode> codes) : codes_(codes) {}

  /// Makes `declared` as unaligned as the arguments are.
  bool match(std::span<Type> declared, std::span<const Type> given) {
    if (declared.size() != given.size()) return false;
    for (size_t i = 0; i < given.size(); ++i) {
      if (declared[i].index() != given[i].index() || !match(declared[i], given[i])) return false;
    }
    return true;
  }

  ir::Fit fit;
  std::vector<Scalar> numbers;

 private:
  bool match(Type& declared, const Type& given) {
    const TypeCode code = codes_[next_code_++];
    if (auto* tuple = std::get_if<TupleType>(&declared)) {
      const auto& actual = std::get<TupleType>(given);
      const auto is_plain = [](const TupleType& type) {
        return !ir::encoding_of(type) && !ir::memory_of_pointer(type);
      };
      const bool has_names = !tuple->names.empty() && !actual.names.empty();
      const bool has_other_fields =
          (has_names || !is_plain(*tuple) || !is_plain(actual)) && tuple->names != actual.names;
      return !has_other_fields && match(tuple->items, actual.items);
    }
    if (auto* array = std::get_if<ArrayType>(&declared)) {
      const auto& actual = std::get<ArrayType>(given);
      array->unit = actual.unit;
      return fit.add_array(actual, code.is_c && code.is_fortran, *array);
    }
    if (const auto* scalar = std::get_if<Scalar>(&declared)) {
      numbers.push_back(*scalar);
      return fit.add_number(code.scalar, *scalar);
    }
    return true;
  }

  std::span<const TypeCode> codes_;
  size_t next_code_ = 0;
};

}  // namespace

std::optional<Match> best_match(std::span<const Signature> declared, std::span<const TypeCode> codes) {
  const std::vector<Type> given = types_of(codes);
  const Signature* best = ir::nearest(declared, [&](Signature signature) {
    Matcher matcher(codes);
    return matcher.match(signature.parameters, given) ? std::optional(matcher.fit) : std::nullopt;
  });
  if (best == nullptr) return std::nullopt;
  Matcher matcher(codes);
  std::vector<Type> types = best->parameters;
  matcher.match(types, given);
  return Match{std::move(types), std::move(matcher.numbers)};
}

std::optional<size_t> best_loop(std::span<const std::vector<DType>> declared, std::span<const UfuncInput> inputs) {
  const std::vector<DType>* best = ir::nearest(declared, [&](const std::vector<DType>& parameters) {
    ir::Fit fit;
    const auto takes = [&](const DType& wanted, const UfuncInput& input) {
      if (wanted.record() != nullptr || input.element.record() != nullptr) return wanted == input.element;
      const Scalar given = input.element.scalar();
      if (!input.is_array) return fit.add_number(given, wanted.scalar());
      return ir::promote(given, wanted.scalar()) == wanted.scalar() && fit.add_elements(given, wanted.scalar());
    };
    return std::ranges::equal(parameters, inputs, takes) ? std::optional(fit) : std::nullopt;
  });
  return best != nullptr ? std::optional<size_t>(best - declared.data()) : std::nullopt;
}

}  // namespace lanewise::bindings
