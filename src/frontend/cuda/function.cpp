// A function's start and end: parameters, what constructors and destructors do unasked, and cleanups.
#include "frontend/cuda/function.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>

#include "support/text.h"

namespace lanewise::frontend::cuda {

using namespace ir;
using llvm::dyn_cast;

Function FunctionLowering::finish(Fill body) {
  function_.span = span_ = span_of(declaration_.getLocation());
  function_.name = function_.span.line != 0 ? full_name(declaration_) : declaration_.getNameAsString();
  function_.fastmath = program_.options.fast_math;
  try {
    body();
    for (const Expr& flag : cleared_flags_)
      function_.body.insert(function_.body.begin(), {Assign{flag->id, constant(flag->type, 0)}, function_.span});
  } catch (const Unsupported& problem) {
    block_ = &function_.body;
    block_->clear();
    raise(kUnsupported, problem.message);
  }
  return std::move(function_);
}

Function FunctionLowering::lower() {
  return finish([&] {
    add_parameters();
    lower_body();
    if (!is_reachable() || function_.results.empty()) return;
    emit(Return{{constant(function_.results[0].type, 0)}});
  });
}

Function FunctionLowering::lower_kernel(LoweredKernel& kernel) {
  const clang::DeclContext* global = context_.getTranslationUnitDecl();
  if (const auto* architecture =
          global->lookup(&context_.Idents.get("__lanewise_architecture")).find_first<clang::VarDecl>())
    kernel.description.architecture = static_cast<int>(architecture->evaluateValue()->getInt().getExtValue());
  return finish([&] {
    if (const auto* bounds = declaration_.getAttr<clang::CUDALaunchBoundsAttr>())
      kernel.description.module.options.max_threads =
          static_cast<int>(bounds->getMaxThreads()->EvaluateKnownConstInt(context_).getExtValue());
    for (const clang::ParmVarDecl* parameter : declaration_.parameters()) add_kernel_parameter(*parameter, kernel);
    lower_body();
  });
}

void FunctionLowering::add_parameters() {
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&declaration_);
  const bool has_this = method != nullptr && method->isImplicitObjectMemberFunction();
  const Signature signature =
      signature_of(context_, *declaration_.getType()->castAs<clang::FunctionProtoType>(), has_this);
  for (const Scalar type : signature.results) function_.results.push_back({"", type});
  for (const Scalar type : signature.parameters) {
    forwarded_.push_back(add_variable(type));
    function_.parameters.push_back(forwarded_.back()->id);
  }
  if (signature.this_index > 0) result_address_ = forwarded_.front();
  if (has_this) this_ = forwarded_[signature.this_index];
  forwarded_.erase(forwarded_.begin(), forwarded_.end() - declaration_.getNumParams());
  for (const auto [parameter, given] : llvm::zip(declaration_.parameters(), forwarded_)) {
    const clang::QualType type = parameter->getType();
    if (type->isReferenceType() || is_aggregate(type)) {
      locals_[parameter] = given;
    } else {
      store({locals_[parameter] = add_object(type, parameter->getNameAsString())}, given);
    }
  }
  if (method != nullptr && clang::isLambdaCallOperator(method))
    method->getParent()->getCaptureFields(captures_, captured_this_);
}

void FunctionLowering::add_kernel_parameter(const clang::ParmVarDecl& parameter, LoweredKernel& kernel) {
  const clang::QualType type = parameter.getType();
  const auto index = static_cast<uint32_t>(kernel.description.parameters.size());
  const std::string name = parameter.getName().empty() ? cat("parameter", index) : parameter.getNameAsString();
  kernel.description.parameters.push_back({name, type.getCanonicalType().getAsString(context_.getPrintingPolicy()),
                                           bytes(type), alignment_of(context_, type)});
  const Expr object = add_object(type, name);
  for (const Leaf& leaf : leaves_of(context_, type)) {
    const bool is_pointer = !leaf.declared.isNull() &&
                            (leaf.declared->isReferenceType() || leaf.declared->isPointerType()) &&
                            !leaf.declared->getPointeeType()->isFunctionType();
    function_.parameters.push_back(
        function_.add_variable({cat(name, leaf.path, is_pointer ? "_start" : ""), leaf.type}));
    Expr value = function_.read(function_.parameters.back());
    Binding binding = {Binding::Kind::Number, index, leaf.offset, leaf.type};
    kernel.buffers.push_back(passes::kMemory);
    if (is_pointer) {
      const clang::QualType pointee = leaf.declared->getPointeeType();
      binding = {Binding::Kind::Pointer, index, leaf.offset, element_of(context_, pointee),
                 std::min(alignment_of(context_, pointee), 16)};
      kernel.buffers.back() = program_.add_buffer({.name = name + leaf.path,
                                                   .space = Space::Global,
                                                   .element = binding.type,
                                                   .alignment = std::max(binding.unit, size_of(binding.type)),
                                                   .span = span_of(parameter.getSourceRange())});
      value = make(Op::Add, {passes::address_of(kernel.buffers.back()), make(Op::Mul, {value, int64(binding.unit)})});
    }
    kernel.description.bindings.push_back(binding);
    store({.expr = displace(object, leaf.offset), .is_packed = leaf.offset % size_of(leaf.type) != 0}, value);
  }
  locals_[&parameter] = type->isReferenceType() ? load(Scalar::Int64, {object}) : object;
}

void FunctionLowering::lower_body() {
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&declaration_);
  if (method != nullptr && method->isLambdaStaticInvoker()) return invoke_lambda(*method);
  if (!declaration_.doesThisDeclarationHaveABody() && !declaration_.isTrivial()) {
    span_ = {};
    throw Unsupported(
        cat("'", full_name(declaration_),
            "' has no definition in this file's device code; if another file has it, compile both with -rdc=true"));
  }
  show_parameters();
  in_scope([&] {
    if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&declaration_)) initialize_members(*constructor);
    if (llvm::isa<clang::CXXDestructorDecl>(declaration_) && !method->getParent()->isUnion()) {
      const clang::CXXRecordDecl& record = *method->getParent();
      set_class_tags(record, record, 0);
      for (const clang::CXXBaseSpecifier& base : record.bases())
        destroy_later(displace(this_, offset_of_base(record, base)), base.getType(), false);
      for (const clang::FieldDecl* field : record.fields()) {
        if (!field->isAnonymousStructOrUnion())
          destroy_later(displace(this_, offset_of(*field)), field->getType(), false);
      }
    }
    lower(declaration_.getBody());
  });
}

void FunctionLowering::initialize_members(const clang::CXXConstructorDecl& constructor) {
  const clang::CXXRecordDecl& record = *constructor.getParent();
  if (record.getNumVBases() > 0) throw Unsupported::feature("a virtual base class");
  for (const clang::CXXCtorInitializer* part : constructor.inits()) {
    if (part->isAnyMemberInitializer()) continue;
    const clang::QualType type =
        part->isBaseInitializer() ? clang::QualType(part->getBaseClass(), 0) : context_.getRecordType(&record);
    const int64_t offset =
        part->isBaseInitializer()
            ? context_.getASTRecordLayout(&record).getBaseClassOffset(type->getAsCXXRecordDecl()).getQuantity()
            : 0;
    initialize({displace(this_, offset)}, type, part->getInit());
  }
  set_class_tags(record, record, 0);
  for (const clang::CXXCtorInitializer* part : constructor.inits()) {
    if (!part->isAnyMemberInitializer()) continue;
    if (part->isWritten()) span_ = span_of(part->getSourceRange());
    Value place = {this_};
    if (part->isIndirectMemberInitializer()) {
      for (const clang::NamedDecl* link : part->getIndirectMember()->chain())
        place = member(place, *llvm::cast<clang::FieldDecl>(link));
    } else {
      place = member(place, *part->getMember());
    }
    initialize(place, part->getAnyMember()->getType(), part->getInit());
  }
}

void FunctionLowering::set_class_tags(const clang::CXXRecordDecl& whole, const clang::CXXRecordDecl& part,
                                      int64_t offset) {
  if (!part.isDynamicClass()) return;
  if (context_.getASTRecordLayout(&part).hasOwnVFPtr())
    store({displace(this_, offset)}, int64(program_.class_tag(whole, offset)));
  for (const clang::CXXBaseSpecifier& base : part.bases())
    set_class_tags(whole, *base.getType()->getAsCXXRecordDecl(), offset + offset_of_base(part, base));
}

/// The function that a lambda with no captures converts to.
void FunctionLowering::invoke_lambda(const clang::CXXMethodDecl& invoker) {
  const clang::FunctionDecl* target = invoker.getParent()->getLambdaCallOperator();
  if (const clang::TemplateArgumentList* arguments = invoker.getTemplateSpecializationArgs()) {
    void* place = nullptr;
    target = target->getDescribedFunctionTemplate()->findSpecialization(arguments->asArray(), place);
  }
  std::vector<Expr> arguments = forwarded_;
  arguments.insert(arguments.begin(), int64(0));
  const Value result =
      emit_call(program_.function_for(*target), target->getReturnType(), std::move(arguments), {result_address_});
  if (!function_.results.empty()) emit(Return{{result.expr}});
}

void FunctionLowering::destroy(const Expr& address, clang::QualType type) {
  if (type.isDestructedType() == clang::QualType::DK_none) return;
  if (const clang::ConstantArrayType* array = context_.getAsConstantArrayType(type)) {
    const clang::QualType element = array->getElementType();
    const Expr last = share(displace(address, bytes(type) - bytes(element)));
    return repeat(int64(array->getSExtSize()),
                  [&](const Expr& index) { destroy(step(last, element, make(Op::Neg, {index})), element); });
  }
  emit_call(callee_for(*type->getAsCXXRecordDecl()->getDestructor()), context_.VoidTy, {address});
}

void FunctionLowering::destroy_later(const Expr& address, clang::QualType type, bool ends_with_expression) {
  if (type.isDestructedType() == clang::QualType::DK_none) return;
  cleanups_.push_back({address, type, conditions_ > 0 ? hold(boolean(true)) : nullptr, ends_with_expression});
  if (conditions_ > 0) cleared_flags_.push_back(cleanups_.back().exists);
}

void FunctionLowering::run_cleanups(size_t kept) {
  for (size_t index = cleanups_.size(); index > kept && is_reachable(); --index) {
    const Cleanup cleanup = cleanups_[index - 1];
    if (!cleanup.exists) {
      destroy(cleanup.address, cleanup.type);
      continue;
    }
    emit_if(cleanup.exists, [&] {
      destroy(cleanup.address, cleanup.type);
      assign(cleanup.exists, boolean(false));
    });
  }
}

void FunctionLowering::in_scope(Fill body) {
  const size_t kept = cleanups_.size();
  const int outer = std::exchange(conditions_, 0);
  body();
  conditions_ = outer;
  // While control passes on to a label elsewhere, nothing here has been constructed.
  if (cleanups_.size() > kept) unless_seeking(seeking_ != nullptr, [&] { run_cleanups(kept); });
  cleanups_.resize(kept);
}

void FunctionLowering::in_full_expression(Fill body) {
  const size_t kept = cleanups_.size();
  body();
  const std::vector<Cleanup> added(cleanups_.begin() + static_cast<ptrdiff_t>(kept), cleanups_.end());
  cleanups_.resize(kept);
  std::ranges::copy_if(added, std::back_inserter(cleanups_), &Cleanup::ends_with_expression);
  run_cleanups(kept);
  cleanups_.resize(kept);
  std::ranges::remove_copy_if(added, std::back_inserter(cleanups_), &Cleanup::ends_with_expression);
}

}  // namespace lanewise::frontend::cuda
