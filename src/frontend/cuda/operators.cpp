// Conversions and operators, by C's rules. Clang has made every promotion explicit.
#include <clang/AST/ComparisonCategories.h>

#include <bit>

#include "frontend/cuda/function.h"
#include "support/text.h"

namespace lanewise::frontend::cuda {

using namespace ir;

namespace {

std::optional<Op> plain_operation(clang::BinaryOperatorKind kind) {
  switch (kind) {
    case clang::BO_Add: return Op::Add;
    case clang::BO_Sub: return Op::Sub;
    case clang::BO_Mul: return Op::Mul;
    case clang::BO_Div: return Op::Div;
    case clang::BO_And: return Op::And;
    case clang::BO_Or: return Op::Or;
    case clang::BO_Xor: return Op::Xor;
    case clang::BO_Shl: return Op::Shl;
    case clang::BO_Shr: return Op::Shr;
    case clang::BO_EQ: return Op::Eq;
    case clang::BO_NE: return Op::Ne;
    case clang::BO_LT: return Op::Lt;
    case clang::BO_LE: return Op::Le;
    case clang::BO_GT: return Op::Gt;
    case clang::BO_GE: return Op::Ge;
    default: return std::nullopt;
  }
}

clang::QualType class_of(clang::QualType type) {
  if (const auto* member = type->getAs<clang::MemberPointerType>()) return {member->getClass(), 0};
  return type->isPointerType() ? type->getPointeeType() : type;
}

}  // namespace

/// To the base at the other end of the conversion, from the start of a `derived`, or from that of a virtual base, which
/// can only come first.
int64_t FunctionLowering::offset_along(const clang::CastExpr& conversion, clang::QualType derived) {
  int64_t offset = 0;
  const clang::CXXRecordDecl* record = class_of(derived)->getAsCXXRecordDecl();
  for (const clang::CXXBaseSpecifier* base : conversion.path()) {
    if (!base->isVirtual()) offset += offset_of_base(*record, *base);
    record = base->getType()->getAsCXXRecordDecl();
  }
  return offset;
}

Value FunctionLowering::cast(const clang::CastExpr& conversion, const Value& destination) {
  const clang::Expr* operand = conversion.getSubExpr();
  const clang::QualType type = conversion.getType();
  const auto moved = [&](int64_t offset) -> Value {
    const Value before = evaluate(operand);
    const bool may_be_null = type->isPointerType() && conversion.getCastKind() != clang::CK_UncheckedDerivedToBase &&
                             !llvm::isa<clang::CXXThisExpr>(operand->IgnoreParenImpCasts());
    if (const clang::CXXBaseSpecifier* first = conversion.path_empty() ? nullptr : *conversion.path_begin();
        first != nullptr && first->isVirtual()) {
      const Expr pointer = hold(before.expr);
      const auto find = [&] {
        emit(Call{program_.finder_of(*first->getType()->getAsCXXRecordDecl()), {pointer}, {pointer->id}});
        assign(pointer, displace(pointer, offset));
      };
      may_be_null ? emit_if(convert(pointer, Scalar::Bool), find) : find();
      return {pointer, before.written};
    }
    if (offset == 0 || !may_be_null) return before.part(offset);
    const Expr pointer = share(before.expr);
    return {make(Op::Select, {convert(pointer, Scalar::Bool), displace(pointer, offset), int64(0)})};
  };
  const auto moved_member = [&](int64_t offset) -> Value {
    const Value before = evaluate(operand, destination);
    if (destination.expr)
      return store(destination.part(8), displace(load(Scalar::Int64, destination.part(8)), offset)), destination;
    const Expr member = share(before.expr);
    return {make(Op::Select, {make(Op::Eq, {member, int64(-1)}), member, displace(member, offset)})};
  };
  switch (conversion.getCastKind()) {
    case clang::CK_LValueToRValue:
      if (!is_aggregate(type)) return {read_of(operand)};
      if (is_wide(type) && operand->isEvaluatable(context_) && build(conversion, destination)) return destination;
      return copy(destination, evaluate(operand), type), destination;
    case clang::CK_NoOp:
    case clang::CK_ConstructorConversion:
    case clang::CK_UserDefinedConversion:
    case clang::CK_ReinterpretMemberPointer: return evaluate(operand, destination);
    case clang::CK_BitCast:
    case clang::CK_LValueBitCast:
    case clang::CK_AddressSpaceConversion:
    case clang::CK_FunctionToPointerDecay: {
      const Value before = evaluate(operand);
      return {before.expr, &conversion, nullptr, before.is_packed};
    }
    case clang::CK_ArrayToPointerDecay: {
      Value array = evaluate(operand);
      array.expr = passes::without_axes(array.expr);
      return array;
    }
    case clang::CK_LValueToRValueBitCast: {
      Value bits = evaluate(operand);
      if (alignment_of(context_, operand->getType()) < alignment_of(context_, type))
        bits = {share(bits.expr), bits.written, nullptr, true};
      if (!is_aggregate(type)) return {load(scalar(type), bits)};
      return copy(destination, bits, type), destination;
    }
    case clang::CK_DerivedToBase:
    case clang::CK_UncheckedDerivedToBase: return moved(offset_along(conversion, operand->getType()));
    case clang::CK_BaseToDerived: return moved(-offset_along(conversion, type));
    case clang::CK_BaseToDerivedMemberPointer: return moved_member(offset_along(conversion, type));
    case clang::CK_DerivedToBaseMemberPointer: return moved_member(-offset_along(conversion, operand->getType()));
    case clang::CK_ToVoid: return evaluate(operand), Value();
    case clang::CK_NullToPointer:
    case clang::CK_NullToMemberPointer:
      evaluate(operand);
      return destination.expr ? (clear(destination, type), destination) : Value{zero(type)};
    case clang::CK_MemberPointerToBoolean:
      if (is_aggregate(operand->getType())) return {convert(load(Scalar::Int64, evaluate(operand)), Scalar::Bool)};
      return {make(Op::Ne, {value_of(operand), int64(-1)})};
    case clang::CK_IntegralCast:
    case clang::CK_IntegralToBoolean:
    case clang::CK_IntegralToFloating:
    case clang::CK_IntegralToPointer:
    case clang::CK_FloatingCast:
    case clang::CK_FloatingToBoolean:
    case clang::CK_FloatingToIntegral:
    case clang::CK_PointerToBoolean:
    case clang::CK_PointerToIntegral: return {convert(value_of(operand), scalar(type))};
    case clang::CK_Dynamic: throw Unsupported::feature("'dynamic_cast'");
    default:
      throw Unsupported::feature(
          cat("the conversion of '", operand->getType().getAsString(), "' to '", type.getAsString(), '\''));
  }
}

Expr FunctionLowering::step(const Expr& pointer, clang::QualType pointee, const Expr& count) const {
  return make(Op::Add, {pointer, make(Op::Mul, {convert(count, Scalar::Int64), int64(bytes(pointee))})});
}

Value FunctionLowering::unary(const clang::UnaryOperator& operation) {
  const clang::Expr* operand = operation.getSubExpr();
  switch (operation.getOpcode()) {
    case clang::UO_Deref: {
      const Value pointer = evaluate(operand);
      return {pointer.expr, &operation, nullptr, pointer.is_packed};
    }
    case clang::UO_Plus: return {value_of(operand)};
    case clang::UO_Minus: return {make(Op::Neg, {value_of(operand)})};
    case clang::UO_Not:
    case clang::UO_LNot: return {make(Op::Not, {value_of(operand)})};
    case clang::UO_AddrOf: {
      if (operation.getType()->isMemberDataPointerType()) return {constant_of(operation)};
      const Value place = evaluate(operand);
      return {passes::without_axes(place.expr), operand, nullptr, place.is_packed};
    }
    default: break;
  }
  if (!operation.isIncrementDecrementOp())
    throw Unsupported::feature(cat('\'', clang::UnaryOperator::getOpcodeStr(operation.getOpcode()).str(), '\''));
  Value place = evaluate(operand);
  place.expr = share(place.expr);
  const clang::QualType type = operand->getType();
  const Expr before = read(place, type);
  const int direction = operation.isIncrementOp() ? 1 : -1;
  const Expr after = type->isPointerType()
                         ? step(before, type->getPointeeType(), int64(direction))
                         : make(direction > 0 ? Op::Add : Op::Sub, {before, constant(before->type, 1)});
  place = write(place, type, after);
  return operation.isPostfix() ? Value{before} : place;
}

/// C rounds a quotient towards zero. Where ranges show that the signs agree, the correction goes.
Expr FunctionLowering::divide(bool wants_remainder, const Expr& dividend, const Expr& divisor) {
  const Op op = wants_remainder ? Op::Mod : Op::FloorDiv;
  if (!is_signed(dividend->type) || (dividend->range.low >= 0 && divisor->range.low >= 0))
    return make(op, {dividend, divisor});
  const Expr a = share(dividend), b = share(divisor), nothing = constant(a->type, 0);
  const Expr signs_differ = make(Op::Ne, {make(Op::Lt, {a, nothing}), make(Op::Lt, {b, nothing})});
  const Expr floored = hold(make(op, {a, b}));
  const Expr is_inexact =
      wants_remainder ? make(Op::Ne, {floored, nothing}) : make(Op::Ne, {make(Op::Mul, {floored, b}), a});
  const Expr was_rounded = make(Op::And, {signs_differ, is_inexact});
  if (wants_remainder) return make(Op::Sub, {floored, make(Op::Select, {was_rounded, b, nothing})});
  return make(Op::Add, {floored, convert(was_rounded, a->type)});
}

Expr FunctionLowering::arithmetic(clang::BinaryOperatorKind kind, const Expr& a, clang::QualType a_type, const Expr& b,
                                  clang::QualType b_type) {
  if (kind == clang::BO_Sub && b_type->isPointerType()) {
    const auto size = static_cast<uint64_t>(bytes(b_type->getPointeeType()));
    const Expr distance = make(Op::Sub, {a, b});
    return std::has_single_bit(size) ? make(Op::Shr, {distance, int64(std::countr_zero(size))})
                                     : make(Op::FloorDiv, {distance, int64(static_cast<int64_t>(size))});
  }
  if (kind == clang::BO_Sub && a_type->isPointerType())
    return step(a, a_type->getPointeeType(), make(Op::Neg, {convert(b, Scalar::Int64)}));
  if (kind == clang::BO_Add && a_type->isPointerType()) return step(a, a_type->getPointeeType(), b);
  if (kind == clang::BO_Add && b_type->isPointerType()) return step(b, b_type->getPointeeType(), a);
  if (kind == clang::BO_Rem || (kind == clang::BO_Div && !is_float(a->type)))
    return divide(kind == clang::BO_Rem, a, b);
  const bool rounds =
      kind == clang::BO_Mul && !program_.options.fuses_products && size_of(a->type) > 2 && is_float(a->type);
  return make(rounds ? Op::RoundedMul : plain_operation(kind).value(), {a, convert(b, a->type)});
}

Value FunctionLowering::compound_assignment(const clang::CompoundAssignOperator& operation) {
  const Expr right = value_of(operation.getRHS());
  Value place = evaluate(operation.getLHS());
  place.expr = share(place.expr);
  const clang::QualType type = operation.getLHS()->getType(), common = operation.getComputationLHSType();
  const Expr left = convert(read(place, type), scalar(common));
  const clang::BinaryOperatorKind kind = clang::BinaryOperator::getOpForCompoundAssignment(operation.getOpcode());
  return write(place, type,
               convert(arithmetic(kind, left, common, right, operation.getRHS()->getType()), scalar(type)));
}

Value FunctionLowering::compare_three_ways(const clang::BinaryOperator& operation, const Value& destination) {
  const Expr a = share(value_of(operation.getLHS())), b = share(value_of(operation.getRHS()));
  const clang::ComparisonCategoryInfo& category = context_.CompCategories.getInfoForType(operation.getType());
  const Scalar type = scalar(category.Record->field_begin()->getType());
  const auto outcome = [&](const clang::ComparisonCategoryInfo::ValueInfo* which) {
    return constant(type, which->getIntValue().getExtValue());
  };
  Expr result = outcome(category.getEqualOrEquiv());
  if (category.isPartial()) result = make(Op::Select, {make(Op::Eq, {a, b}), result, outcome(category.getUnordered())});
  result = make(Op::Select, {make(Op::Gt, {a, b}), outcome(category.getGreater()), result});
  store(destination, make(Op::Select, {make(Op::Lt, {a, b}), outcome(category.getLess()), result}));
  return destination;
}

Value FunctionLowering::binary(const clang::BinaryOperator& operation, const Value& destination) {
  const clang::Expr* left = operation.getLHS();
  const clang::Expr* right = operation.getRHS();
  if (const auto* compound = llvm::dyn_cast<clang::CompoundAssignOperator>(&operation))
    return compound_assignment(*compound);
  switch (operation.getOpcode()) {
    case clang::BO_Comma: return evaluate(left), evaluate(right, destination);
    case clang::BO_Cmp: return compare_three_ways(operation, destination);
    case clang::BO_Assign: {
      const Value value = evaluate(right), place = evaluate(left);
      if (!is_aggregate(left->getType())) return write(place, left->getType(), value.expr);
      return copy(place, value, left->getType()), place;
    }
    case clang::BO_LAnd:
    case clang::BO_LOr: {
      const bool is_and = operation.getOpcode() == clang::BO_LAnd;
      const Expr first = value_of(left);
      if (const std::optional<Wide> fixed = integer_value(first))
        return {(*fixed != 0) == is_and ? value_of(right) : first};
      const Expr result = add_variable(Scalar::Bool);
      conditionally(
          is_and ? first : make(Op::Not, {first}), [&] { assign(result, value_of(right)); },
          [&] { assign(result, boolean(!is_and)); });
      return {result};
    }
    case clang::BO_PtrMemD:
    case clang::BO_PtrMemI: {
      const Expr object = value_of(left);
      return {make(Op::Add, {object, value_of(right)}), &operation};
    }
    default: break;
  }
  const Value first = evaluate(left);
  const Expr a = first.expr, b = value_of(right);
  if (!is_aggregate(left->getType()))
    return {.expr = arithmetic(operation.getOpcode(), a, left->getType(), b, right->getType()),
            .is_packed = first.is_packed && operation.getType()->isPointerType()};
  // Null pointers to member functions are equal, whatever they would add to `this`.
  const auto word = [&](const Expr& pointer, int64_t offset) {
    return load(Scalar::Int64, {displace(pointer, offset)});
  };
  const Expr target = word(a, 0);
  const Expr moves_alike = make(Op::Or, {make(Op::Eq, {word(a, 8), word(b, 8)}), make(Op::Eq, {target, int64(0)})});
  const Expr same = make(Op::And, {make(Op::Eq, {target, word(b, 0)}), moves_alike});
  return {operation.getOpcode() == clang::BO_EQ ? same : make(Op::Not, {same})};
}

}  // namespace lanewise::frontend::cuda
