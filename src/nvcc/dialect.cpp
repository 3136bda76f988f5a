// Clang has no hooks for its rules about CUDA, so the linker sends some of its calls here: see cmake/cuda_cpp.cmake.
#include "nvcc/dialect.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/SemaCUDA.h>

#define WRAP(Result, name, symbol, ...)                    \
  Result clangs_##name(__VA_ARGS__) asm("__real_" symbol); \
  Result name(__VA_ARGS__) asm("__wrap_" symbol)

namespace lanewise::nvcc {

using clang::FunctionDecl;
using clang::Sema;
using clang::SemaCUDA;
using clang::SourceLocation;

// clang-format off: the build reads these names, so they must stay whole.
WRAP(void, check_initializer, "_ZN5clang8SemaCUDA23checkAllowedInitializerEPNS_7VarDeclE", SemaCUDA*, clang::VarDecl*);
WRAP(void, add_qualifiers, "_ZN5clang8SemaCUDA23maybeAddHostDeviceAttrsEPNS_12FunctionDeclERKNS_12LookupResultE",
     SemaCUDA*, FunctionDecl*, const clang::LookupResult&);
WRAP(bool, check_specialisation,
     "_ZN5clang4Sema35CheckFunctionTemplateSpecializationEPNS_12FunctionDeclEPNS_24TemplateArgumentListInfoERNS_12LookupResultEb",
     Sema*, FunctionDecl*, clang::TemplateArgumentListInfo*, clang::LookupResult&, bool);
WRAP(clang::DeclResult, instantiate,
     "_ZN5clang4Sema26ActOnExplicitInstantiationEPNS_5ScopeENS_14SourceLocationES3_RNS_10DeclaratorE", Sema*,
     clang::Scope*, SourceLocation, SourceLocation, clang::Declarator&);
WRAP(void, initialise, "_ZN5clang4Sema20AddInitializerToDeclEPNS_4DeclEPNS_4ExprEb", Sema*, clang::Decl*, clang::Expr*,
     bool);
WRAP(clang::ExprResult, build_cast,
     "_ZN5clang4Sema19BuildCStyleCastExprENS_14SourceLocationEPNS_14TypeSourceInfoES1_PNS_4ExprE", Sema*,
     SourceLocation, clang::TypeSourceInfo*, SourceLocation, clang::Expr*);
WRAP(clang::StmtResult, build_asm,
     "_ZN5clang4Sema15ActOnGCCAsmStmtENS_14SourceLocationEbbjjPPNS_14IdentifierInfoEN4llvm15MutableArrayRefIPNS_4ExprEEES9_S8_S9_jS1_",
     Sema*, SourceLocation, bool, bool, unsigned, unsigned, clang::IdentifierInfo**, clang::MultiExprArg,
     clang::MultiExprArg, clang::Expr*, clang::MultiExprArg, unsigned, SourceLocation);
WRAP(SemaCUDA::CUDAFunctionPreference, rank_call, "_ZN5clang8SemaCUDA18IdentifyPreferenceEPKNS_12FunctionDeclES3_",
     SemaCUDA*, const FunctionDecl*, const FunctionDecl*);
WRAP(bool, check_call, "_ZN5clang8SemaCUDA9CheckCallENS_14SourceLocationEPNS_12FunctionDeclE", SemaCUDA*,
     SourceLocation, FunctionDecl*);
WRAP(clang::ExprResult, start_member,
     "_ZN5clang4Sema28ActOnStartCXXMemberReferenceEPNS_5ScopeEPNS_4ExprENS_14SourceLocationENS_3tok9TokenKindERNS_9OpaquePtrINS_8QualTypeEEERb",
     Sema*, clang::Scope*, clang::Expr*, SourceLocation, clang::tok::TokenKind, clang::ParsedType&, bool&);
WRAP(Sema::FunctionEmissionStatus, emission_of, "_ZN5clang4Sema17getEmissionStatusEPKNS_12FunctionDeclEb", Sema*,
     const FunctionDecl*, bool);
// clang-format on

namespace {

template <class Qualifier>
void copy_qualifier(const FunctionDecl& from, FunctionDecl& to) {
  // Clang gives a `constexpr` function both, which says nothing of its overloads.
  if (from.hasAttr<Qualifier>() && !from.getAttr<Qualifier>()->isImplicit() && !to.hasAttr<Qualifier>())
    to.addAttr(from.getAttr<Qualifier>()->clone(to.getASTContext()));
}

void copy_qualifiers(const FunctionDecl& from, FunctionDecl& to) {
  copy_qualifier<clang::CUDAHostAttr>(from, to);
  copy_qualifier<clang::CUDADeviceAttr>(from, to);
}

bool is_qualified(const FunctionDecl& function) {
  return function.hasAttr<clang::CUDAHostAttr>() || function.hasAttr<clang::CUDADeviceAttr>();
}

bool can_be_launched_anywhere(const FunctionDecl& callee) {
  return callee.hasAttr<clang::CUDAGlobalAttr>() && callee.getLangOpts().GPURelocatableDeviceCode != 0;
}

/// `decltype` and `sizeof` may name a function of the other side. The library's overloads for each side stay apart.
bool is_only_named(const Sema& sema, const FunctionDecl& callee) {
  // The innermost context is the one in which Clang tries a candidate, and is never evaluated.
  const auto& contexts = sema.ExprEvalContexts;
  return sema.isUnevaluatedContext() && contexts.size() > 1 && contexts.end()[-2].isUnevaluated() &&
         !callee.hasAttr<clang::CUDAGlobalAttr>() && !callee.hasAttr<clang::CUDAInvalidTargetAttr>() &&
         (callee.isCXXClassMember() || !sema.getSourceManager().isInSystemHeader(callee.getLocation()));
}

bool is_zero(const clang::Expr* value) {
  const auto* real = dyn_cast<clang::FloatingLiteral>(value);
  const auto* whole = dyn_cast<clang::IntegerLiteral>(value);
  return (real != nullptr && real->getValue().isPosZero()) || (whole != nullptr && whole->getValue().isZero());
}

/// One of the function templates that were found, if all have the same qualifiers.
const FunctionDecl* typical_template(Sema& sema, const clang::LookupResult& found) {
  const FunctionDecl* typical = nullptr;
  for (const clang::NamedDecl* each : found) {
    const auto* candidate = dyn_cast<clang::FunctionTemplateDecl>(each->getUnderlyingDecl());
    if (candidate == nullptr) continue;
    const FunctionDecl* next = candidate->getTemplatedDecl();
    if (typical != nullptr && sema.CUDA().IdentifyTarget(typical, true) != sema.CUDA().IdentifyTarget(next, true))
      return nullptr;
    typical = next;
  }
  return typical;
}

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
  const auto may_merge = [&](const FunctionDecl* each) {
    return !each->isImplicit() && !each->hasAttr<clang::CUDAGlobalAttr>() &&
           !cuda->SemaRef.getSourceManager().isInSystemHeader(each->getLocation());
  };
  for (clang::NamedDecl* found : previous) {
    FunctionDecl* earlier = found->getAsFunction();
    if (earlier == nullptr || !may_merge(earlier) || !may_merge(function) ||
        !earlier->getDeclContext()->getRedeclContext()->Equals(function->getDeclContext()->getRedeclContext()) ||
        cuda->IdentifyTarget(earlier, true) == cuda->IdentifyTarget(function, true) ||
        cuda->SemaRef.IsOverload(function, earlier, false, false))
      continue;
    // Two definitions that each name their side are what code for Clang has, and nvcc refuses.
    if (earlier->isDefined() && is_qualified(*function)) continue;
    if (!is_qualified(*earlier)) earlier->addAttr(clang::CUDAHostAttr::Create(earlier->getASTContext()));
    copy_qualifiers(*earlier, *function);
    for (FunctionDecl* each : earlier->redecls()) copy_qualifiers(*function, *each);
  }
  // As NVRTC can be told to.
  if (may_merge(function) && !is_qualified(*function) &&
      cuda->SemaRef.getPreprocessor().isMacroDefined("__LANEWISE_DEFAULT_DEVICE"))
    function->addAttr(clang::CUDADeviceAttr::Create(function->getASTContext()));
  clangs_add_qualifiers(cuda, function, previous);
}

/// An explicit specialisation need not repeat `__device__`.
bool check_specialisation(Sema* sema, FunctionDecl* function, clang::TemplateArgumentListInfo* arguments,
                          clang::LookupResult& previous, bool is_friend) {
  if (const FunctionDecl* typical = typical_template(*sema, previous); typical != nullptr && !is_qualified(*function))
    copy_qualifiers(*typical, *function);
  return clangs_check_specialisation(sema, function, arguments, previous, is_friend);
}

/// Nor need an explicit instantiation.
clang::DeclResult instantiate(Sema* sema, clang::Scope* scope, SourceLocation external, SourceLocation start,
                              clang::Declarator& declarator) {
  clang::ParsedAttributes& written = declarator.getMutableDeclSpec().getAttributes();
  if (declarator.hasName() && sema->CUDA().IdentifyTarget(written) == clang::CUDAFunctionTarget::Host) {
    clang::LookupResult found(*sema, sema->GetNameForDeclarator(declarator), Sema::LookupOrdinaryName);
    found.suppressDiagnostics();
    sema->LookupParsedName(found, scope, &declarator.getCXXScopeSpec(), {});
    if (const FunctionDecl* typical = typical_template(*sema, found)) {
      for (const clang::Attr* each : typical->attrs()) {
        if (!isa<clang::CUDAHostAttr, clang::CUDADeviceAttr>(each) || each->isImplicit()) continue;
        clang::IdentifierInfo* name = &sema->Context.Idents.get(isa<clang::CUDAHostAttr>(each) ? "host" : "device");
        written.addNew(name, start, nullptr, {}, nullptr, 0, clang::ParsedAttr::Form::GNU());
      }
    }
  }
  return clangs_instantiate(sema, scope, external, start, declarator);
}

/// `int a[n] = {0}` and `= {}` fill an array of any size with zeros.
void initialise(Sema* sema, clang::Decl* declared, clang::Expr* value, bool is_direct) {
  auto* variable = dyn_cast_or_null<clang::VarDecl>(declared);
  const auto* list = dyn_cast_or_null<clang::InitListExpr>(value);
  if (variable == nullptr || !variable->getType()->isVariableArrayType() || list == nullptr ||
      !llvm::all_of(list->inits(), is_zero) ||
      !sema->Context.getBaseElementType(variable->getType()).isPODType(sema->Context))
    return clangs_initialise(sema, declared, value, is_direct);
  const bool is_in_template = variable->getDeclContext()->isDependentContext();
  variable->setInit(is_in_template ? value : new (sema->Context) clang::ImplicitValueInitExpr(variable->getType()));
}

/// In device code `(unsigned)pointer` gives the low bits.
clang::ExprResult build_cast(Sema* sema, SourceLocation open, clang::TypeSourceInfo* to, SourceLocation close,
                             clang::Expr* value) {
  const clang::QualType address = sema->Context.getUIntPtrType(), type = to->getType();
  if (value->getType()->isPointerType() && type->isIntegralType(sema->Context) && !type->isBooleanType() &&
      sema->Context.getTypeSize(type) < sema->Context.getTypeSize(address) &&
      sema->CUDA().CurrentTarget() != clang::CUDAFunctionTarget::Host) {
    const clang::ExprResult whole =
        clangs_build_cast(sema, open, sema->Context.getTrivialTypeSourceInfo(address, open), close, value);
    if (whole.isUsable()) value = whole.get();
  }
  return clangs_build_cast(sema, open, to, close, value);
}

/// PTX may name a register with one `%`, as in `%laneid`, so Clang is not shown the text.
clang::StmtResult build_asm(Sema* sema, SourceLocation start, bool is_simple, bool is_volatile, unsigned outputs,
                            unsigned inputs, clang::IdentifierInfo** names, clang::MultiExprArg constraints,
                            clang::MultiExprArg operands, clang::Expr* text, clang::MultiExprArg clobbers,
                            unsigned labels, SourceLocation end) {
  const clang::CUDAFunctionTarget target = sema->CUDA().CurrentTarget();
  const bool is_ptx = target == clang::CUDAFunctionTarget::HostDevice ? sema->getLangOpts().CUDAIsDevice
                                                                      : target != clang::CUDAFunctionTarget::Host;
  clang::Expr* shown = is_ptx ? clang::StringLiteral::Create(sema->Context, "", clang::StringLiteralKind::Ordinary,
                                                             false, text->getType(), text->getBeginLoc())
                              : text;
  const clang::StmtResult result = clangs_build_asm(sema, start, is_simple, is_volatile, outputs, inputs, names,
                                                    constraints, operands, shown, clobbers, labels, end);
  if (result.isUsable()) cast<clang::GCCAsmStmt>(result.get())->setAsmString(cast<clang::StringLiteral>(text));
  return result;
}

/// In relocatable code, kernels may launch kernels. A deduction guide serves both sides.
SemaCUDA::CUDAFunctionPreference rank_call(SemaCUDA* cuda, const FunctionDecl* caller, const FunctionDecl* callee) {
  if (can_be_launched_anywhere(*callee)) return SemaCUDA::CFP_Native;
  if (isa<clang::CXXDeductionGuideDecl>(callee)) return SemaCUDA::CFP_HostDevice;
  const SemaCUDA::CUDAFunctionPreference rank = clangs_rank_call(cuda, caller, callee);
  return rank == SemaCUDA::CFP_Never && is_only_named(cuda->SemaRef, *callee) ? SemaCUDA::CFP_WrongSide : rank;
}

/// A `__host__ __device__` function may call the host's as long as no device code calls it, which shows unless another
/// file could.
Sema::FunctionEmissionStatus emission_of(Sema* sema, const FunctionDecl* function, bool is_final) {
  const Sema::FunctionEmissionStatus status = clangs_emission_of(sema, function, is_final);
  const clang::LangOptions& language = sema->getLangOpts();
  const bool may_be_unused = status == Sema::FunctionEmissionStatus::Emitted && language.CUDAIsDevice &&
                             !language.GPURelocatableDeviceCode &&
                             sema->CUDA().IdentifyTarget(function) == clang::CUDAFunctionTarget::HostDevice;
  return may_be_unused ? Sema::FunctionEmissionStatus::Unknown : status;
}

bool check_call(SemaCUDA* cuda, SourceLocation place, FunctionDecl* callee) {
  // Thrust names its host code in branches that the device never takes, and turns nvcc's test off for them.
  const bool is_unchecked = cuda->getLangOpts().CUDAIsDevice &&
                            cuda->CurrentTarget() == clang::CUDAFunctionTarget::HostDevice &&
                            cuda->IdentifyTarget(callee) == clang::CUDAFunctionTarget::Host &&
                            cuda->SemaRef.getSourceManager().isInSystemHeader(place) &&
                            cuda->SemaRef.getSourceManager().isInSystemHeader(callee->getLocation());
  return is_unchecked || can_be_launched_anywhere(*callee) || isa<clang::CXXDeductionGuideDecl>(callee) ||
         clangs_check_call(cuda, place, callee);
}

/// `threadIdx.x` in a host function would otherwise get no word but the linker's.
clang::ExprResult start_member(Sema* sema, clang::Scope* scope, clang::Expr* base, SourceLocation place,
                               clang::tok::TokenKind token, clang::ParsedType& type, bool& may_destroy) {
  const auto* name = dyn_cast<clang::DeclRefExpr>(base);
  const clang::ValueDecl* variable = name != nullptr ? name->getDecl() : nullptr;
  if (variable != nullptr && !sema->getDiagnostics().getIgnoreAllWarnings() &&
      variable->hasAttr<clang::CUDADeviceAttr>() && variable->getIdentifier() != nullptr &&
      llvm::is_contained({"threadIdx", "blockIdx", "blockDim", "gridDim"}, variable->getName()) &&
      sema->getCurFunctionDecl(true) != nullptr && !sema->isUnevaluatedContext() &&
      sema->CUDA().CurrentTarget() == clang::CUDAFunctionTarget::Host &&
      !sema->getSourceManager().isInSystemHeader(place)) {
    clang::DiagnosticsEngine& diagnostics = sema->getDiagnostics();
    diagnostics.Report(base->getBeginLoc(),
                       diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Warning, "%0 exists only in device code"))
        << variable->getName() << base->getSourceRange();
  }
  return clangs_start_member(sema, scope, base, place, token, type, may_destroy);
}

void tolerate_nvccs_dialect(clang::DiagnosticsEngine& diagnostics) {
  namespace id = clang::diag;
  for (const unsigned error :
       std::initializer_list<unsigned>{id::err_pragma_loop_precedes_nonloop, id::err_pragma_loop_compatibility,
                                       id::err_missing_dependent_template_keyword})
    diagnostics.setSeverity(error, id::Severity::Ignored, {});
  // `<<<(4, 4), (16, 16)>>>` gets a warning from nvcc too.
  diagnostics.setSeverity(id::warn_unused_comma_left_operand, id::Severity::Warning, {});
  for (const unsigned error : {id::err_switch_into_protected_scope, id::err_goto_into_protected_scope}) {
    // An error cannot become a warning in one step.
    diagnostics.setSeverity(error, id::Severity::Ignored, {});
    diagnostics.setSeverity(error, id::Severity::Warning, {});
  }
}

}  // namespace lanewise::nvcc
