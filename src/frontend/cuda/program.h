// The device code of a program while it is lowered: all its functions and objects, in one module of which each kernel
// later takes its part.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/Mangle.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "frontend/cuda/kernels.h"
#include "frontend/cuda/lower.h"
#include "frontend/cuda/sources.h"
#include "frontend/cuda/types.h"

namespace lanewise::frontend::cuda {

/// A function takes, in order: the address for its result if that `is_aggregate`, `this` if it has one, and its
/// parameters. An aggregate comes as the address of a copy, which the caller destroys.
struct Signature {
  std::vector<Scalar> parameters;
  std::vector<Scalar> results;
  size_t this_index = 0;
};

Signature signature_of(const clang::ASTContext& context, const clang::FunctionProtoType& type, bool has_this);

/// What an `operator delete` takes.
std::vector<ir::Expr> arguments_to_delete(const clang::FunctionDecl& deallocator, const ir::Expr& memory,
                                          const ir::Expr& bytes, int alignment);

class Program : public Lowered {
 public:
  Program(std::span<clang::ASTContext* const> units, const LoweringOptions& options);

  const LoweringOptions& options;
  Sources sources;

  /// Lowers every kernel, and all that it needs.
  void lower();
  /// Of the function that is being lowered.
  void note_use_of_windows() { window_users.insert(current_); }

  /// Null if no unit has one.
  const clang::FunctionDecl* definition_of(const clang::FunctionDecl& function);
  /// Its body is lowered later. A constructor or destructor that works on a base is told where that one's virtual
  /// bases are, if it has any, and leaves them to its caller.
  ir::FunctionId function_for(const clang::FunctionDecl& function, const VirtualBases& of_base = {});
  uint32_t place_in_image(const clang::FunctionDecl& kernel);
  ir::BufferId add_buffer(ir::Buffer buffer);
  ir::SiteId add_site(ir::Site site);
  /// The same in every unit and every program.
  std::string symbol_of(const clang::NamedDecl& declaration);
  /// In relocatable code, the symbol of a static kernel or variable also names its unit.
  std::string registered_symbol_of(const clang::NamedDecl& declaration);

  // objects.cpp: what has static storage.
  ir::BufferId buffer_for(const clang::VarDecl& variable, ir::Span span);
  ir::BufferId buffer_for_text(const clang::StringLiteral& text);
  ir::BufferId buffer_for_constant(const void* key, const clang::ASTContext& context, clang::QualType type,
                                   const clang::APValue& value);

  // dispatch.cpp: calls whose target is not known. Each goes to a function that compares and calls.
  int64_t address_of(const clang::FunctionDecl& function);
  /// What an object of the class `whole` keeps where a GPU has the pointer to the virtual functions of the base at
  /// `offset`.
  int64_t class_tag(const clang::CXXRecordDecl& whole, const VirtualBases& virtual_bases, int64_t offset);
  /// Takes the target's address after the other arguments.
  ir::FunctionId dispatcher_for(const clang::ASTContext& context, const clang::FunctionProtoType& type, bool has_this);
  /// That of a destructor returns the address of the whole object, or null if it `deletes` and the object's class has
  /// an `operator delete` of its own, which it then calls.
  ir::FunctionId dispatcher_for(const clang::CXXMethodDecl& method, bool deletes = false);
  /// Takes the address of an object, and gives that of this virtual base of it.
  ir::FunctionId finder_of(const clang::CXXRecordDecl& virtual_base);

 private:
  struct Dispatcher {
    ir::FunctionId id;
    Signature signature;
    const clang::CXXMethodDecl* method = nullptr;
    std::string virtual_base = {};
    bool deletes = false;
  };
  struct Dynamic {
    const clang::CXXRecordDecl* whole;
    VirtualBases virtual_bases;
    int64_t offset;
  };

  /// A variable with the annotation "lanewise_name:TEXT" that points to a kernel gives that kernel the name TEXT.
  void note_asked_name(const clang::VarDecl& variable);
  /// Refuses a second definition, as a linker does.
  void add_export(const clang::NamedDecl& definition, bool may_repeat);
  void lower_export();
  void collect(const clang::Decl& declaration);
  ir::FunctionId add_function(std::string name);
  std::string key_of(const clang::NamedDecl& declaration);
  ir::BufferId add_object(const clang::ASTContext& context, clang::QualType type, ir::StaticObject object,
                          bool is_constant);
  void initialize(ir::BufferId id, const clang::ASTContext& context, clang::QualType type, const clang::APValue& value);
  void build_dispatchers();
  ir::Block dispatch_virtually(const Dispatcher& dispatcher, ir::Function& function);

  std::span<clang::ASTContext* const> units_;
  ir::FunctionId current_ = 0;
  std::map<const clang::ASTContext*, std::unique_ptr<clang::MangleContext>> manglers_;
  std::vector<const clang::FunctionDecl*> kernel_declarations_;
  std::map<std::string, uint32_t> kernel_places_;
  std::map<const clang::Decl*, std::string> asked_names_;
  std::vector<const clang::VarDecl*> variable_declarations_;
  std::map<std::string, const clang::NamedDecl*> exported_;  ///< Only if there are several units, or an export.

  using Variant = std::pair<const clang::FunctionDecl*, VirtualBases>;
  std::map<Variant, ir::FunctionId> functions_;
  std::vector<std::pair<Variant, ir::FunctionId>> pending_;
  std::map<std::string, ir::BufferId> named_buffers_;
  std::map<const void*, ir::BufferId> other_buffers_;
  std::map<int64_t, const clang::FunctionDecl*> addressed_functions_;
  std::map<int64_t, Dynamic> dynamic_classes_;
  std::map<std::string, Dispatcher> dispatchers_;
};

}  // namespace lanewise::frontend::cuda
