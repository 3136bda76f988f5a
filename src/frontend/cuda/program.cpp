#include "frontend/cuda/program.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/Basic/SourceManager.h>

#include "frontend/cuda/function.h"
#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::frontend::cuda {

using llvm::dyn_cast;

Signature signature_of(const clang::ASTContext& context, const clang::FunctionProtoType& type, bool has_this) {
  if (type.isVariadic()) throw Unsupported::feature("a function with a variable number of arguments");
  Signature signature;
  const clang::QualType result = type.getReturnType();
  if (is_aggregate(result)) {
    signature.parameters.push_back(Scalar::Int64);
  } else if (!result->isVoidType()) {
    signature.results.push_back(scalar_of(context, result));
  }
  signature.this_index = signature.parameters.size();
  if (has_this) signature.parameters.push_back(Scalar::Int64);
  for (const clang::QualType parameter : type.getParamTypes())
    signature.parameters.push_back(is_aggregate(parameter) ? Scalar::Int64 : scalar_of(context, parameter));
  return signature;
}

Program::Program(std::span<clang::ASTContext* const> units, const LoweringOptions& options)
    : options(options), sources(module.sources), units_(units) {
  module.options.is_cpp = true;
  module.sites.emplace_back();
  add_function("program");
  add_buffer({.name = ir::kAllMemoryName, .space = Space::Global, .element = Scalar::UInt8, .alignment = 256});
  for (clang::ASTContext* unit : units) {
    manglers_[unit].reset(unit->createMangleContext());
    collect(*unit->getTranslationUnitDecl());
  }
}

void Program::note_asked_name(const clang::VarDecl& variable) {
  const auto* annotation = variable.getAttr<clang::AnnotateAttr>();
  llvm::StringRef name = annotation != nullptr ? annotation->getAnnotation() : "";
  if (!name.consume_front("lanewise_name:") || !variable.hasInit()) return;
  const clang::Expr* value = variable.getInit()->IgnoreParenCasts();
  if (const auto* address = dyn_cast<clang::UnaryOperator>(value)) value = address->getSubExpr()->IgnoreParenCasts();
  if (const auto* named = dyn_cast<clang::DeclRefExpr>(value))
    asked_names_.try_emplace(named->getDecl()->getCanonicalDecl(), name);
}

void Program::add_export(const clang::NamedDecl& definition, bool may_repeat) {
  const auto [entry, is_new] = exported_.try_emplace(key_of(definition), &definition);
  const clang::NamedDecl& first = *entry->second;
  if (is_new || &first.getASTContext() == &definition.getASTContext() || may_repeat ||
      definition.hasAttr<clang::WeakAttr>())
    return;
  if (first.hasAttr<clang::WeakAttr>()) return void(entry->second = &definition);
  const clang::SourceManager& files = first.getASTContext().getSourceManager();
  ir::fail(
      {cat('\'', full_name(definition), "' is defined twice in the program's device code: here, and in the object of ",
           files.getFileEntryRefForID(files.getMainFileID())->getName().str()),
       sources.span_of(definition, definition.getLocation()),
       {},
       "define it in one file only, or declare it inline or static"},
      module.sources);
}

void Program::collect(const clang::Decl& declaration) {
  const auto collect_instances = [&](const auto* pattern) {
    if (pattern == nullptr || !pattern->isCanonicalDecl()) return;
    for (auto* instance : pattern->specializations()) collect(*instance->getMostRecentDecl());
  };
  if (const auto* function = dyn_cast<clang::FunctionDecl>(&declaration)) {
    const bool is_kernel = function->hasAttr<clang::CUDAGlobalAttr>();
    const bool links = units_.size() > 1 || !options.exported.empty();
    if ((!is_kernel && (!links || !function->hasAttr<clang::CUDADeviceAttr>())) || function->isTemplated()) return;
    if (!function->hasBody(function)) return;
    if (is_kernel && options.exported.empty() &&
        kernel_places_.try_emplace(key_of(*function), kernel_declarations_.size()).second)
      kernel_declarations_.push_back(function);
    if (links && function->isExternallyVisible() &&
        !declaration.getASTContext().getSourceManager().isInSystemHeader(function->getLocation()))
      add_export(*function, function->isInlined() || function->isTemplateInstantiation());
  } else if (const auto* variable = dyn_cast<clang::VarDecl>(&declaration)) {
    note_asked_name(*variable);
    const auto is_written = [](const clang::Attr* attribute) {
      return attribute != nullptr && !attribute->isImplicit();
    };
    const bool is_on_device = is_written(variable->getAttr<clang::CUDADeviceAttr>()) ||
                              is_written(variable->getAttr<clang::CUDAConstantAttr>()) ||
                              variable->hasAttr<clang::HIPManagedAttr>();
    if (!is_on_device || variable->isTemplated() || variable->hasAttr<clang::CUDASharedAttr>() ||
        variable->getDefinition() == nullptr)
      return;
    variable_declarations_.push_back(variable->getDefinition());
    if (units_.size() > 1)
      add_export(*variable->getDefinition(),
                 variable->isInline() || clang::isTemplateInstantiation(variable->getTemplateSpecializationKind()));
  } else if (const auto* befriended = dyn_cast<clang::FriendDecl>(&declaration)) {
    if (befriended->getFriendDecl() != nullptr && llvm::isa<clang::FunctionDecl>(befriended->getFriendDecl()))
      collect(*befriended->getFriendDecl());
  } else if (const auto* scope = dyn_cast<clang::DeclContext>(&declaration)) {
    if (scope->isDependentContext()) return;
    for (const clang::Decl* member : scope->decls()) collect(*member);
  } else {
    collect_instances(dyn_cast<clang::FunctionTemplateDecl>(&declaration));
    collect_instances(dyn_cast<clang::VarTemplateDecl>(&declaration));
    // A kernel cannot be a member of a class, so only another unit can need what their instances define.
    if (units_.size() > 1) collect_instances(dyn_cast<clang::ClassTemplateDecl>(&declaration));
  }
}

std::string Program::symbol_of(const clang::NamedDecl& declaration) {
  clang::MangleContext& mangler = *manglers_.at(&declaration.getASTContext());
  if (!mangler.shouldMangleDeclName(&declaration)) return declaration.getNameAsString();
  clang::GlobalDecl global;
  if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&declaration)) {
    global = {constructor, clang::Ctor_Complete};
  } else if (const auto* destructor = dyn_cast<clang::CXXDestructorDecl>(&declaration)) {
    global = {destructor, clang::Dtor_Complete};
  } else {
    global = &declaration;
  }
  std::string symbol;
  llvm::raw_string_ostream out(symbol);
  mangler.mangleName(global, out);
  return symbol;
}

std::string Program::registered_symbol_of(const clang::NamedDecl& declaration) {
  const clang::ASTContext& context = declaration.getASTContext();
  if (!context.getLangOpts().GPURelocatableDeviceCode || !context.mayExternalize(&declaration))
    return symbol_of(declaration);
  return cat(symbol_of(declaration), llvm::isa<clang::VarDecl>(declaration) ? "__static__" : "__intern__",
             context.getCUIDHash().str());
}

std::string Program::key_of(const clang::NamedDecl& declaration) {
  if (declaration.isExternallyVisible()) return symbol_of(declaration);
  return cat(symbol_of(declaration), ' ', std::ranges::find(units_, &declaration.getASTContext()) - units_.begin());
}

const clang::FunctionDecl* Program::definition_of(const clang::FunctionDecl& function) {
  const clang::FunctionDecl* definition = nullptr;
  if (function.hasBody(definition)) return definition;
  const auto found = exported_.empty() ? exported_.end() : exported_.find(symbol_of(function));
  return found != exported_.end() ? dyn_cast<clang::FunctionDecl>(found->second) : nullptr;
}

ir::FunctionId Program::add_function(std::string name) {
  module.functions.push_back({std::move(name)});
  return static_cast<ir::FunctionId>(module.functions.size() - 1);
}

ir::FunctionId Program::function_for(const clang::FunctionDecl& function, const VirtualBases& of_base) {
  const clang::FunctionDecl* definition = definition_of(function);
  if (definition == nullptr) definition = function.getCanonicalDecl();
  const auto [entry, is_new] = functions_.try_emplace({definition, of_base});
  if (is_new) pending_.emplace_back(entry->first, entry->second = add_function(""));
  return entry->second;
}

uint32_t Program::place_in_image(const clang::FunctionDecl& kernel) {
  const auto found = kernel_places_.find(key_of(kernel));
  if (found == kernel_places_.end()) throw Unsupported(cat("the kernel '", full_name(kernel), "' has no definition"));
  return found->second;
}

ir::BufferId Program::add_buffer(ir::Buffer buffer) {
  module.buffers.push_back(std::move(buffer));
  return static_cast<ir::BufferId>(module.buffers.size() - 1);
}

ir::SiteId Program::add_site(ir::Site site) {
  module.sites.push_back(std::move(site));
  return static_cast<ir::SiteId>(module.sites.size() - 1);
}

void Program::lower_export() {
  const auto found = exported_.find(options.exported);
  const auto* declaration = found != exported_.end() ? dyn_cast<clang::FunctionDecl>(found->second) : nullptr;
  if (declaration == nullptr) {
    const auto is_mangled = [&](const auto& entry) { return entry.second->getNameAsString() == options.exported; };
    throw Error(cat("the linked sources define no device function '", options.exported,
                    "'\nhelp: ", std::ranges::any_of(exported_, is_mangled) ? "declare it as" : "it must be",
                    " extern \"C\" __device__, and not static"));
  }
  LoweredKernel entry = {.description = {options.exported, full_name(*declaration), {}, {}, {}},
                         .function = current_ = add_function(""),
                         .is_export = true};
  ir::Function function = FunctionLowering(*this, *declaration).lower_export(entry);
  module.functions[entry.function] = std::move(function);
  kernels.push_back(std::move(entry));
}

void Program::lower() {
  for (const clang::VarDecl* variable : variable_declarations_) {
    // A library's variable is there only if a kernel uses it.
    if (variable->getASTContext().getSourceManager().isInSystemHeader(variable->getLocation())) continue;
    const ir::Span span = sources.span_of(*variable, variable->getSourceRange());
    try {
      objects.at(buffer_for(*variable, span)).is_registered = true;
    } catch (const Unsupported& problem) {
      ir::fail({problem.message, span}, module.sources);
    }
  }

  for (const clang::FunctionDecl* declaration : kernel_declarations_) {
    LoweredKernel kernel = {{registered_symbol_of(*declaration), full_name(*declaration), {}, {}, {}},
                            current_ = add_function("")};
    if (const auto asked = asked_names_.find(declaration->getCanonicalDecl()); asked != asked_names_.end())
      kernel.description.name = asked->second;
    ir::Function function = FunctionLowering(*this, *declaration).lower_kernel(kernel);
    module.functions[kernel.function] = std::move(function);
    kernels.push_back(std::move(kernel));
  }
  if (!options.exported.empty()) lower_export();
  do {
    while (!pending_.empty()) {
      const auto [variant, id] = pending_.back();
      pending_.pop_back();
      current_ = id;
      for (const auto* note : variant.first->specific_attrs<clang::AnnotateAttr>()) {
        if (note->getAnnotation() == "lanewise_windows") note_use_of_windows();
      }
      ir::Function function = FunctionLowering(*this, *variant.first).lower(variant.second);
      module.functions[id] = std::move(function);
    }
    build_dispatchers();
  } while (!pending_.empty());
}

}  // namespace lanewise::frontend::cuda
