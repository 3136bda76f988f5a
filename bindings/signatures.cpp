#include "signatures.h"

#include "runtime/numbers.h"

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

  int cost = 0;
  std::vector<Scalar> numbers;

 private:
  bool match(Type& declared, const Type& given) {
    const TypeCode code = codes_[next_code_++];
    if (auto* tuple = std::get_if<TupleType>(&declared)) return match(tuple->items, std::get<TupleType>(given).items);
    if (auto* array = std::get_if<ArrayType>(&declared)) {
      const auto& actual = std::get<ArrayType>(given);
      array->unit = actual.unit;
      cost += array->order == actual.order ? 0 : 1;
      return array->element == actual.element && array->ndim == actual.ndim &&
             (array->order == Order::Any || (array->order == Order::C ? code.is_c : code.is_fortran));
    }
    if (const auto* scalar = std::get_if<Scalar>(&declared)) {
      const std::optional<int> conversion = runtime::conversion_cost(code.scalar, *scalar);
      cost += conversion.value_or(0);
      numbers.push_back(*scalar);
      return conversion.has_value();
    }
    return true;
  }

  std::span<const TypeCode> codes_;
  size_t next_code_ = 0;
};

}  // namespace

std::optional<Match> best_match(std::span<const Signature> declared, std::span<const TypeCode> codes) {
  const std::vector<Type> given = types_of(codes);
  std::optional<Match> best;
  int best_cost = 0;
  for (const Signature& signature : declared) {
    Matcher matcher(codes);
    std::vector<Type> types = signature.parameters;
    if (!matcher.match(types, given) || (best && matcher.cost >= best_cost)) continue;
    best = {std::move(types), std::move(matcher.numbers)};
    best_cost = matcher.cost;
  }
  return best;
}

}  // namespace lanewise::bindings
