#include "ir/typing.h"

#include <bit>

#include "support/text.h"

namespace lanewise::ir {
namespace {

/// The type that the first generic operand gives to `T`.
std::optional<Scalar> generic_type(const OpSignature& signature, std::span<const Expr> operands) {
  for (size_t k = 0; k < signature.required; ++k) {
    if (signature.operands[k].is_generic) return operands[k]->type;
  }
  return std::nullopt;
}

}  // namespace

bool accepts(Op op, std::span<const Expr> operands) {
  const OpSignature& signature = info(op).signature;
  if (!signature.takes_count(operands.size())) return false;
  const std::optional<Scalar> generic = generic_type(signature, operands);
  for (size_t k = 0; k < operands.size(); ++k) {
    const TypeChoice wanted = signature.operand(k);
    if (!wanted.allows(operands[k]->type) || (wanted.is_generic && operands[k]->type != generic)) return false;
  }
  return true;
}

std::optional<Scalar> result_type(Op op, std::span<const Expr> operands) {
  const OpSignature& signature = info(op).signature;
  if (signature.result.is_generic) return generic_type(signature, operands);
  if (!std::has_single_bit(signature.result.types)) return std::nullopt;
  return static_cast<Scalar>(std::countr_zero(signature.result.types));
}

bool can_give(Op op, std::span<const Expr> operands, Scalar type) {
  return info(op).signature.result.allows(type) && result_type(op, operands).value_or(type) == type;
}

std::string describe_mismatch(Op op, std::span<const Expr> operands, std::optional<Scalar> result) {
  return cat(info(op).text, '(', join(operands, ", ", [](const Expr& value) { return name_of(value->type); }), ')',
             result ? cat(" -> ", name_of(*result)) : "", " does not fit its signature, ", info(op).signature.text);
}

}  // namespace lanewise::ir
