// Lowers one function from Clang's syntax tree.
//
// As a compiler does with no optimisation, it keeps every object in memory and gives every step a variable. The passes
// of `passes/pointers/` undo that once the calls are inlined.
#pragma once

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "frontend/cuda/wide_integers.h"

namespace lanewise::frontend::cuda {

class FunctionLowering : WideIntegers {
 public:
  FunctionLowering(Program& program, const clang::FunctionDecl& declaration) : WideIntegers(program, declaration) {}

  /// What is not supported makes the whole body a `Raise` of `kUnsupported`.
  ir::Function lower(const VirtualBases& of_base);
  ir::Function lower_kernel(LoweredKernel& kernel);
  /// A device function, as the kernel of `ir/exports.h`.
  ir::Function lower_export(LoweredKernel& entry);

 private:
  /// An object that must be destroyed when its scope is left.
  struct Cleanup {
    ir::Expr address;
    clang::QualType type;
    ir::Expr exists = nullptr;  ///< A flag, if only some paths construct it.
    bool ends_with_expression = false;
    VirtualBases of_base = {};
  };

  /// Where a `break`, `continue` or `goto` leads: out of one of the open loops of the IR, or round it.
  struct Target {
    size_t loop;
    size_t cleanups;        ///< How many stay.
    Fill before = nullptr;  ///< What the end of an iteration does, such as `++i`.
  };

  /// A jump that must leave other loops first. It sets its flag, which is tested after each of them.
  struct Passing {
    ir::Expr flag;
    size_t loop;
    bool continues;
  };

  struct Loop {
    std::vector<Passing> passing = {};
    bool goes_round = false;
  };

  /// A block that holds labels. A `goto` runs it again, passing over all that comes before its label.
  struct LabelledBlock {
    const clang::CompoundStmt* block;
    size_t loop, cleanups;
  };

  // function.cpp
  ir::Function finish(Fill body);
  void add_parameters();
  void add_kernel_parameter(const clang::ParmVarDecl& parameter, LoweredKernel& kernel);
  /// Gives the address of the parameter's object.
  ir::Expr receive(const std::string& name, clang::QualType type, ir::Span span, LoweredKernel& kernel);
  void lower_body();
  void initialize_members(const clang::CXXConstructorDecl& constructor);
  void destroy_members_later(const clang::CXXRecordDecl& record);
  // These four are about the object that a constructor or destructor works on.
  const clang::CXXRecordDecl& own_class() const { return *llvm::cast<clang::CXXMethodDecl>(declaration_).getParent(); }
  int64_t offset_of_own(const clang::CXXRecordDecl& base, bool is_virtual) const;
  /// What a constructor or destructor of `part` must be told. See `Program::function_for`.
  VirtualBases virtual_bases_for(const clang::CXXRecordDecl& part, clang::CXXConstructionKind kind) const;
  void set_class_tags(const clang::CXXRecordDecl& part, int64_t offset);
  void invoke_lambda(const clang::CXXMethodDecl& invoker);
  void destroy(const ir::Expr& address, clang::QualType type, const VirtualBases& of_base = {});
  void destroy_later(const ir::Expr& address, clang::QualType type, bool ends_with_expression);
  /// Emits all but the first `kept`, and forgets none.
  void run_cleanups(size_t kept);
  void in_scope(Fill body);
  void in_full_expression(Fill body);

  // statements.cpp
  void lower(const clang::Stmt* statement);
  void declare(const clang::Decl& declaration);
  bool is_built_as_result(const clang::VarDecl* variable) const;
  void lower_return(const clang::ReturnStmt& statement);
  ir::Expr test(const clang::Stmt* declaration, const clang::Expr* condition);
  void lower_if(const clang::IfStmt& branch);
  void lower_loop(const clang::Stmt* declaration, const clang::Expr* condition, Fill body, const clang::Stmt* text,
                  const clang::Expr* step);
  void lower_do(const clang::DoStmt& loop);
  void lower_switch(const clang::SwitchStmt& statement);
  ir::Expr matches(const ir::Expr& value, const clang::SwitchStmt& statement, const clang::SwitchCase& label);
  bool lower_plain_switch(const ir::Expr& value, const clang::SwitchStmt& statement);

  // jumps.cpp
  /// A loop of the IR that `body` leaves by jumps. Unless it `repeats`, the end of `body` leaves it too.
  void in_loop(bool repeats, Fill body);
  void jump(const Target& target, bool continues);
  void lower_block(const clang::CompoundStmt& block);
  void lower_goto(const clang::GotoStmt& statement);
  void lower_label(const clang::Stmt& label, const clang::Stmt* labelled);
  /// The labels in `statement` at which it may be entered from outside.
  const std::vector<const clang::Stmt*>& entries_of(const clang::Stmt* statement);
  ir::Expr number_of(const clang::Stmt& label);
  ir::Expr seeking();
  ir::Expr seeks_in(const clang::Stmt* statement);
  /// Runs `fill` unless a label is being sought, which may be so if `may_seek`.
  void unless_seeking(bool may_seek, Fill fill);
  void lower_or_pass(const clang::Stmt* statement, bool may_seek);

  // expressions.cpp
  /// An aggregate prvalue is built at `destination`, or else in a temporary.
  Value evaluate(const clang::Expr* expression, const Value& destination = {});
  Value dispatch(const clang::Expr& expression, const Value& destination);
  ir::Expr value_of(const clang::Expr* expression) { return evaluate(expression).expr; }
  /// The scalar that a glvalue holds.
  ir::Expr read_of(const clang::Expr* expression);
  ir::Expr constant_of(const clang::Expr& expression);
  Value variable(const clang::ValueDecl& declaration, const clang::Expr& written);
  Value member(const Value& record, const clang::FieldDecl& field);
  Value member_access(const clang::MemberExpr& access);
  Value this_pointer();
  Value choose(const clang::AbstractConditionalOperator& choice, llvm::function_ref<Value(const clang::Expr*)> arm);
  void conditionally(const ir::Expr& condition, Fill then, Fill otherwise);
  Value statement_expression(const clang::StmtExpr& expression, const Value& destination);

  // operators.cpp
  Value cast(const clang::CastExpr& conversion, const Value& destination);
  int64_t offset_along(const clang::CastExpr& conversion, clang::QualType derived);
  Value unary(const clang::UnaryOperator& operation);
  Value binary(const clang::BinaryOperator& operation, const Value& destination);
  Value compound_assignment(const clang::CompoundAssignOperator& operation);
  ir::Expr arithmetic(clang::BinaryOperatorKind kind, const ir::Expr& a, clang::QualType a_type, const ir::Expr& b,
                      clang::QualType b_type);
  ir::Expr divide(bool wants_remainder, const ir::Expr& dividend, const ir::Expr& divisor);
  Value subscript(const clang::ArraySubscriptExpr& node);
  ir::Expr step(const ir::Expr& pointer, clang::QualType pointee, const ir::Expr& count) const;
  Value compare_three_ways(const clang::BinaryOperator& operation, const Value& destination);

  // wide_operators.cpp
  std::optional<Value> wide_operation(const clang::Expr& expression, const Value& destination);
  Words words_of(const clang::Expr* expression);
  /// Converts `value` to `type`.
  Value deliver(const Words& value, bool is_signed, clang::QualType type, const Value& destination);

  // initialization.cpp
  void initialize(const Value& place, clang::QualType type, const clang::Expr* value);
  void initialize_from_list(const Value& place, clang::QualType type, llvm::ArrayRef<clang::Expr*> values,
                            const clang::Expr* filler, const clang::FieldDecl* union_field);
  void initialize_array(const Value& place, clang::QualType element, const ir::Expr& count,
                        llvm::ArrayRef<clang::Expr*> values, const clang::Expr* filler);
  void initialize_from_text(const Value& place, clang::QualType type, const clang::StringLiteral& text);
  void construct(const Value& place, clang::QualType type, const clang::CXXConstructExpr& construction);
  void for_each_element(const Value& place, clang::QualType element, const ir::Expr& count,
                        llvm::function_ref<void(const Value&, const ir::Expr&)> visit);
  Value materialize(const clang::MaterializeTemporaryExpr& temporary);
  /// Handles the expressions that only build an aggregate.
  bool build(const clang::Expr& expression, const Value& destination);
  Value allocate(const clang::CXXNewExpr& expression);
  void deallocate(const clang::CXXDeleteExpr& expression);

  // calls.cpp
  Value call(const clang::CallExpr& expression, const Value& destination);
  Value call_member(const clang::CallExpr& expression, const clang::CXXMethodDecl& method, const Value& destination);
  Value call_member_pointer(const clang::CallExpr& expression, const clang::BinaryOperator& access,
                            const Value& destination);
  void add_arguments(const clang::FunctionProtoType& type, llvm::ArrayRef<const clang::Expr*> given,
                     std::vector<ir::Expr>& arguments);
  Value emit_call(ir::FunctionId callee, clang::QualType result, std::vector<ir::Expr> arguments,
                  const Value& destination = {});
  ir::FunctionId callee_for(const clang::FunctionDecl& function, const VirtualBases& of_base = {});
  void launch(const clang::CUDAKernelCallExpr& expression);

  // builtins.cpp
  std::optional<Value> call_builtin(const clang::CallExpr& expression, const clang::FunctionDecl& callee);
  Value call_operation(const clang::CallExpr& expression);
  Value move_bytes(const clang::CallExpr& expression, llvm::StringRef name);
  Value print(const clang::CallExpr& expression);
  void add_text(const ir::Expr& address, const ir::Expr& most, std::vector<ir::Expr>& words);
  const clang::DeclContext* builtins_namespace() const;
  /// The function of the device library that stands for one that has no body.
  const clang::FunctionDecl* stand_in_for(const clang::FunctionDecl& function, llvm::ArrayRef<clang::QualType> types);

  // debugging.cpp
  bool is_debugged() const;
  void mark_line();
  /// From here on, the debugger knows the object at `address` by `name`.
  void show(const std::string& name, clang::QualType type, const ir::Expr& address, bool is_parameter = false);
  void show_parameters();

  // assembly.cpp

  class Assembly;  // NOLINT(cppcoreguidelines-virtual-class-destructor): it is final.
  void lower_assembly(const clang::GCCAsmStmt& statement);

  /// The addresses of local objects, and of what local references name.
  std::map<const clang::ValueDecl*, ir::Expr> locals_;
  std::map<const clang::OpaqueValueExpr*, Value> opaque_values_;
  llvm::DenseMap<const clang::ValueDecl*, clang::FieldDecl*> captures_;
  clang::FieldDecl* captured_this_ = nullptr;
  VirtualBases of_base_, virtual_bases_;
  ir::Expr this_, result_address_, array_index_;
  /// The object that a list initializes, and what `this` then means in a member's default.
  ir::Expr listed_object_, default_this_;
  std::vector<ir::Expr> forwarded_;  ///< The parameters that the user declared, as they came.
  std::vector<ir::Expr> cleared_flags_;

  std::set<const clang::VarDecl*> shown_statics_;

  std::vector<Cleanup> cleanups_;
  int conditions_ = 0;  ///< How many conditional operands are being evaluated.

  std::vector<Loop> loops_;
  std::vector<Target> breaks_, continues_;
  std::vector<LabelledBlock> labelled_blocks_;
  std::map<const clang::Stmt*, std::vector<const clang::Stmt*>> entries_;
  std::map<const clang::Stmt*, int> label_numbers_;
  std::map<const clang::Stmt*, size_t> cleanups_at_labels_;
  ir::Expr seeking_;  ///< The number of the label to which control is passing, else 0.
};

}  // namespace lanewise::frontend::cuda
