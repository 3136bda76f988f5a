// The conversions and operators that take or give an `__int128`.
#include "frontend/cuda/function.h"

namespace lanewise::frontend::cuda {

using namespace ir;

Words FunctionLowering::words_of(const clang::Expr* expression) {
  return is_wide(expression->getType()) ? load_words(evaluate(expression)) : widen(value_of(expression));
}

Value FunctionLowering::deliver(const Words& value, bool is_signed, clang::QualType type, const Value& destination) {
  if (!is_wide(type)) return {narrow(value, is_signed, scalar(type))};
  return store_words(destination, value), destination;
}

std::optional<Value> FunctionLowering::wide_operation(const clang::Expr& expression, const Value& destination) {
  const auto is_signed = [](clang::QualType type) { return type->isSignedIntegerOrEnumerationType(); };
  const clang::QualType type = expression.getType();
  const Words nothing = {constant(Scalar::UInt64, 0), constant(Scalar::UInt64, 0)};
  if (const auto* conversion = llvm::dyn_cast<clang::CastExpr>(&expression)) {
    const clang::Expr* operand = conversion->getSubExpr();
    constexpr std::array kKinds = {clang::CK_IntegralCast,       clang::CK_IntegralToBoolean,
                                   clang::CK_IntegralToFloating, clang::CK_FloatingToIntegral,
                                   clang::CK_IntegralToPointer,  clang::CK_PointerToIntegral};
    if ((!is_wide(type) && !is_wide(operand->getType())) || !llvm::is_contained(kKinds, conversion->getCastKind()))
      return std::nullopt;
    return deliver(words_of(operand), is_signed(operand->getType()), type, destination);
  }
  if (const auto* operation = llvm::dyn_cast<clang::UnaryOperator>(&expression)) {
    const clang::Expr* operand = operation->getSubExpr();
    if (!is_wide(operand->getType()) || !is_wide(type) || operation->getOpcode() == clang::UO_Extension)
      return std::nullopt;
    const Value place = evaluate(operand);
    const Words before = load_words(place);
    if (operation->isIncrementDecrementOp()) {
      store_words(place,
                  compute(operation->isIncrementOp() ? clang::BO_Add : clang::BO_Sub, before, widen(int64(1)), false));
      return operation->isPrefix() ? place : deliver(before, false, type, destination);
    }
    if (operation->getOpcode() == clang::UO_Plus) return deliver(before, false, type, destination);
    return deliver(
        compute(clang::BO_Sub, operation->getOpcode() == clang::UO_Not ? widen(int64(-1)) : nothing, before, false),
        false, type, destination);
  }
  const auto* operation = llvm::dyn_cast<clang::BinaryOperator>(&expression);
  if (operation == nullptr || operation->isCommaOp() || operation->getOpcode() == clang::BO_Assign ||
      operation->isPtrMemOp())
    return std::nullopt;
  const clang::Expr *left = operation->getLHS(), *right = operation->getRHS();
  if (!is_wide(left->getType()) && !is_wide(right->getType())) return std::nullopt;
  const auto* compound = llvm::dyn_cast<clang::CompoundAssignOperator>(operation);
  const clang::QualType common = compound != nullptr ? compound->getComputationLHSType() : left->getType();
  if (!is_wide(common) || operation->getOpcode() == clang::BO_Cmp)
    throw Unsupported::feature("this operation on an '__int128'");
  if (compound == nullptr) {
    const Words a = words_of(left), b = words_of(right);
    if (operation->isComparisonOp()) return Value{compare(operation->getOpcode(), a, b, is_signed(common))};
    return deliver(compute(operation->getOpcode(), a, b, is_signed(common)), false, type, destination);
  }
  const Words b = words_of(right);
  const Value place = evaluate(left);
  const Words a = is_wide(type) ? load_words(place) : widen(read(place, type));
  const Words result =
      compute(clang::BinaryOperator::getOpForCompoundAssignment(operation->getOpcode()), a, b, is_signed(common));
  const Value value = deliver(result, is_signed(common), type, place);
  return is_wide(type) ? value : write(place, type, value.expr);
}

}  // namespace lanewise::frontend::cuda
