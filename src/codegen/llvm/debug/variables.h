// Python's variables, where a debugger can read and change them.
#pragma once

#include <span>

#include "codegen/llvm/context.h"
#include "codegen/llvm/debug/info.h"

namespace lanewise::cpu {

/// Keeps each variable whole, once for each lane, and describes it as the one of the lane in focus. Numbers are read
/// back from there, so that a change counts. The words of an array are only a copy.
class ShownVariables {
 public:
  ShownVariables(Context& context, DebugInfo& info) : context_(context), b_(context.builder), info_(info) {}

  /// Room for a value of `type` in each lane. Call it, and the next two, at the start of the function.
  llvm::AllocaInst* allocate(const Type& type);
  /// Makes `storage` follow the value that has these parts.
  void bind(llvm::AllocaInst* storage, const Type& type, std::span<const ir::Expr> parts);
  void declare(llvm::AllocaInst* storage, const Type& type, llvm::DILocalVariable* variable,
               llvm::DILocation* location);

  /// The address of lane 0's value.
  static Value* first_lane(Builder& b, llvm::AllocaInst* storage);

  /// Where that offset of a buffer lies, for each lane.
  Value* addresses_in(ir::BufferId id, const ir::Expr& offset, int unit);

  /// Null unless the variable is a number that is shown.
  Value* read(ir::VariableId id);
  void write(ir::VariableId id, Value* lanes);

 private:
  /// One number or word in every lane's value.
  struct Place {
    llvm::AllocaInst* storage;
    uint64_t offset, stride;

    Place operator+(uint64_t bytes) const { return {storage, offset + bytes, stride}; }
  };
  struct Copy {
    Place place;
    std::function<Value*()> compute;
  };

  /// These take their parts off the front of `parts`.
  void bind_value(Place place, const Type& type, std::span<const ir::Expr>& parts);
  void bind_array(Place place, const ArrayType& type, std::span<const ir::Expr>& parts);
  void bind_number(Place place, const ir::Expr& part);
  void bind_copy(Place place, const ir::Expr& value);
  /// Keeps `compute()` in `place`, which depends on the variables in `sources`.
  void bind_copy(Place place, std::span<const ir::Expr> sources, std::function<Value*()> compute);
  Value* first_elements(const ArrayType& type, const ir::Expr& buffer, const ir::Expr& offset);
  Value* address_of(Place place);
  void put(Place place, Value* lanes);

  Context& context_;
  Builder& b_;
  DebugInfo& info_;
  std::map<ir::VariableId, Place> numbers_;
  std::multimap<ir::VariableId, Copy> copies_;
};

}  // namespace lanewise::cpu
