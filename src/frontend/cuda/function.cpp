// A function's start and end: parameters, what constructors and destructors do unasked, and cleanups.
#include "frontend/cuda/function.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>

#include "frontend/cuda/large_parameters.h"
#include "ir/blocks.h"
#include "support/text.h"

namespace lanewise::frontend::cuda {

using namespace ir;
using llvm::dyn_cast;

Function FunctionLowering::finish(Fill body) {
  function_.span = span_ = span_of(declaration_.getLocation());
  function_.name = function_.span.line != 0 ? full_name(declaration_)
                                            : cat(library_of(declaration_), declaration_.getNameAsString());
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

Function FunctionLowering::lower(const VirtualBases& of_base) {
  if (llvm::isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(declaration_))
    virtual_bases_ = (of_base_ = of_base).empty() ? virtual_bases_of(own_class()) : of_base;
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

Function FunctionLowering::lower_export(LoweredKernel& entry) {
  return finish([&] {
    const clang::QualType result = declaration_.getReturnType();
    const Signature signature =
        signature_of(context_, *declaration_.getType()->castAs<clang::FunctionProtoType>(), false);
    for (const clang::ParmVarDecl* parameter : declaration_.parameters()) add_kernel_parameter(*parameter, entry);
    const clang::QualType kept = result->isReferenceType() ? context_.VoidPtrTy : result;
    const Expr place = hold(load(Scalar::Int64, {receive("result", context_.getPointerType(kept), span_, entry)}));
    for (size_t k = 0; k <= declaration_.getNumParams(); ++k) receive(cat("end", k), context_.VoidPtrTy, span_, entry);
    if (signature.this_index > 0) result_address_ = place;
    for (const Scalar type : signature.results) function_.results.push_back({"", type});
    lower_body();
    function_.results.clear();
    rewrite_statements(function_.body, [&](Statement statement, Block& out) {
      if (auto* exit = statement.as<Return>(); exit != nullptr && !exit->values.empty()) {
        span_ = statement.span;
        append(out, capture([&] { store({place}, exit->values.front()); }));
        exit->values.clear();
      }
      out.push_back(std::move(statement));
    });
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
  const std::string name = parameter.getName().empty() ? cat("parameter", kernel.description.parameters.size())
                                                       : parameter.getNameAsString();
  const Expr object = receive(name, type, span_of(parameter.getSourceRange()), kernel);
  locals_[&parameter] = type->isReferenceType() ? load(Scalar::Int64, {object}) : object;
}

Expr FunctionLowering::receive(const std::string& name, clang::QualType type, Span span, LoweredKernel& kernel) {
  const auto index = static_cast<uint32_t>(kernel.description.parameters.size());
  kernel.description.parameters.push_back({name, type.getCanonicalType().getAsString(context_.getPrintingPolicy()),
                                           bytes(type), alignment_of(context_, type)});
  const std::vector<Leaf> leaves = leaves_of(context_, type);
  const bool is_large = leaves.size() > kMostPartsOfParameter;
  if (is_large) {
    function_.parameters.push_back(add_variable(Scalar::Int64)->id);
    kernel.description.bindings.push_back({Binding::Kind::Copy, index, bytes(type)});
    kernel.buffers.push_back(program_.add_buffer(
        {.name = name, .space = Space::Global, .element = element_of(context_, type), .span = span}));
  }
  const Expr object = is_large ? passes::address_of(kernel.buffers.back()) : add_object(type, name);
  for (const Leaf& leaf : leaves) {
    const bool is_pointer = !leaf.declared.isNull() &&
                            (leaf.declared->isReferenceType() || leaf.declared->isPointerType()) &&
                            !leaf.declared->getPointeeType()->isFunctionType();
    function_.parameters.push_back(
        function_.add_variable({cat(name, leaf.path, is_pointer ? "_start" : ""), leaf.type}));
    Binding binding = {Binding::Kind::Number, index, leaf.offset, leaf.type};
    kernel.buffers.push_back(passes::kMemory);
    if (is_pointer) {
      const clang::QualType pointee = leaf.declared->getPointeeType();
      binding = {Binding::Kind::Pointer, index, leaf.offset, element_of(context_, pointee),
                 std::min(alignment_of(context_, pointee), 16)};
      if (kernel.is_export) binding.unit = std::min(binding.unit, size_of(binding.type));
      kernel.buffers.back() = program_.add_buffer({.name = name + leaf.path,
                                                   .space = Space::Global,
                                                   .element = binding.type,
                                                   .alignment = std::max(binding.unit, size_of(binding.type)),
                                                   .span = span});
    }
    kernel.description.bindings.push_back(binding);
    if (is_large) continue;
    store({.expr = displace(object, leaf.offset), .is_packed = leaf.offset % size_of(leaf.type) != 0},
          value_of_binding(kernel, function_, kernel.buffers.size() - 1));
  }
  return object;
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
    if (llvm::isa<clang::CXXDestructorDecl>(declaration_) && !own_class().isUnion()) destroy_members_later(own_class());
    lower(declaration_.getBody());
  });
}

int64_t FunctionLowering::offset_of_own(const clang::CXXRecordDecl& base, bool is_virtual) const {
  return is_virtual ? virtual_bases_.at(full_name(base))
                    : context_.getASTRecordLayout(&own_class()).getBaseClassOffset(&base).getQuantity();
}

VirtualBases FunctionLowering::virtual_bases_for(const clang::CXXRecordDecl& part,
                                                 clang::CXXConstructionKind kind) const {
  using Kind = clang::CXXConstructionKind;
  if (kind == Kind::Complete || part.getNumVBases() == 0) return {};
  if (kind == Kind::Delegating) return of_base_;
  VirtualBases offsets = virtual_bases_of(part);
  for (auto& [name, offset] : offsets)
    offset = virtual_bases_.at(name) - offset_of_own(part, kind == Kind::VirtualBase);
  return offsets;
}

void FunctionLowering::destroy_members_later(const clang::CXXRecordDecl& record) {
  using Kind = clang::CXXConstructionKind;
  set_class_tags(record, 0);
  const auto add = [&](const clang::CXXBaseSpecifier& base, Kind kind) {
    const clang::CXXRecordDecl& part = *base.getType()->getAsCXXRecordDecl();
    if (part.hasTrivialDestructor()) return;
    cleanups_.push_back({.address = displace(this_, offset_of_own(part, kind == Kind::VirtualBase)),
                         .type = base.getType(),
                         .of_base = virtual_bases_for(part, kind)});
  };
  for (const clang::CXXBaseSpecifier& base : record.vbases()) {
    if (of_base_.empty()) add(base, Kind::VirtualBase);
  }
  for (const clang::CXXBaseSpecifier& base : record.bases()) {
    if (!base.isVirtual()) add(base, Kind::NonVirtualBase);
  }
  for (const clang::FieldDecl* field : record.fields()) {
    if (!field->isAnonymousStructOrUnion()) destroy_later(displace(this_, offset_of(*field)), field->getType(), false);
  }
}

void FunctionLowering::initialize_members(const clang::CXXConstructorDecl& constructor) {
  for (const clang::CXXCtorInitializer* part : constructor.inits()) {
    if (part->isDelegatingInitializer()) initialize({this_}, context_.getRecordType(&own_class()), part->getInit());
    if (!part->isBaseInitializer() || (part->isBaseVirtual() && !of_base_.empty())) continue;
    const clang::QualType type(part->getBaseClass(), 0);
    initialize({displace(this_, offset_of_own(*type->getAsCXXRecordDecl(), part->isBaseVirtual()))}, type,
               part->getInit());
  }
  set_class_tags(own_class(), 0);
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

void FunctionLowering::set_class_tags(const clang::CXXRecordDecl& part, int64_t offset) {
  if (!part.isDynamicClass()) return;
  store({displace(this_, offset)}, int64(program_.class_tag(own_class(), virtual_bases_, offset)));
  for (const clang::CXXBaseSpecifier& base : part.bases())
    set_class_tags(*base.getType()->getAsCXXRecordDecl(), offset_of_base(part, base, offset, virtual_bases_));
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

void FunctionLowering::destroy(const Expr& address, clang::QualType type, const VirtualBases& of_base) {
  if (type.isDestructedType() == clang::QualType::DK_none) return;
  if (const clang::ConstantArrayType* array = context_.getAsConstantArrayType(type)) {
    const clang::QualType element = array->getElementType();
    const Expr last = share(displace(address, bytes(type) - bytes(element)));
    return repeat(int64(array->getSExtSize()),
                  [&](const Expr& index) { destroy(step(last, element, make(Op::Neg, {index})), element); });
  }
  emit_call(callee_for(*type->getAsCXXRecordDecl()->getDestructor(), of_base), context_.VoidTy, {address});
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
      destroy(cleanup.address, cleanup.type, cleanup.of_base);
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
