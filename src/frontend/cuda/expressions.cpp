// Names, members, constants, and the expressions that only pass another on.
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>

#include "frontend/cuda/function.h"
#include "support/text.h"

namespace lanewise::frontend::cuda {

using namespace ir;
using llvm::dyn_cast;

namespace {

/// The expression that does all the work of `expression`, if that is only a wrapper.
const clang::Expr* wrapped_by(const clang::Expr& expression) {
  if (const clang::Expr* bare = expression.IgnoreParens();
      bare != &expression && !llvm::isa<clang::PredefinedExpr>(expression))
    return bare;
  if (const auto* node = dyn_cast<clang::SubstNonTypeTemplateParmExpr>(&expression)) return node->getReplacement();
  if (const auto* node = dyn_cast<clang::CXXBindTemporaryExpr>(&expression)) return node->getSubExpr();
  if (const auto* node = dyn_cast<clang::CXXRewrittenBinaryOperator>(&expression)) return node->getSemanticForm();
  if (const auto* node = dyn_cast<clang::PredefinedExpr>(&expression)) return node->getFunctionName();
  if (const auto* node = dyn_cast<clang::InitListExpr>(&expression))
    return node->getNumInits() == 1 && (node->isTransparent() || node->getType()->isScalarType()) ? node->getInit(0)
                                                                                                  : nullptr;
  return nullptr;
}

std::optional<Op> built_in_variable(const clang::ValueDecl& declaration) {
  if (!llvm::isa<clang::VarDecl>(declaration) || !declaration.getDeclContext()->getRedeclContext()->isTranslationUnit())
    return std::nullopt;
  for (const Op op : {Op::ThreadIdx, Op::BlockIdx, Op::BlockDim, Op::GridDim}) {
    if (declaration.getName() == llvm::StringRef(info(op).text)) return op;
  }
  return std::nullopt;
}

}  // namespace

Value FunctionLowering::evaluate(const clang::Expr* expression, const Value& destination) {
  if (destination.expr || !expression->isPRValue() || !is_aggregate(expression->getType()))
    return dispatch(*expression, destination);
  const Value temporary = {add_object(expression->getType())};
  dispatch(*expression, temporary);
  destroy_later(temporary.expr, expression->getType(), true);
  return temporary;
}

Value FunctionLowering::dispatch(const clang::Expr& expression, const Value& destination) {
  if (const clang::Expr* inner = wrapped_by(expression)) return evaluate(inner, destination);
  if (const auto* node = dyn_cast<clang::CXXDefaultArgExpr>(&expression)) {
    // `__builtin_LINE()` there means the line of the call.
    const bool tells_place = llvm::isa<clang::SourceLocExpr>(node->getExpr()->IgnoreParenImpCasts());
    const Expr place = tells_place && node->isPRValue() ? constant_of(*node) : nullptr;
    return place ? Value{place} : evaluate(node->getExpr(), destination);
  }
  if (const std::optional<Value> result = wide_operation(expression, destination)) return *result;
  if (const auto* node = dyn_cast<clang::CastExpr>(&expression)) return cast(*node, destination);
  if (const auto* node = dyn_cast<clang::DeclRefExpr>(&expression))
    return llvm::isa<clang::EnumConstantDecl>(node->getDecl()) ? Value{constant_of(*node)}
                                                               : variable(*node->getDecl(), *node);
  if (const auto* node = dyn_cast<clang::MemberExpr>(&expression)) return member_access(*node);
  if (const auto* node = dyn_cast<clang::BinaryOperator>(&expression)) return binary(*node, destination);
  if (const auto* node = dyn_cast<clang::UnaryOperator>(&expression); node && !destination.expr) return unary(*node);
  if (const auto* node = dyn_cast<clang::CallExpr>(&expression)) return call(*node, destination);
  if (llvm::isa<clang::CXXThisExpr>(expression)) return this_pointer();
  if (const auto* node = dyn_cast<clang::ArraySubscriptExpr>(&expression)) return subscript(*node);
  if (const auto* node = dyn_cast<clang::AbstractConditionalOperator>(&expression))
    return choose(*node, [&](const clang::Expr* arm) { return evaluate(arm, destination); });
  if (const auto* node = dyn_cast<clang::ExprWithCleanups>(&expression)) {
    Value value;
    in_full_expression([&] { value = evaluate(node->getSubExpr(), destination); });
    return value;
  }
  if (const auto* node = dyn_cast<clang::ConstantExpr>(&expression)) {
    const bool is_number =
        node->isPRValue() && (node->getType()->isIntegralOrEnumerationType() || node->getType()->isRealFloatingType());
    const Expr number = is_number ? constant_of(*node) : nullptr;
    return number ? Value{number} : evaluate(node->getSubExpr(), destination);
  }
  if (const auto* node = dyn_cast<clang::CXXDefaultInitExpr>(&expression)) {
    const bool is_listed = listed_object_ != nullptr;
    const Expr outer = std::exchange(default_this_, is_listed ? listed_object_ : this_);
    const Value value = evaluate(node->getExpr(), destination);
    default_this_ = outer;
    return value;
  }
  if (const auto* node = dyn_cast<clang::MaterializeTemporaryExpr>(&expression)) return materialize(*node);
  if (const auto* node = dyn_cast<clang::OpaqueValueExpr>(&expression)) {
    const auto found = opaque_values_.find(node);
    if (found == opaque_values_.end()) return evaluate(node->getSourceExpr(), destination);
    if (destination.expr) copy(destination, found->second, node->getType());
    return found->second;
  }
  if (const auto* node = dyn_cast<clang::PseudoObjectExpr>(&expression)) {
    Value result;
    for (const clang::Expr* part : node->semantics()) {
      const auto* opaque = dyn_cast<clang::OpaqueValueExpr>(part);
      Value value =
          evaluate(opaque ? opaque->getSourceExpr() : part, part == node->getResultExpr() ? destination : Value());
      if (value.expr) value.expr = share(value.expr);
      if (opaque != nullptr) opaque_values_[opaque] = value;
      if (part == node->getResultExpr()) result = value;
    }
    return result;
  }
  if (const auto* node = dyn_cast<clang::StringLiteral>(&expression); node && node->isGLValue())
    return {passes::address_of(program_.buffer_for_text(*node)), node};
  if (const auto* node = dyn_cast<clang::CompoundLiteralExpr>(&expression)) {
    if (node->isPRValue()) return evaluate(node->getInitializer(), destination);
    const Value object = {add_object(node->getType())};
    initialize(object, node->getType(), node->getInitializer());
    return object;
  }
  if (const auto* node = dyn_cast<clang::StmtExpr>(&expression)) return statement_expression(*node, destination);
  if (const auto* node = dyn_cast<clang::CXXNewExpr>(&expression)) return allocate(*node);
  if (const auto* node = dyn_cast<clang::CXXDeleteExpr>(&expression)) return deallocate(*node), Value();
  if (llvm::isa<clang::ArrayInitIndexExpr>(expression)) return {convert(array_index_, scalar(expression.getType()))};
  if (llvm::isa<clang::CXXThrowExpr>(expression)) throw Unsupported::feature("'throw'");
  if (llvm::isa<clang::CXXTypeidExpr>(expression)) throw Unsupported::feature("'typeid'");
  if (llvm::isa<clang::AtomicExpr>(expression))
    throw Unsupported::feature("an atomic builtin of the host's compiler, as in std::atomic,");
  if (destination.expr && build(expression, destination)) return destination;
  if (expression.getType()->isVoidType() && llvm::isa<clang::CXXScalarValueInitExpr, clang::InitListExpr>(expression))
    return {};
  if (const Expr value = constant_of(expression)) return {value};
  throw Unsupported::feature(cat("this expression (", expression.getStmtClassName(), ')'));
}

/// Null unless Clang can tell that it is a scalar with no effects.
Expr FunctionLowering::constant_of(const clang::Expr& expression) {
  clang::Expr::EvalResult result;
  const clang::QualType type = expression.getType();
  if (is_aggregate(type) || type->isVoidType() || !expression.EvaluateAsRValue(result, context_) ||
      result.HasSideEffects)
    return nullptr;
  const clang::APValue& value = result.Val;
  if (value.isInt())
    return constant(scalar(type), value.getInt().isSigned() ? Wide{value.getInt().getSExtValue()}
                                                            : Wide{value.getInt().getZExtValue()});
  if (value.isFloat()) {
    llvm::APFloat real = value.getFloat();
    const Scalar own = scalar(type);
    if (real.isNaN() && real.bitcastToAPInt().getBitWidth() == 8U * size_of(own))
      return bitcast(constant(unsigned_of_size(size_of(own)), real.bitcastToAPInt().getZExtValue()), own);
    bool is_inexact = false;
    real.convert(llvm::APFloat::IEEEdouble(), llvm::APFloat::rmNearestTiesToEven, &is_inexact);
    return real_constant(own, real.convertToDouble());
  }
  if (value.isMemberPointer()) {
    const clang::ValueDecl* field = value.getMemberPointerDecl();
    return int64(field == nullptr ? -1
                                  : static_cast<int64_t>(context_.getFieldOffset(field) / 8) +
                                        context_.getMemberPointerPathAdjustment(value).getQuantity());
  }
  if (!value.isLValue() || !type->hasPointerRepresentation()) return nullptr;
  const clang::APValue::LValueBase base = value.getLValueBase();
  const int64_t offset = value.getLValueOffset().getQuantity();
  if (!base) return int64(offset);
  if (const auto* text = llvm::dyn_cast_or_null<clang::StringLiteral>(base.dyn_cast<const clang::Expr*>()))
    return displace(passes::address_of(program_.buffer_for_text(*text)), offset);
  const auto* function = llvm::dyn_cast_or_null<clang::FunctionDecl>(base.dyn_cast<const clang::ValueDecl*>());
  return function != nullptr ? int64(program_.address_of(*function)) : nullptr;
}

Expr FunctionLowering::read_of(const clang::Expr* expression) {
  expression = expression->IgnoreParens();
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expression))
    return choose(*choice, [&](const clang::Expr* arm) { return Value{read_of(arm)}; }).expr;
  const auto* access = dyn_cast<clang::MemberExpr>(expression);
  const auto* name = dyn_cast<clang::DeclRefExpr>(access != nullptr ? access->getBase() : expression);
  if (const std::optional<Op> op = access && name ? built_in_variable(*name->getDecl()) : std::nullopt)
    return convert(
        position(*op, static_cast<int>(llvm::cast<clang::FieldDecl>(access->getMemberDecl())->getFieldIndex())),
        Scalar::UInt32);
  const bool names_constant = (name != nullptr && name->isNonOdrUse() == clang::NOUR_Constant) ||
                              (access != nullptr && access->isNonOdrUse() == clang::NOUR_Constant);
  if (Expr value = names_constant ? constant_of(*expression) : nullptr) return value;
  return read(evaluate(expression), expression->getType());
}

Value FunctionLowering::variable(const clang::ValueDecl& declaration, const clang::Expr& written) {
  if (const auto found = locals_.find(&declaration); found != locals_.end()) return {found->second, &written};
  if (const auto found = captures_.find(&declaration); found != captures_.end()) {
    const Value field = member({this_, &written}, *found->second);
    return found->second->getType()->isReferenceType() ? Value{load(Scalar::Int64, field), &written} : field;
  }
  if (const auto* function = dyn_cast<clang::FunctionDecl>(&declaration))
    return {int64(program_.address_of(*function))};
  if (const auto* binding = dyn_cast<clang::BindingDecl>(&declaration)) return evaluate(binding->getBinding());
  if (const auto* object = dyn_cast<clang::TemplateParamObjectDecl>(&declaration))
    return {passes::address_of(program_.buffer_for_constant(object, context_, object->getType(), object->getValue())),
            &written};
  if (const std::optional<Op> op = built_in_variable(declaration)) {
    const Value copy = {add_object(declaration.getType())};
    for (int axis = 0; axis < 3; ++axis)
      store(copy.part(int64_t{4} * axis), convert(position(*op, axis), Scalar::UInt32));
    return copy;
  }
  const auto* global = dyn_cast<clang::VarDecl>(&declaration);
  if (global == nullptr) throw Unsupported::feature(cat("this use of '", declaration.getNameAsString(), '\''));
  const bool is_on_device = global->hasAttr<clang::CUDADeviceAttr>() || global->hasAttr<clang::CUDAConstantAttr>() ||
                            global->hasAttr<clang::CUDASharedAttr>() || global->isLocalVarDecl();
  if (!is_on_device && !global->getType().isConstant(context_) && !global->isConstexpr()) {
    span_ = span_of(written.getSourceRange());
    throw Unsupported(cat("'", full_name(*global),
                          "' is a variable of the host's, which device code cannot use; declare it __device__, or pass "
                          "it to the kernel"));
  }
  const Value object = {passes::address_of(program_.buffer_for(*global, span_of(global->getLocation()))), &written};
  if (is_debugged() && !global->getType()->isReferenceType() && shown_statics_.insert(global).second)
    show(global->getNameAsString(), global->getType(), object.expr);
  return global->getType()->isReferenceType() ? Value{load(Scalar::Int64, object), &written} : object;
}

Value FunctionLowering::member(const Value& record, const clang::FieldDecl& field) {
  if (field.isBitField() && is_wide(field.getType())) throw Unsupported::feature("a bit field of an '__int128'");
  if (field.isBitField()) return {share(record.expr), record.written, &field, record.is_packed};
  Value place = record.part(offset_of(field));
  const int alignment = alignment_of(context_, field.getType().getCanonicalType());
  place.is_packed |= offset_of(field) % alignment != 0 ||
                     alignment_of(context_, context_.getRecordType(field.getParent())) < alignment;
  if (place.is_packed) place.expr = share(place.expr);
  return place;
}

Value FunctionLowering::member_access(const clang::MemberExpr& access) {
  Value record = evaluate(access.getBase());
  const clang::ValueDecl& named = *access.getMemberDecl();
  if (const auto* enumerator = dyn_cast<clang::EnumConstantDecl>(&named))
    return {constant(scalar(access.getType()), enumerator->getInitVal().getExtValue())};
  const auto* field = dyn_cast<clang::FieldDecl>(&named);
  if (field == nullptr) return variable(named, access);
  record.written = &access;
  const Value place = member(record, *field);
  return field->getType()->isReferenceType() ? Value{load(Scalar::Int64, place), &access} : place;
}

Value FunctionLowering::this_pointer() {
  if (default_this_ || captured_this_ == nullptr) return {default_this_ ? default_this_ : this_};
  const Value field = member({this_}, *captured_this_);
  return {captured_this_->getType()->isPointerType() ? load(Scalar::Int64, field) : field.expr};
}

void FunctionLowering::conditionally(const Expr& condition, Fill then, Fill otherwise) {
  if (const std::optional<Wide> fixed = integer_value(condition)) return *fixed != 0 ? then() : otherwise();
  ++conditions_;
  emit_if(condition, then, otherwise);
  --conditions_;
}

Value FunctionLowering::choose(const clang::AbstractConditionalOperator& choice,
                               llvm::function_ref<Value(const clang::Expr*)> arm) {
  if (const auto* short_form = dyn_cast<clang::BinaryConditionalOperator>(&choice)) {
    Value common = evaluate(short_form->getCommon());
    common.expr = share(common.expr);
    opaque_values_[short_form->getOpaqueValue()] = common;
  }
  Value result = {nullptr, &choice};
  const auto take = [&](const clang::Expr* written) {
    const Value value = arm(written);
    if (value.bit_field != nullptr) throw Unsupported::feature("a bit field as an lvalue of '?:'");
    if (!value.expr || choice.getType()->isVoidType()) return;
    if (!result.expr) result.expr = add_variable(value.expr->type);
    result.is_packed |= value.is_packed;
    assign(result.expr, value.expr);
  };
  conditionally(value_of(choice.getCond()), [&] { take(choice.getTrueExpr()); }, [&] { take(choice.getFalseExpr()); });
  return result;
}

Value FunctionLowering::statement_expression(const clang::StmtExpr& expression, const Value& destination) {
  Value result;
  in_scope([&] {
    for (const clang::Stmt* statement : expression.getSubStmt()->body()) {
      const auto* last =
          statement == expression.getSubStmt()->getStmtExprResult() ? dyn_cast<clang::Expr>(statement) : nullptr;
      last != nullptr ? in_full_expression([&] { result = evaluate(last, destination); }) : lower(statement);
    }
  });
  return result;
}

}  // namespace lanewise::frontend::cuda
