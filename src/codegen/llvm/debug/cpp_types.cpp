#include "codegen/llvm/debug/cpp_types.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/JSON.h>

#include <vector>

namespace lanewise::cpu {
namespace {

class CppTypeReader {
 public:
  CppTypeReader(llvm::DIBuilder& dwarf, llvm::DIFile* file) : dwarf_(dwarf), file_(file) {}

  /// Null for void.
  llvm::DIType* read(const llvm::json::Value* description) {
    const llvm::json::Object* type = description != nullptr ? description->getAsObject() : nullptr;
    if (type == nullptr) return nullptr;
    if (const llvm::json::Value* pointee = type->get("pointee")) return dwarf_.createPointerType(read(pointee), 64);
    if (type->get("element") != nullptr) {
      llvm::DIType* element = read_object(type->get("element"));
      const int64_t count = number(*type, "count");
      return dwarf_.createArrayType(count * element->getSizeInBits(), 0, element,
                                    dwarf_.getOrCreateArray({dwarf_.getOrCreateSubrange(0, count)}));
    }
    if (const std::optional<int64_t> depth = type->getInteger("outer"))
      return static_cast<size_t>(*depth) < open_.size() ? open_[*depth] : nullptr;
    const uint64_t bits = 8 * number(*type, "bytes");
    if (const llvm::json::Array* members = type->getArray("members")) {
      open_.push_back(dwarf_.createReplaceableCompositeType(llvm::dwarf::DW_TAG_structure_type, text(*type, "name"),
                                                            file_, nullptr, 0, 0, bits, 0, llvm::DINode::FlagZero));
      const llvm::DINodeArray fields = dwarf_.getOrCreateArray(read_members(*members));
      llvm::DICompositeType* structure = open_.back();
      open_.pop_back();
      dwarf_.replaceArrays(structure, fields);
      return llvm::MDNode::replaceWithPermanent(llvm::TempDICompositeType(structure));
    }
    using namespace llvm::dwarf;
    llvm::DIType* basic = dwarf_.createBasicType(
        text(*type, "name"), bits,
        llvm::StringSwitch<unsigned>(text(*type, "kind"))
            .Case("bool", DW_ATE_boolean)
            .Case("float", DW_ATE_float)
            .Case("character", text(*type, "name").starts_with("unsigned") ? DW_ATE_unsigned_char : DW_ATE_signed_char)
            .Case("signed", DW_ATE_signed)
            .Default(DW_ATE_unsigned));
    const llvm::json::Array* values = type->getArray("values");
    if (values == nullptr) return basic;
    std::vector<llvm::Metadata*> names;
    for (const llvm::json::Value& each : *values) {
      if (const llvm::json::Object* value = each.getAsObject())
        names.push_back(
            dwarf_.createEnumerator(text(*value, "name"), number(*value, "value"), text(*type, "kind") != "signed"));
    }
    return dwarf_.createEnumerationType(file_, text(*type, "name"), nullptr, 0, bits, 0, dwarf_.getOrCreateArray(names),
                                        basic, 0, "", number(*type, "scoped") != 0);
  }

  llvm::DIType* read_object(const llvm::json::Value* description) {
    llvm::DIType* type = read(description);
    return type != nullptr ? type : dwarf_.createBasicType("char", 8, llvm::dwarf::DW_ATE_signed_char);
  }

 private:
  static int64_t number(const llvm::json::Object& type, llvm::StringRef key) {
    return type.getInteger(key).value_or(0);
  }
  static llvm::StringRef text(const llvm::json::Object& type, llvm::StringRef key) {
    return type.getString(key).value_or("");
  }

  std::vector<llvm::Metadata*> read_members(const llvm::json::Array& members) {
    std::vector<llvm::Metadata*> fields;
    for (const llvm::json::Value& each : members) {
      const llvm::json::Object* member = each.getAsObject();
      if (member == nullptr) continue;
      const int64_t offset = number(*member, "offset"), width = number(*member, "width");
      llvm::DIType* type = read_object(member->get("type"));
      const llvm::StringRef name = text(*member, "name");
      fields.push_back(
          width > 0 ? dwarf_.createBitFieldMemberType(file_, name, nullptr, 0, width, offset, offset / 8 * 8,
                                                      llvm::DINode::FlagZero, type)
                    : dwarf_.createMemberType(file_, name, nullptr, 0, 0, 0, offset, llvm::DINode::FlagZero, type));
    }
    return fields;
  }

  llvm::DIBuilder& dwarf_;
  llvm::DIFile* file_;
  std::vector<llvm::DICompositeType*> open_;  ///< Those whose members are being read, outermost first.
};

}  // namespace

const std::string* cpp_description(const Type& type) {
  const auto* array = std::get_if<ArrayType>(&type);
  const Record* record = array != nullptr && array->ndim == 0 ? array->element.record() : nullptr;
  if (record == nullptr || record->fields.size() != 1 || array->element.size() != 1) return nullptr;
  const std::string& name = record->fields.front().name;
  return name.starts_with("{\"") || name == "null" ? &name : nullptr;
}

llvm::DIType* cpp_type(llvm::DIBuilder& dwarf, llvm::DIFile* file, const std::string& description) {
  llvm::Expected<llvm::json::Value> parsed = llvm::json::parse(description);
  if (!parsed) llvm::consumeError(parsed.takeError());
  return CppTypeReader(dwarf, file).read_object(parsed ? &*parsed : nullptr);
}

}  // namespace lanewise::cpu
