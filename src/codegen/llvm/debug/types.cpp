#include "codegen/llvm/debug/types.h"

#include "codegen/llvm/debug/cpp_types.h"
#include "support/overloaded.h"
#include "support/text.h"

namespace lanewise::cpu {

namespace dwarf = llvm::dwarf;

uint64_t shown_size(const Type& type) {
  if (const auto* scalar = std::get_if<Scalar>(&type)) return size_of(*scalar);
  if (const auto* array = std::get_if<ArrayType>(&type))
    return kShownWord * (array->ndim == 0 ? 1 : 3 + 2 * array->ndim);
  uint64_t bytes = 0;
  if (const auto* tuple = std::get_if<TupleType>(&type)) {
    for (const Type& item : tuple->items) bytes += llvm::alignTo(shown_size(item), kShownWord);
  }
  return std::max<uint64_t>(bytes, 1);
}

llvm::DIType* DebugTypes::of(const Type& type) {
  const std::string name = to_string(type);
  if (const auto found = known_.find(name); found != known_.end()) return found->second;
  llvm::DIType* described = std::visit(Overloaded{
                                           [&](NoneType) -> llvm::DIType* { return structure("NoneType", 1, {}); },
                                           [&](Scalar scalar) { return number(scalar); },
                                           [&](const ArrayType& shown) { return array(shown); },
                                           [&](const TupleType& shown) { return tuple(shown); },
                                       },
                                       static_cast<const Type::variant&>(type));
  return known_[name] = described;
}

llvm::DIType* DebugTypes::array_of(llvm::DIType* element, int64_t count, uint64_t bytes) {
  return dwarf_.createArrayType(8 * bytes, 0, element, dwarf_.getOrCreateArray({dwarf_.getOrCreateSubrange(0, count)}));
}

llvm::DICompositeType* DebugTypes::structure(const std::string& name, uint64_t bytes,
                                             const std::vector<Member>& members) {
  std::vector<llvm::Metadata*> fields;
  fields.reserve(members.size());
  for (const Member& member : members) {
    fields.push_back(dwarf_.createMemberType(file_, member.name, nullptr, 0, 0, 0, 8 * member.offset,
                                             llvm::DINode::FlagZero, member.type));
  }
  return dwarf_.createStructType(file_, name, nullptr, 0, 8 * bytes, 0, llvm::DINode::FlagZero, nullptr,
                                 dwarf_.getOrCreateArray(fields));
}

llvm::DIType* DebugTypes::number(Scalar scalar) {
  const std::string name(name_of(scalar));
  const uint64_t bytes = size_of(scalar);
  if (is_complex(scalar)) {
    llvm::DIType* part = of(part_of(scalar));
    return structure(name, bytes, {{"real", part, 0}, {"imag", part, bytes / 2}});
  }
  const unsigned encoding = scalar == Scalar::Bool ? dwarf::DW_ATE_boolean
                            : is_float(scalar)     ? dwarf::DW_ATE_float
                            : is_signed(scalar)    ? dwarf::DW_ATE_signed
                                                   : dwarf::DW_ATE_unsigned;
  return dwarf_.createBasicType(name, 8 * bytes, encoding);
}

llvm::DIType* DebugTypes::element(const DType& type) {
  if (type.record() == nullptr) return of(type.scalar());
  std::vector<Member> members;
  for (const Field& field : type.record()->fields) {
    llvm::DIType* described = element(field.type);
    uint64_t bytes = field.type.size();
    for (auto extent = field.shape.rbegin(); extent != field.shape.rend(); ++extent)
      described = array_of(described, *extent, bytes *= *extent);
    members.push_back({field.name, described, static_cast<uint64_t>(field.offset)});
  }
  return structure("record", type.size(), members);
}

// gdb cannot index by strides, so the extension does. The structure's parameter tells it the type of `a[i]`.
llvm::DIType* DebugTypes::array(const ArrayType& type) {
  const Type whole = type;
  if (const std::string* description = cpp_description(whole)) return cpp_type(dwarf_, file_, *description);
  llvm::DIType* item = element(type.element);
  if (type.ndim == 0) return dwarf_.createReferenceType(dwarf::DW_TAG_reference_type, item, 64);
  llvm::DIType* word = of(Scalar::Int64);
  llvm::DIType* words = of(TupleType{std::vector<Type>(type.ndim, Scalar::Int64), {}});
  const uint64_t axes = kShownWord * type.ndim;
  llvm::DICompositeType* described = structure("lanewise_array", shown_size(type),
                                               {{"data", pointer_to(item), 0},
                                                {"shape", words, kShownWord},
                                                {"strides", words, kShownWord + axes},
                                                {"size", word, kShownWord + 2 * axes},
                                                {"ndim", word, 2 * kShownWord + 2 * axes}});
  ArrayType row = {type.element, type.ndim - 1, type.order == Order::C ? Order::C : Order::Any,
                   type.element.alignment()};
  llvm::Metadata* parameter =
      dwarf_.createTemplateTypeParameter(nullptr, "Item", row.ndim == 0 ? item : of(row), false);
  dwarf_.replaceArrays(described, {}, dwarf_.getOrCreateArray(parameter));
  return dwarf_.createTypedef(described, to_string(ArrayType{type.element, type.ndim, type.order, row.unit}), nullptr,
                              0, file_);
}

llvm::DIType* DebugTypes::tuple(const TupleType& type) {
  std::vector<Member> members;
  uint64_t offset = 0;
  for (size_t k = 0; k < type.items.size(); ++k) {
    members.push_back({type.names.empty() ? cat('_', k) : type.names[k], of(type.items[k]), offset});
    offset += llvm::alignTo(shown_size(type.items[k]), kShownWord);
  }
  return dwarf_.createTypedef(structure("lanewise_tuple", shown_size(type), members), to_string(type), nullptr, 0,
                              file_);
}

}  // namespace lanewise::cpu
