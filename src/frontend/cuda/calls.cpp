#include <clang/AST/Attr.h>

#include "frontend/cuda/function.h"
#include "support/text.h"

namespace lanewise::frontend::cuda {

using namespace ir;
using llvm::dyn_cast;

namespace {

const clang::FunctionProtoType& prototype_in(clang::QualType type) {
  return *(type->isFunctionType() ? type : type->getPointeeType())->castAs<clang::FunctionProtoType>();
}

llvm::ArrayRef<const clang::Expr*> arguments_of(const clang::CallExpr& call) {
  return {call.getArgs(), call.getNumArgs()};
}

}  // namespace

FunctionId FunctionLowering::callee_for(const clang::FunctionDecl& function, const VirtualBases& of_base) {
  if (program_.definition_of(function) != nullptr) return program_.function_for(function, of_base);
  const clang::FunctionDecl* stand_in = stand_in_for(function, prototype_in(function.getType()).getParamTypes());
  return program_.function_for(stand_in != nullptr ? *stand_in : function);
}

void FunctionLowering::add_arguments(const clang::FunctionProtoType& type, llvm::ArrayRef<const clang::Expr*> given,
                                     std::vector<Expr>& arguments) {
  signature_of(context_, type, false);
  for (const clang::Expr* argument : given) arguments.push_back(value_of(argument));
}

Value FunctionLowering::emit_call(FunctionId callee, clang::QualType result, std::vector<Expr> arguments,
                                  const Value& destination) {
  if (is_aggregate(result)) {
    // The callee takes its result's place to be aligned.
    const Value place = destination.is_packed ? Value{add_object(result)} : destination;
    arguments.insert(arguments.begin(), place.expr);
    emit(Call{callee, std::move(arguments), {}});
    if (destination.is_packed) copy(destination, place, result);
    return destination;
  }
  const Expr value = result->isVoidType() ? nullptr : add_variable(scalar(result));
  emit(Call{callee, std::move(arguments), value ? std::vector{value->id} : std::vector<VariableId>()});
  return {value};
}

Value FunctionLowering::call(const clang::CallExpr& expression, const Value& destination) {
  const Span outer = std::exchange(span_, span_of(expression.getSourceRange()));
  const auto lower_call = [&]() -> Value {
    const clang::Expr* target = expression.getCallee()->IgnoreParens();
    const clang::FunctionDecl* callee = expression.getDirectCallee();
    if (const auto* child = dyn_cast<clang::CUDAKernelCallExpr>(&expression)) return launch(*child), Value();
    if (const auto* trivial = dyn_cast<clang::CXXPseudoDestructorExpr>(target))
      return evaluate(trivial->getBase()), Value();
    if (const auto* access = dyn_cast<clang::BinaryOperator>(target);
        access && access->getType()->isSpecificPlaceholderType(clang::BuiltinType::BoundMember))
      return call_member_pointer(expression, *access, destination);
    const auto* method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(callee);
    if (method != nullptr && method->isImplicitObjectMemberFunction())
      return call_member(expression, *method, destination);
    if (const std::optional<Value> result = callee != nullptr ? call_builtin(expression, *callee) : std::nullopt)
      return *result;

    llvm::ArrayRef<const clang::Expr*> given = arguments_of(expression);
    if (const auto* access = dyn_cast<clang::MemberExpr>(target->IgnoreParenImpCasts()); access && callee != nullptr)
      evaluate(access->getBase());
    if (method != nullptr && method->isStatic() && llvm::isa<clang::CXXOperatorCallExpr>(expression)) {
      evaluate(given.front());
      given = given.drop_front();
    }
    const Expr pointer = callee == nullptr ? value_of(target) : nullptr;
    const clang::FunctionProtoType& type = prototype_in(callee != nullptr ? callee->getType() : target->getType());
    std::vector<Expr> arguments;
    add_arguments(type, given, arguments);
    if (pointer) arguments.push_back(pointer);
    return emit_call(pointer ? program_.dispatcher_for(context_, type, false) : callee_for(*callee),
                     type.getReturnType(), std::move(arguments), destination);
  };
  Value result = lower_call();
  if (expression.isGLValue() && result.written == nullptr) result.written = &expression;
  span_ = outer;
  return result;
}

Value FunctionLowering::call_member(const clang::CallExpr& expression, const clang::CXXMethodDecl& method,
                                    const Value& destination) {
  const auto* access = dyn_cast<clang::MemberExpr>(expression.getCallee()->IgnoreParens());
  const clang::Expr* written = access != nullptr ? access->getBase() : expression.getArg(0);
  const llvm::ArrayRef<const clang::Expr*> given = arguments_of(expression).drop_front(access != nullptr ? 0 : 1);
  if (method.isTrivial() && !method.isVirtual()) {
    if (llvm::isa<clang::CXXDestructorDecl>(method)) return evaluate(written), Value();
    const Value value = evaluate(given.front());
    Value place = evaluate(written);
    place.expr = share(place.expr);
    copy(place, value, context_.getRecordType(method.getParent()));
    return place;
  }
  const clang::FunctionProtoType& type = prototype_in(method.getType());
  const auto* operation = dyn_cast<clang::CXXOperatorCallExpr>(&expression);
  const bool is_right_first = operation != nullptr && operation->isAssignmentOp();
  std::vector<Expr> arguments = {is_right_first ? nullptr : value_of(written)};
  add_arguments(type, given, arguments);
  if (is_right_first) arguments.front() = value_of(written);

  const bool is_virtual = method.isVirtual() && (access == nullptr || !access->hasQualifier()) &&
                          !method.hasAttr<clang::FinalAttr>() && !method.getParent()->hasAttr<clang::FinalAttr>();
  if (!is_virtual) return emit_call(callee_for(method), type.getReturnType(), std::move(arguments), destination);
  const clang::QualType result =
      llvm::isa<clang::CXXDestructorDecl>(method) ? context_.VoidPtrTy : type.getReturnType();
  return emit_call(program_.dispatcher_for(method), result, std::move(arguments), destination);
}

/// See `lanewise_device/launches.h`.
void FunctionLowering::launch(const clang::CUDAKernelCallExpr& expression) {
  const clang::FunctionDecl* kernel = expression.getDirectCallee();
  if (kernel == nullptr) throw Unsupported::feature("a launch through a pointer");
  const clang::DeclContext* library = builtins_namespace();
  const auto* list =
      library ? library->lookup(&context_.Idents.get("list_launch")).find_first<clang::FunctionDecl>() : nullptr;
  if (list == nullptr) throw Unsupported("a launch from a kernel needs -rdc=true");
  std::vector<Expr> arguments = {constant(Scalar::UInt32, program_.place_in_image(*kernel)), nullptr};
  for (const clang::Expr* setting : expression.getConfig()->arguments()) arguments.push_back(value_of(setting));
  std::vector<std::pair<Value, int64_t>> parameters;
  int64_t size = 0;
  for (const clang::Expr* argument : expression.arguments()) {
    parameters.emplace_back(evaluate(argument), size);
    size += static_cast<int64_t>(llvm::alignTo(bytes(argument->getType()), 16));
  }
  arguments[1] = constant(Scalar::UInt32, size);
  const Value room = emit_call(program_.function_for(*list), list->getReturnType(), std::move(arguments));
  for (const auto [parameter, argument] : llvm::zip(parameters, expression.arguments())) {
    const auto& [value, offset] = parameter;
    const bool is_in_memory = argument->isPRValue() && is_aggregate(argument->getType());
    is_in_memory ? copy(room.part(offset), value, argument->getType()) : store(room.part(offset), value.expr);
  }
}

/// A pointer to a member function holds the function's address, and what to add to `this`.
Value FunctionLowering::call_member_pointer(const clang::CallExpr& expression, const clang::BinaryOperator& access,
                                            const Value& destination) {
  const Expr object = value_of(access.getLHS());
  const Value pointer = evaluate(access.getRHS());
  const clang::FunctionProtoType& type = prototype_in(access.getRHS()->getType());
  std::vector<Expr> arguments = {make(Op::Add, {object, load(Scalar::Int64, pointer.part(8))})};
  add_arguments(type, arguments_of(expression), arguments);
  arguments.push_back(load(Scalar::Int64, pointer));
  return emit_call(program_.dispatcher_for(context_, type, true), type.getReturnType(), std::move(arguments),
                   destination);
}

}  // namespace lanewise::frontend::cuda
