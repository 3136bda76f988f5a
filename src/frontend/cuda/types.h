// C++ types as the IR's scalars.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>

#include <cstdint>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "lanewise/types.h"
#include "passes/pointers/addressing.h"

namespace lanewise::frontend::cuda {

/// Ends the lowering of a function. It becomes an error if a kernel can reach that function.
struct Unsupported : std::exception {
  explicit Unsupported(std::string problem) : message(std::move(problem)) {}
  static Unsupported feature(const std::string& name) { return Unsupported(name + " is not supported in device code"); }
  const char* what() const noexcept override { return message.c_str(); }

  std::string message;
};

inline bool is_wide(clang::QualType type) {
  return type->isSpecificBuiltinType(clang::BuiltinType::Int128) ||
         type->isSpecificBuiltinType(clang::BuiltinType::UInt128);
}

/// Whether a value of it is built in memory, and passed by its address.
inline bool is_aggregate(clang::QualType type) {
  return type->isRecordType() || type->isArrayType() || type->isMemberFunctionPointerType() || is_wide(type);
}

/// Of any other type. A pointer or a reference is an int64.
Scalar scalar_of(const clang::ASTContext& context, clang::QualType type);
using passes::unsigned_of_size;

int64_t bytes_of(const clang::ASTContext& context, clang::QualType type);
int alignment_of(const clang::ASTContext& context, clang::QualType type);
int64_t offset_of(const clang::FieldDecl& field);
int64_t offset_of_base(const clang::CXXRecordDecl& derived, const clang::CXXBaseSpecifier& base);

/// One of the numbers that an object is made of. Unions and bit fields may be made of plain words.
struct Leaf {
  int64_t offset;
  Scalar type;
  clang::QualType declared = {};  ///< Null for a plain word.
  std::string path = {};          ///< Such as ".a[2]".
};

std::vector<Leaf> leaves_of(const clang::ASTContext& context, clang::QualType type);

/// The type of all its leaves if they agree and leave no gaps, else bytes.
Scalar element_of(const clang::ASTContext& context, clang::QualType type);

}  // namespace lanewise::frontend::cuda
