// One function: its signature, declarations and statements.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "codegen/c/comments.h"
#include "codegen/c/declarations.h"
#include "codegen/c/expressions.h"
#include "codegen/c/printer.h"
#include "codegen/c/unit.h"
#include "codegen/c/unrolling.h"

namespace lanewise::c {

/// Holds a scope of the unit's names for as long as it lives.
class FunctionPrinter {
 public:
  FunctionPrinter(Unit& unit, ir::FunctionId id);
  FunctionPrinter(const FunctionPrinter&) = delete;
  FunctionPrinter& operator=(const FunctionPrinter&) = delete;
  ~FunctionPrinter() { unit_.names.close_scope(); }

  void print_prototype();
  void print_definition();

  /// Of the kernel.
  const Signature& launch_signature() const { return launch_; }

 private:
  // In signature.cpp.
  void add_kernel_parameters();
  void add_function_parameters();
  void add_buffer_parameter(ir::BufferId id, bool is_restricted);
  void add_offset_parameter(const Symbol& array);
  void add_launch_parameters();
  void add_shared_memory_parameters();
  std::string signature();

  // In function.cpp.
  void print(const ir::Block& block);
  void print_nested(const ir::Block& block);
  void guide_unrolling(const ir::Statement& loop);
  void print(const ir::Assign& assign);
  void print(const ir::Call& call);
  void print(const ir::If& branch);
  void print(const ir::While& loop);
  void print(const ir::For& loop);
  void print(const ir::Return& exit);
  /// Names a variable in the current scope, and returns the like of `int i`.
  std::string declare(ir::VariableId variable);
  void assign(ir::VariableId target, const Code& value);

  // In effects.cpp.
  void print(const ir::Perform& perform);
  void print_store(const ir::Perform& store);
  void print_output(const ir::Perform& output);
  void print_raise(const ir::Perform& raise);
  void leave_grid();

  // In printf.cpp.
  /// The format that prints `text`.
  static std::string as_format(std::string_view text);
  /// C's `printf`, whose operands are the words that ir/printf.h describes.
  void print_formatted(const ir::Perform& output);

  Unit& unit_;
  Writer& writer_;
  Comments comments_;
  const ir::FunctionId id_;
  const ir::Function& function_;
  Declarations declarations_;
  std::set<ir::VariableId> needless_;  ///< Temporaries whose "name" is the code that makes their value.
  std::map<const ir::Statement*, Unrolling> unrolling_;
  std::vector<Symbol> variables_, buffers_;
  Expressions expressions_;
  std::vector<std::string> parameters_;
  std::vector<std::string> prologue_;  ///< Lines that turn the kernel's parameters into what its body uses.
  Signature launch_;
  std::string grid_, fault_, scratch_;  ///< Their names here.
};

}  // namespace lanewise::c
