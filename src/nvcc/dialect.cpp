// Clang has no hooks for its rules about CUDA, so the linker sends four of its calls here: see cmake/cuda_cpp.cmake.
#include "nvcc/dialect.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/SemaCUDA.h>

#define WRAP(Result, name, symbol, ...)                    \
  Result clangs_##name(__VA_ARGS__) asm("__real_" symbol); \
  Result name(__VA_ARGS__) asm("__wrap_" symbol)

namespace lanewise::nvcc {

using clang::CUDAFunctionTarget;
using clang::FunctionDecl;
using clang::SemaCUDA;

WRAP(void, check_initializer, "_ZN5clang8SemaCUDA23checkAllowedInitializerEPNS_7VarDeclE", SemaCUDA*, clang::VarDecl*);
WRAP(void, add_qualifiers, "_ZN5clang8SemaCUDA23maybeAddHostDeviceAttrsEPNS_12FunctionDeclERKNS_12LookupResultE",
     SemaCUDA*, FunctionDecl*, const clang::LookupResult&);
WRAP(CUDAFunctionTarget, target_of_function, "_ZN5clang8SemaCUDA14IdentifyTargetEPKNS_12FunctionDeclEb", SemaCUDA*,
     const FunctionDecl*, bool);
WRAP(CUDAFunctionTarget, target_of_qualifiers, "_ZN5clang8SemaCUDA14IdentifyTargetERKNS_20ParsedAttributesViewE",
     SemaCUDA*, const clang::ParsedAttributesView&);

namespace {

template <class Qualifier>
void copy_qualifier(const FunctionDecl& from, FunctionDecl& to) {
  if (from.hasAttr<Qualifier>() && !to.hasAttr<Qualifier>())
    to.addAttr(from.getAttr<Qualifier>()->clone(to.getASTContext()));
}

void copy_qualifiers(const FunctionDecl& from, FunctionDecl& to) {
  copy_qualifier<clang::CUDAHostAttr>(from, to);
  copy_qualifier<clang::CUDADeviceAttr>(from, to);
  copy_qualifier<clang::CUDAGlobalAttr>(from, to);
}

bool is_qualified(const FunctionDecl& function) {
  return function.hasAttr<clang::CUDAHostAttr>() || function.hasAttr<clang::CUDADeviceAttr>() ||
         function.hasAttr<clang::CUDAGlobalAttr>();
}

/// The templates that `function` may be an explicit specialisation of lend it their qualifiers, if they all agree.
void inherit_from_templates(SemaCUDA& cuda, FunctionDecl& function, const clang::LookupResult& previous) {
  const FunctionDecl* pattern = nullptr;
  for (const clang::NamedDecl* found : previous) {
    const auto* candidate = dyn_cast<clang::FunctionTemplateDecl>(found->getUnderlyingDecl());
    if (candidate == nullptr) continue;
    const FunctionDecl* next = candidate->getTemplatedDecl();
    if (pattern != nullptr && cuda.IdentifyTarget(pattern) != cuda.IdentifyTarget(next)) return;
    pattern = next;
  }
  if (pattern != nullptr) copy_qualifiers(*pattern, function);
}

CUDAFunctionTarget latest_target = CUDAFunctionTarget::Host;

}  // namespace

/// No constructor runs for a `__shared__` variable, where Clang refuses one that does anything.
void check_initializer(SemaCUDA* cuda, clang::VarDecl* variable) {
  const auto* construction =
      dyn_cast_or_null<clang::CXXConstructExpr>(variable->hasInit() ? variable->getInit()->IgnoreImplicit() : nullptr);
  if (variable->hasAttr<clang::CUDASharedAttr>() && construction != nullptr &&
      construction->getConstructor()->isDefaultConstructor() && construction->getParenOrBraceRange().isInvalid())
    return variable->setInit(nullptr);
  clangs_check_initializer(cuda, variable);
}

/// A function has the qualifiers of all its declarations, where Clang sees overloads. System headers may overload so.
void add_qualifiers(SemaCUDA* cuda, FunctionDecl* function, const clang::LookupResult& previous) {
  const auto is_users = [&](const FunctionDecl* each) {
    return !each->isImplicit() && !cuda->SemaRef.getSourceManager().isInSystemHeader(each->getLocation());
  };
  const unsigned lists = function->getNumTemplateParameterLists();
  if (lists > 0 && function->getTemplateParameterList(lists - 1)->size() == 0 &&
      function->getDescribedFunctionTemplate() == nullptr && !is_qualified(*function))
    inherit_from_templates(*cuda, *function, previous);
  for (clang::NamedDecl* found : previous) {
    FunctionDecl* earlier = found->getAsFunction();
    if (earlier == nullptr || !is_users(earlier) || !is_users(function) ||
        !earlier->getDeclContext()->getRedeclContext()->Equals(function->getDeclContext()->getRedeclContext()) ||
        cuda->IdentifyTarget(earlier, true) == cuda->IdentifyTarget(function, true) ||
        cuda->SemaRef.IsOverload(function, earlier, false, false))
      continue;
    // Two definitions that each name their side are what code for Clang has, and nvcc refuses.
    if (earlier->isDefined() && is_qualified(*function)) continue;
    // A declaration with no qualifier says `__host__`, unless the function is a kernel.
    const bool adds_host = !is_qualified(*earlier) && !function->hasAttr<clang::CUDAGlobalAttr>();
    if (adds_host) earlier->addAttr(clang::CUDAHostAttr::Create(earlier->getASTContext()));
    copy_qualifiers(*earlier, *function);
    for (FunctionDecl* each : earlier->redecls()) copy_qualifiers(*function, *each);
  }
  clangs_add_qualifiers(cuda, function, previous);
}

CUDAFunctionTarget target_of_function(SemaCUDA* cuda, const FunctionDecl* function, bool ignores_implicit) {
  return latest_target = clangs_target_of_function(cuda, function, ignores_implicit);
}

/// An explicit instantiation need not repeat the qualifiers. Clang asks for them straight after it has asked for those
/// of the template, to compare the two.
CUDAFunctionTarget target_of_qualifiers(SemaCUDA* cuda, const clang::ParsedAttributesView& qualifiers) {
  const CUDAFunctionTarget written = clangs_target_of_qualifiers(cuda, qualifiers);
  return written == CUDAFunctionTarget::Host && latest_target != CUDAFunctionTarget::InvalidTarget ? latest_target
                                                                                                   : written;
}

void tolerate_nvccs_dialect(clang::DiagnosticsEngine& diagnostics) {
  namespace id = clang::diag;
  for (const unsigned error :
       std::initializer_list<unsigned>{id::err_pragma_loop_precedes_nonloop, id::err_pragma_loop_compatibility,
                                       id::err_missing_dependent_template_keyword})
    diagnostics.setSeverity(error, id::Severity::Ignored, {});
}

}  // namespace lanewise::nvcc
