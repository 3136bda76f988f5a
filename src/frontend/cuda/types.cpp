#include "frontend/cuda/types.h"

#include <clang/AST/RecordLayout.h>

#include <algorithm>
#include <bit>

#include "frontend/cuda/sources.h"
#include "support/text.h"

namespace lanewise::frontend::cuda {
namespace {

class LeafFinder {
 public:
  explicit LeafFinder(const clang::ASTContext& context) : context_(context) {}

  std::vector<Leaf> leaves;

  void add(clang::QualType type, int64_t offset, const std::string& path) {
    if (const clang::ConstantArrayType* array = context_.getAsConstantArrayType(type)) {
      const int64_t step = bytes_of(context_, array->getElementType());
      for (int64_t index = 0; index < array->getSExtSize(); ++index)
        add(array->getElementType(), offset + index * step, cat(path, '[', index, ']'));
    } else if (const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl()) {
      add_record(*record->getDefinition(), offset, path);
      for (const clang::CXXBaseSpecifier& base : record->vbases())
        add_record(*base.getType()->getAsCXXRecordDecl(),
                   offset + offset_of_base(*record, base, 0, virtual_bases_of(*record)), path);
    } else if (bytes_of(context_, type) == 16 && !type->isVectorType() && !type->isAnyComplexType()) {
      add_words(offset, 16, 8, path);
    } else if (!type->isIncompleteArrayType()) {
      leaves.push_back({offset, scalar_of(context_, type), type, path});
    }
  }

 private:
  void add_words(int64_t offset, int64_t bytes, int64_t alignment, const std::string& path) {
    for (const int64_t end = offset + bytes; offset < end;) {
      const auto size = static_cast<int64_t>(std::bit_floor<uint64_t>(std::min<int64_t>({alignment, 8, end - offset})));
      leaves.push_back({offset, unsigned_of_size(size), {}, path});
      offset += size;
    }
  }

  /// Without its virtual bases.
  void add_record(const clang::CXXRecordDecl& record, int64_t offset, const std::string& path) {
    if (record.isEmpty()) return;
    const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(&record);
    const int64_t bytes = (record.getNumVBases() > 0 ? layout.getNonVirtualSize() : layout.getDataSize()).getQuantity();
    const auto has_bit_field = [](const clang::FieldDecl* field) { return field->isBitField(); };
    if (record.isUnion() && add_whole_member(record, offset, bytes, path)) return;
    if (record.isUnion() || std::any_of(record.field_begin(), record.field_end(), has_bit_field))
      return add_words(offset, bytes, layout.getAlignment().getQuantity(), path);
    if (layout.hasOwnVFPtr()) leaves.push_back({offset, Scalar::Int64, {}, path});
    for (const clang::CXXBaseSpecifier& base : record.bases()) {
      if (!base.isVirtual())
        add_record(*base.getType()->getAsCXXRecordDecl(), offset_of_base(record, base, offset), path);
    }
    for (const clang::FieldDecl* field : record.fields())
      add(field->getType(), offset + offset_of(*field),
          field->getName().empty() ? path : cat(path, '.', field->getName().str()));
  }

  /// A member of a union stands for it if it keeps every bit.
  bool add_whole_member(const clang::CXXRecordDecl& record, int64_t offset, int64_t bytes, const std::string& path) {
    for (const clang::FieldDecl* field : record.fields()) {
      if (field->isBitField() || bytes_of(context_, field->getType()) != bytes) continue;
      LeafFinder member(context_);
      member.add(field->getType(), offset, cat(path, '.', field->getName().str()));
      int64_t covered = 0;
      for (const Leaf& leaf : member.leaves) covered += leaf.type == Scalar::Bool ? 0 : size_of(leaf.type);
      if (covered != bytes) continue;
      leaves.insert(leaves.end(), member.leaves.begin(), member.leaves.end());
      return true;
    }
    return false;
  }

  const clang::ASTContext& context_;
};

}  // namespace

Scalar scalar_of(const clang::ASTContext& context, clang::QualType type) {
  if (type->isPointerType() || type->isReferenceType() || type->isNullPtrType() || type->isMemberDataPointerType())
    return Scalar::Int64;
  if (const auto* enumeration = type->getAs<clang::EnumType>())
    return scalar_of(context, enumeration->getDecl()->getIntegerType());
  if (type->isBooleanType()) return Scalar::Bool;
  if (type->isFloat16Type() || type->isHalfType()) return Scalar::Float16;
  if (type->isSpecificBuiltinType(clang::BuiltinType::Float)) return Scalar::Float32;
  // As nvcc does, this computes a long double as a double.
  if (type->isSpecificBuiltinType(clang::BuiltinType::Double) ||
      type->isSpecificBuiltinType(clang::BuiltinType::LongDouble))
    return Scalar::Float64;
  if (!type->isIntegerType() || type->isBitIntType() || bytes_of(context, type) > 8)
    throw Unsupported::feature(cat("the type '", type.getUnqualifiedType().getAsString(), '\''));
  const int64_t bytes = bytes_of(context, type);
  if (type->isUnsignedIntegerType()) return unsigned_of_size(bytes);
  return bytes == 1 ? Scalar::Int8 : bytes == 2 ? Scalar::Int16 : bytes == 4 ? Scalar::Int32 : Scalar::Int64;
}

int64_t bytes_of(const clang::ASTContext& context, clang::QualType type) {
  if (type->isVoidType() || type->isFunctionType()) return 1;
  if (type->isReferenceType()) return 8;
  if (type->isVariableArrayType()) throw Unsupported::feature("an array whose length is not a constant");
  return type->isIncompleteType() ? 0 : context.getTypeSizeInChars(type).getQuantity();
}

int alignment_of(const clang::ASTContext& context, clang::QualType type) {
  if (type->isReferenceType()) return 8;
  if (type->isFunctionType() || context.getBaseElementType(type)->isIncompleteType()) return 1;
  return static_cast<int>(context.getTypeAlignInChars(type).getQuantity());
}

int64_t offset_of(const clang::FieldDecl& field) {
  return static_cast<int64_t>(field.getASTContext().getFieldOffset(&field) / 8);
}

VirtualBases virtual_bases_of(const clang::CXXRecordDecl& record) {
  VirtualBases offsets;
  for (const clang::CXXBaseSpecifier& base : record.vbases()) {
    const clang::CXXRecordDecl* named = base.getType()->getAsCXXRecordDecl();
    offsets[full_name(*named)] =
        record.getASTContext().getASTRecordLayout(&record).getVBaseClassOffset(named).getQuantity();
  }
  return offsets;
}

int64_t offset_of_base(const clang::CXXRecordDecl& derived, const clang::CXXBaseSpecifier& base, int64_t offset,
                       const VirtualBases& virtual_bases) {
  const clang::CXXRecordDecl* named = base.getType()->getAsCXXRecordDecl();
  if (base.isVirtual()) return virtual_bases.at(full_name(*named));
  return offset + derived.getASTContext().getASTRecordLayout(&derived).getBaseClassOffset(named).getQuantity();
}

std::vector<Leaf> leaves_of(const clang::ASTContext& context, clang::QualType type) {
  LeafFinder finder(context);
  finder.add(type, 0, "");
  return std::move(finder.leaves);
}

Scalar element_of(const clang::ASTContext& context, clang::QualType type) {
  type = context.getBaseElementType(type);
  if (type->isIncompleteType() || type->isFunctionType()) return Scalar::UInt8;
  if (type->isMemberFunctionPointerType() || is_wide(type)) return Scalar::UInt64;
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record == nullptr) {
    const bool is_word =
        type->isReferenceType() || (type->isScalarType() && !type->isAnyComplexType() && bytes_of(context, type) <= 8);
    return is_word && !type->isBFloat16Type() && !type->isBitIntType() ? scalar_of(context, type) : Scalar::UInt8;
  }
  std::vector<Scalar> parts;
  record = record->getDefinition();
  for (const clang::CXXBaseSpecifier& base : record->bases()) {
    if (!base.getType()->getAsCXXRecordDecl()->isEmpty()) parts.push_back(element_of(context, base.getType()));
  }
  for (const clang::FieldDecl* field : record->fields()) parts.push_back(element_of(context, field->getType()));
  const bool agree = !parts.empty() && std::ranges::count(parts, parts.front()) == std::ssize(parts);
  return agree && alignment_of(context, type) >= size_of(parts.front()) ? parts.front() : Scalar::UInt8;
}

}  // namespace lanewise::frontend::cuda
