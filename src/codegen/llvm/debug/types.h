// Kernels' types in DWARF, and how a value of each lies in memory for the debugger.
#pragma once

#include <llvm/IR/DIBuilder.h>

#include <map>
#include <string>
#include <vector>

#include "lanewise/types.h"

namespace lanewise::cpu {

/// An array is shown as 8-byte words: `data`, its `shape`, its `strides` in bytes, `size` and `ndim`. One without axes,
/// as a record is, is a reference. The items of a tuple each start on a word.
uint64_t shown_size(const Type& type);
inline constexpr uint64_t kShownWord = 8;

class DebugTypes {
 public:
  struct Member {
    std::string name;
    llvm::DIType* type;
    uint64_t offset;
  };

  /// In CUDA C++, an array without axes stands for the object that it lies at. See `show_objects`.
  DebugTypes(llvm::DIBuilder& dwarf, llvm::DIFile* file) : dwarf_(dwarf), file_(file) {}

  llvm::DIType* of(const Type& type);
  llvm::DIType* pointer_to(llvm::DIType* type) { return dwarf_.createPointerType(type, 64); }
  llvm::DIType* array_of(llvm::DIType* element, int64_t count, uint64_t bytes);
  llvm::DICompositeType* structure(const std::string& name, uint64_t bytes, const std::vector<Member>& members);

 private:
  llvm::DIType* number(Scalar scalar);
  llvm::DIType* element(const DType& type);
  llvm::DIType* array(const ArrayType& type);
  llvm::DIType* tuple(const TupleType& type);

  llvm::DIBuilder& dwarf_;
  llvm::DIFile* file_;
  std::map<std::string, llvm::DIType*> known_;
};

}  // namespace lanewise::cpu
