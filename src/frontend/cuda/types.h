// C++ types as the IR's scalars.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>

#include <cstdint>
#include <exception>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "lanewise/types.h"
#include "support/sizes.h"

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

int64_t bytes_of(const clang::ASTContext& context, clang::QualType type);
int alignment_of(const clang::ASTContext& context, clang::QualType type);
int64_t offset_of(const clang::FieldDecl& field);

/// How far each virtual base lies from the start of an object, which depends on what that is a part of. Classes are
/// told by their names, since they may be another unit's.
using VirtualBases = std::map<std::string, int64_t>;
/// Those of an object that is no other's base.
VirtualBases virtual_bases_of(const clang::CXXRecordDecl& record);

/// For a `derived` that lies at `offset` in an object with these `virtual_bases`.
int64_t offset_of_base(const clang::CXXRecordDecl& derived, const clang::CXXBaseSpecifier& base, int64_t offset = 0,
                       const VirtualBases& virtual_bases = {});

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
