// Writes the statements of one function, in the form of `passes/pointers/addressing.h`.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <string>

#include "frontend/cuda/program.h"
#include "frontend/cuda/types.h"
#include "passes/pointers/addressing.h"

namespace lanewise::frontend::cuda {

using passes::displace;

/// What an expression gives: the address of a glvalue or an aggregate, any other value itself, or nothing. It never
/// reads memory, so it stays the same while other statements run.
struct Value {
  ir::Expr expr = nullptr;
  const clang::Expr* written = nullptr;  ///< What reports call the access.
  /// The address is then its record's.
  const clang::FieldDecl* bit_field = nullptr;
  bool is_packed = false;     ///< The address may not be aligned for its type.
  ir::Expr stored = nullptr;  ///< What the assignment that gave this has left there.

  Value part(int64_t offset) const { return {displace(expr, offset), written, nullptr, is_packed}; }
};

class Emitter {
 protected:
  Emitter(Program& program, const clang::FunctionDecl& declaration)
      : program_(program), declaration_(declaration), context_(declaration.getASTContext()) {}

  using Fill = llvm::function_ref<void()>;

  ir::Span span_of(clang::SourceRange range) const { return program_.sources.span_of(declaration_, range); }
  Scalar scalar(clang::QualType type) const { return scalar_of(context_, type); }
  int64_t bytes(clang::QualType type) const { return bytes_of(context_, type); }

  void emit(decltype(ir::Statement::node) node) { block_->push_back({std::move(node), span_}); }
  /// What `fill` emits.
  ir::Block capture(Fill fill);
  void emit_if(const ir::Expr& condition, Fill then, Fill otherwise = nullptr);
  /// Calls `body(index)` for an int64 from 0 up to `count`.
  void repeat(const ir::Expr& count, llvm::function_ref<void(const ir::Expr&)> body);
  void raise(uint32_t code, std::string message);
  /// Whether what would be emitted next could run.
  bool is_reachable() const;

  ir::Expr add_variable(Scalar type) { return function_.read(function_.add_variable({"", type})); }
  void assign(const ir::Expr& variable, ir::Expr value) { emit(ir::Assign{variable->id, std::move(value)}); }
  /// A copy in a new variable.
  ir::Expr hold(ir::Expr value);
  /// `value` in a form that may be used twice.
  ir::Expr share(const ir::Expr& value) {
    return value->operands.empty() || passes::fixed_place(value) ? value : hold(value);
  }
  ir::Expr perform(ir::Op op, std::vector<ir::Expr> operands, std::optional<Scalar> result, ir::SiteId site = 0);

  /// The address of a new local object.
  ir::Expr add_object(clang::QualType type, std::string name = {}, int alignment = 1);
  /// A `mark` is one of `ir/access_marks.h`.
  ir::SiteId site_for(const Value& place, std::string_view mark = {});
  ir::Expr load(Scalar type, const Value& place, std::string_view mark = {});
  void store(const Value& place, const ir::Expr& value);
  /// These know bit fields and `volatile`.
  ir::Expr read(const Value& place, clang::QualType type);
  Value write(Value place, clang::QualType type, ir::Expr value);
  /// Lets what the lanes of a warp did to memory before be seen by all of them.
  void keep_in_step(const Value& place);
  void check_alignment(const Value& place, int alignment);
  void copy(Value to, Value from, clang::QualType type);
  void clear(const Value& place, clang::QualType type);
  ir::Expr zero(clang::QualType type) const;

  Program& program_;
  const clang::FunctionDecl& declaration_;
  clang::ASTContext& context_;
  ir::Function function_;
  ir::Block* block_ = &function_.body;
  ir::Span span_;

 private:
  /// Assigning a bit field reads the bits around it, which the checker must not take for an unassigned variable.
  void clear_bit_fields(const Value& place, clang::QualType type);
  /// Calls `visit(offset, type)` on words that cover a large object, in a loop.
  void for_each_word(clang::QualType type, bool is_packed, llvm::function_ref<void(const ir::Expr&, Scalar)> visit);
};

}  // namespace lanewise::frontend::cuda
