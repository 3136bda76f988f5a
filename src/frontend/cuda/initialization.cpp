// How objects begin and end: lists, constructors, temporaries, `new` and `delete`.
#include <clang/AST/RecordLayout.h>

#include "frontend/cuda/function.h"

namespace lanewise::frontend::cuda {

using namespace ir;
using llvm::dyn_cast;

namespace {

/// So few elements are handled one by one, which lets them become variables.
constexpr Wide kMostUnrolledElements = 16;

}  // namespace

void FunctionLowering::initialize(const Value& place, clang::QualType type, const clang::Expr* value) {
  if (llvm::isa<clang::NoInitExpr>(value)) return;

  if (!is_aggregate(type)) return void(write(place, type, value_of(value)));
  if (const auto* text = dyn_cast<clang::StringLiteral>(value->IgnoreParenImpCasts()); text && type->isArrayType())
    return initialize_from_text(place, type, *text);
  if (value->isGLValue()) return copy(place, evaluate(value), type);
  evaluate(value, {share(place.expr), place.written, nullptr, place.is_packed});
}

void FunctionLowering::initialize_from_text(const Value& place, clang::QualType type,
                                            const clang::StringLiteral& text) {
  const clang::QualType element = context_.getAsArrayType(type)->getElementType();
  const int64_t count = bytes(type) / bytes(element);
  if (count > int64_t{text.getLength()} + 1) clear(place, type);
  for (int64_t index = 0; index < std::min<int64_t>(count, text.getLength() + 1); ++index)
    store(place.part(index * bytes(element)),
          constant(scalar(element), index < text.getLength() ? text.getCodeUnit(index) : 0));
}

void FunctionLowering::for_each_element(const Value& place, clang::QualType element, const Expr& count,
                                        llvm::function_ref<void(const Value&, const Expr&)> visit) {
  const auto at = [&](const Expr& index) {
    visit({step(place.expr, element, index), place.written, nullptr, place.is_packed}, index);
  };
  const Wide fixed = integer_value(count).value_or(kMostUnrolledElements + 1);
  if (fixed > kMostUnrolledElements)
    return repeat(count, [&](const Expr& index) { in_full_expression([&] { at(index); }); });
  for (int64_t index = 0; index < fixed; ++index) at(int64(index));
}

void FunctionLowering::initialize_array(const Value& place, clang::QualType element, const Expr& count,
                                        llvm::ArrayRef<clang::Expr*> values, const clang::Expr* filler) {
  const auto given = static_cast<int64_t>(values.size());
  for (int64_t index = 0; index < given; ++index)
    initialize(place.part(index * bytes(element)), element, values[index]);
  if (filler == nullptr) return;
  for_each_element(place.part(given * bytes(element)), element, displace(count, -given),
                   [&](const Value& rest, const Expr& /*index*/) { initialize(rest, element, filler); });
}

void FunctionLowering::initialize_from_list(const Value& place, clang::QualType type,
                                            llvm::ArrayRef<clang::Expr*> values, const clang::Expr* filler,
                                            const clang::FieldDecl* union_field) {
  if (const clang::ConstantArrayType* array = context_.getAsConstantArrayType(type))
    return initialize_array(place, array->getElementType(), int64(array->getSExtSize()), values, filler);
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record == nullptr || (record->isUnion() && values.empty())) return clear(place, type);
  const Expr outer = std::exchange(listed_object_, place.expr);
  for (const clang::CXXBaseSpecifier& base : record->bases()) {
    initialize(place.part(offset_of_base(*record, base)), base.getType(), values.front());
    values = values.drop_front();
  }
  for (const clang::FieldDecl* field : record->fields()) {
    if (field->isUnnamedBitField() || (record->isUnion() && field != union_field) || values.empty()) continue;
    if (record->isUnion() && bytes(field->getType()) < bytes(type)) clear(place, type);
    initialize(member(place, *field), field->getType(), values.front());
    values = values.drop_front();
  }
  listed_object_ = outer;
}

void FunctionLowering::construct(const Value& place, clang::QualType type,
                                 const clang::CXXConstructExpr& construction) {
  const clang::CXXConstructorDecl& constructor = *construction.getConstructor();
  const VirtualBases of_base = virtual_bases_for(*constructor.getParent(), construction.getConstructionKind());
  if (construction.requiresZeroInitialization()) {
    const auto own_bytes = [&] {
      const clang::CharUnits size = context_.getASTRecordLayout(constructor.getParent()).getNonVirtualSize();
      return context_.getConstantArrayType(context_.CharTy, llvm::APInt(64, size.getQuantity()), nullptr,
                                           clang::ArraySizeModifier::Normal, 0);
    };
    clear(place, of_base.empty() ? type : own_bytes());
  }
  if (constructor.isTrivial() && constructor.isDefaultConstructor()) return;
  if (const clang::ConstantArrayType* array = context_.getAsConstantArrayType(type)) {
    return for_each_element(place, array->getElementType(), int64(array->getSExtSize()),
                            [&](const Value& element, const Expr& /*index*/) {
                              construct(element, array->getElementType(), construction);
                            });
  }
  if (construction.isElidable() && construction.getArg(0)->isTemporaryObject(context_, constructor.getParent())) {
    if (const auto* temporary =
            dyn_cast<clang::MaterializeTemporaryExpr>(construction.getArg(0)->IgnoreParenImpCasts()))
      return initialize(place, type, temporary->getSubExpr());
  }
  if (constructor.isTrivial()) return copy(place, evaluate(construction.getArg(0)), type);
  std::vector<Expr> arguments = {place.expr};
  add_arguments(*constructor.getType()->castAs<clang::FunctionProtoType>(),
                {construction.getArgs(), construction.getNumArgs()}, arguments);
  emit_call(callee_for(constructor, of_base), context_.VoidTy, std::move(arguments));
}

Value FunctionLowering::materialize(const clang::MaterializeTemporaryExpr& temporary) {
  const clang::QualType type = temporary.getSubExpr()->getType();
  const Value object = {add_object(type)};
  initialize(object, type, temporary.getSubExpr());
  destroy_later(object.expr, type, temporary.getStorageDuration() == clang::SD_FullExpression);
  return object;
}

bool FunctionLowering::build(const clang::Expr& expression, const Value& destination) {
  const clang::QualType type = expression.getType();
  if (const auto* construction = dyn_cast<clang::CXXConstructExpr>(&expression)) {
    construct(destination, type, *construction);
  } else if (const auto* list = dyn_cast<clang::InitListExpr>(&expression)) {
    if (list->isStringLiteralInit()) return initialize(destination, type, list->getInit(0)), true;
    initialize_from_list(destination, type, list->inits(), list->getArrayFiller(), list->getInitializedFieldInUnion());
  } else if (const auto* parenthesized = dyn_cast<clang::CXXParenListInitExpr>(&expression)) {
    initialize_from_list(destination, type, parenthesized->getInitExprs(), parenthesized->getArrayFiller(),
                         parenthesized->getInitializedFieldInUnion());
  } else if (llvm::isa<clang::ImplicitValueInitExpr, clang::CXXScalarValueInitExpr>(expression)) {
    clear(destination, type);
  } else if (const auto* lambda = dyn_cast<clang::LambdaExpr>(&expression)) {
    for (const auto [field, value] : llvm::zip(lambda->getLambdaClass()->fields(), lambda->capture_inits()))
      initialize(member(destination, *field), field->getType(), value);
  } else if (const auto* loop = dyn_cast<clang::ArrayInitLoopExpr>(&expression)) {
    Value source = evaluate(loop->getCommonExpr()->getSourceExpr());
    source.expr = share(source.expr);
    opaque_values_[loop->getCommonExpr()] = source;
    const clang::QualType element = loop->getSubExpr()->getType();
    for_each_element(destination, element, int64(loop->getArraySize().getSExtValue()),
                     [&](const Value& place, const Expr& index) {
                       const Expr outer = std::exchange(array_index_, index);
                       initialize(place, element, loop->getSubExpr());
                       array_index_ = outer;
                     });
  } else if (const auto* inherited = dyn_cast<clang::CXXInheritedCtorInitExpr>(&expression)) {
    std::vector<Expr> arguments = forwarded_;
    arguments.insert(arguments.begin(), destination.expr);
    const clang::CXXConstructorDecl& constructor = *inherited->getConstructor();
    emit_call(callee_for(constructor, virtual_bases_for(*constructor.getParent(), inherited->getConstructionKind())),
              context_.VoidTy, std::move(arguments));
  } else if (const auto* braces = dyn_cast<clang::CXXStdInitializerListExpr>(&expression)) {
    const clang::ConstantArrayType& array = *context_.getAsConstantArrayType(braces->getSubExpr()->getType());
    const Expr first = share(value_of(braces->getSubExpr()));
    const bool keeps_end = std::next(type->getAsRecordDecl()->field_begin())->getType()->isPointerType();
    store(destination, first);
    store(destination.part(8), keeps_end ? step(first, array.getElementType(), int64(array.getSExtSize()))
                                         : constant(Scalar::UInt64, array.getSExtSize()));
  } else if (clang::Expr::EvalResult result; expression.EvaluateAsRValue(result, context_) && !result.HasSideEffects) {
    copy(destination, {passes::address_of(program_.buffer_for_constant(&expression, context_, type, result.Val))},
         type);
  } else {
    return false;
  }
  return true;
}

namespace {

/// The bytes before an array that hold its length, if `delete[]` will need that.
int64_t cookie_bytes(const clang::ASTContext& context, clang::QualType element, bool deletion_wants_size) {
  const bool is_needed = deletion_wants_size || element.isDestructedType() != clang::QualType::DK_none;
  return is_needed ? std::max(8, alignment_of(context, element)) : 0;
}

}  // namespace

std::vector<Expr> arguments_to_delete(const clang::FunctionDecl& deallocator, const Expr& memory, const Expr& bytes,
                                      int alignment) {
  std::vector<Expr> arguments = {memory};
  for (const clang::ParmVarDecl* more : deallocator.parameters().drop_front())
    arguments.push_back(convert(more->getType()->isEnumeralType() ? int64(alignment) : bytes, Scalar::UInt64));
  return arguments;
}

Value FunctionLowering::allocate(const clang::CXXNewExpr& expression) {
  const clang::QualType type = expression.getAllocatedType();
  const clang::FunctionDecl& allocator = *expression.getOperatorNew();
  const bool is_in_place = allocator.isReservedGlobalPlacementOperator();
  const Expr count =
      expression.isArray() ? share(convert(value_of(*expression.getArraySize()), Scalar::Int64)) : int64(1);
  const int64_t cookie = expression.isArray() && !is_in_place
                             ? cookie_bytes(context_, type, expression.doesUsualArrayDeleteWantSize())
                             : 0;
  Expr memory;
  if (is_in_place) {
    memory = share(value_of(expression.getPlacementArg(0)));
  } else {
    std::vector<Expr> arguments = {convert(step(int64(cookie), type, count), Scalar::UInt64)};
    if (expression.passAlignment()) arguments.push_back(constant(Scalar::UInt64, alignment_of(context_, type)));
    for (const clang::Expr* argument : expression.placement_arguments()) arguments.push_back(value_of(argument));
    memory = emit_call(callee_for(allocator), allocator.getReturnType(), std::move(arguments)).expr;
  }
  const Value object = {displace(memory, cookie), &expression};
  const clang::Expr* value = expression.getInitializer();
  const auto start = [&] {
    if (cookie != 0) store(object.part(-8), count);
    if (value == nullptr) return;
    if (!expression.isArray()) return initialize(object, type, value);
    if (const auto* list = dyn_cast<clang::InitListExpr>(value); list && !list->isStringLiteralInit())
      return initialize_array(object, type, count, list->inits(), list->getArrayFiller());
    if (!llvm::isa<clang::CXXConstructExpr, clang::ImplicitValueInitExpr>(value))
      throw Unsupported::feature("this initializer after 'new[]'");
    for_each_element(object, type, count, [&](const Value& element, const Expr& /*index*/) {
      const auto* construction = dyn_cast<clang::CXXConstructExpr>(value);
      construction != nullptr ? construct(element, type, *construction) : clear(element, type);
    });
  };
  if (is_in_place) return start(), object;
  // On a device, `new` gives null when the heap is full.
  const Expr exists = convert(memory, Scalar::Bool);
  conditionally(exists, start, [] {});
  return {make(Op::Select, {exists, object.expr, int64(0)})};
}

void FunctionLowering::deallocate(const clang::CXXDeleteExpr& expression) {
  if (expression.getOperatorDelete()->isDestroyingOperatorDelete())
    throw Unsupported::feature("a destroying 'operator delete'");
  const clang::QualType type = expression.getDestroyedType();
  const Expr object = share(value_of(expression.getArgument()));
  const auto end = [&] {
    const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
    const clang::CXXDestructorDecl* destructor =
        record != nullptr && record->hasDefinition() ? record->getDestructor() : nullptr;
    const int64_t cookie =
        expression.isArrayForm() ? cookie_bytes(context_, type, expression.doesUsualArrayDeleteWantSize()) : 0;
    Expr memory = displace(object, -cookie);
    const Expr count = cookie != 0 ? load(Scalar::Int64, {displace(object, -8), &expression}) : int64(1);
    if (expression.isArrayForm()) {
      if (cookie != 0)
        repeat(count, [&](const Expr& index) {
          destroy(step(object, type, displace(make(Op::Sub, {count, index}), -1)), type);
        });
    } else if (destructor != nullptr && destructor->isVirtual()) {
      const FunctionId dispatcher = program_.dispatcher_for(*destructor, !expression.isGlobalDelete());
      memory = emit_call(dispatcher, context_.VoidPtrTy, {object}).expr;
    } else {
      destroy(object, type);
    }
    const clang::FunctionDecl& deallocator = *expression.getOperatorDelete();
    emit_if(convert(memory, Scalar::Bool), [&] {
      emit_call(
          callee_for(deallocator), context_.VoidTy,
          arguments_to_delete(deallocator, memory, step(int64(cookie), type, count), alignment_of(context_, type)));
    });
  };
  conditionally(convert(object, Scalar::Bool), end, [] {});
}

}  // namespace lanewise::frontend::cuda
