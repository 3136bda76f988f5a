// Objects with static storage, and their first contents.
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/RecordLayout.h>

#include "frontend/cuda/program.h"
#include "frontend/cuda/types.h"
#include "support/text.h"

namespace lanewise::frontend::cuda {

using llvm::dyn_cast;

namespace {

/// Lays a value that Clang has evaluated out as bytes.
class ConstantWriter {
 public:
  ConstantWriter(Program& program, const clang::ASTContext& context) : program_(program), context_(context) {}

  std::string bytes;
  std::vector<ir::StaticObject::Relocation> relocations;

  void write(clang::QualType type, const clang::APValue& value, int64_t offset) {
    switch (value.getKind()) {
      case clang::APValue::None:
      case clang::APValue::Indeterminate: return;
      case clang::APValue::Int: return write_bits(value.getInt(), 8 * offset, 8 * bytes_of(context_, type));
      case clang::APValue::Float: return write_float(type, value.getFloat(), offset);
      case clang::APValue::LValue: return write_pointer(value, offset);
      case clang::APValue::MemberPointer: return write_member_pointer(type, value, offset);
      case clang::APValue::Array: return write_array(type, value, offset);
      case clang::APValue::Struct:
        return write_record(*type->getAsCXXRecordDecl(), value, offset, *type->getAsCXXRecordDecl(), offset);
      case clang::APValue::Union:
        if (value.getUnionField() != nullptr) write_field(*value.getUnionField(), value.getUnionValue(), offset);
        return;
      default: throw Unsupported::feature(cat("a constant of type '", type.getAsString(), '\''));
    }
  }

 private:
  void write_bits(const llvm::APInt& bits, int64_t first, int64_t count) {
    for (int64_t bit = 0; bit < std::min<int64_t>(count, bits.getBitWidth()); ++bit) {
      if (!bits[bit]) continue;
      const auto byte = static_cast<size_t>((first + bit) / 8);
      if (bytes.size() <= byte) bytes.resize(byte + 1);
      bytes[byte] = static_cast<char>(bytes[byte] | 1 << (first + bit) % 8);
    }
  }

  void write_word(int64_t word, int64_t offset) { write_bits(llvm::APInt(64, word), 8 * offset, 64); }

  void write_float(clang::QualType type, llvm::APFloat value, int64_t offset) {
    bool is_inexact = false;
    if (scalar_of(context_, type) == Scalar::Float64)
      value.convert(llvm::APFloat::IEEEdouble(), llvm::APFloat::rmNearestTiesToEven, &is_inexact);
    write_bits(value.bitcastToAPInt(), 8 * offset, 64);
  }

  void write_pointer(const clang::APValue& value, int64_t offset) {
    const clang::APValue::LValueBase base = value.getLValueBase();
    const auto* declaration = base.dyn_cast<const clang::ValueDecl*>();
    if (const auto* function = llvm::dyn_cast_or_null<clang::FunctionDecl>(declaration))
      return write_word(program_.address_of(*function), offset);
    write_word(value.getLValueOffset().getQuantity(), offset);
    if (!base) return;
    const auto* expression = base.dyn_cast<const clang::Expr*>();
    if (const auto* variable = llvm::dyn_cast_or_null<clang::VarDecl>(declaration);
        variable && !variable->hasAttr<clang::CUDASharedAttr>()) {
      relocations.push_back({offset, program_.buffer_for(*variable, {})});
    } else if (const auto* text = llvm::dyn_cast_or_null<clang::StringLiteral>(expression)) {
      relocations.push_back({offset, program_.buffer_for_text(*text)});
    } else if (const auto* temporary = llvm::dyn_cast_or_null<clang::MaterializeTemporaryExpr>(expression)) {
      relocations.push_back({offset, program_.buffer_for_constant(temporary, context_, temporary->getType(),
                                                                  *temporary->getOrCreateValue(true))});
    } else {
      throw Unsupported::feature("this address in a constant");
    }
  }

  void write_member_pointer(clang::QualType type, const clang::APValue& value, int64_t offset) {
    const clang::ValueDecl* member = value.getMemberPointerDecl();
    const int64_t adjustment = member != nullptr ? context_.getMemberPointerPathAdjustment(value).getQuantity() : 0;
    if (type->isMemberDataPointerType())
      return write_word(member != nullptr ? static_cast<int64_t>(context_.getFieldOffset(member) / 8) + adjustment : -1,
                        offset);
    if (member != nullptr) write_word(program_.address_of(*llvm::cast<clang::FunctionDecl>(member)), offset);
    write_word(adjustment, offset + 8);
  }

  void write_array(clang::QualType type, const clang::APValue& value, int64_t offset) {
    const clang::QualType element = context_.getAsArrayType(type)->getElementType();
    const int64_t step = bytes_of(context_, element);
    const unsigned given = value.getArrayInitializedElts();
    for (unsigned index = 0; index < value.getArraySize(); ++index) {
      const size_t before = bytes.size() + relocations.size();
      write(element, index < given ? value.getArrayInitializedElt(index) : value.getArrayFiller(),
            offset + index * step);
      if (index >= given && bytes.size() + relocations.size() == before) return;
    }
  }

  void write_field(const clang::FieldDecl& field, const clang::APValue& value, int64_t offset) {
    if (!field.isBitField()) return write(field.getType(), value, offset + offset_of(field));
    if (value.isInt())
      write_bits(value.getInt(), 8 * offset + static_cast<int64_t>(context_.getFieldOffset(&field)),
                 field.getBitWidthValue(context_));
  }

  void write_record(const clang::CXXRecordDecl& record, const clang::APValue& value, int64_t offset,
                    const clang::CXXRecordDecl& whole, int64_t start) {
    if (!value.isStruct()) return;
    if (context_.getASTRecordLayout(&record).hasOwnVFPtr())
      write_word(program_.class_tag(whole, {}, offset - start), offset);
    unsigned index = 0;
    for (const clang::CXXBaseSpecifier& base : record.bases())
      write_record(*base.getType()->getAsCXXRecordDecl(), value.getStructBase(index++),
                   offset + offset_of_base(record, base), whole, start);
    for (const clang::FieldDecl* field : record.fields())
      write_field(*field, value.getStructField(field->getFieldIndex()), offset);
  }

  Program& program_;
  const clang::ASTContext& context_;
};

ir::StaticObject::Kind kind_of(const clang::VarDecl& variable) {
  using Kind = ir::StaticObject::Kind;
  const auto is_managed = [](const clang::AnnotateAttr* note) { return note->getAnnotation() == "lanewise_managed"; };
  if (llvm::any_of(variable.specific_attrs<clang::AnnotateAttr>(), is_managed)) return Kind::Managed;
  const auto* constant = variable.getAttr<clang::CUDAConstantAttr>();
  return constant != nullptr && !constant->isImplicit() ? Kind::Constant : Kind::Device;
}

bool does_nothing(const clang::Expr* initializer) {
  const auto* construction = dyn_cast<clang::CXXConstructExpr>(initializer);
  if (construction == nullptr || construction->getNumArgs() > 0) return false;
  if (construction->getConstructor()->isTrivial()) return true;
  const auto* constructor =
      llvm::cast_or_null<clang::CXXConstructorDecl>(construction->getConstructor()->getDefinition());
  return constructor != nullptr && constructor->hasTrivialBody() && !constructor->getParent()->isDynamicClass() &&
         llvm::all_of(constructor->inits(), [](const auto* part) { return does_nothing(part->getInit()); });
}

/// Whether it has no initializer, or only a constructor that does nothing.
bool starts_as_zero(const clang::VarDecl& variable) { return !variable.hasInit() || does_nothing(variable.getInit()); }

}  // namespace

ir::BufferId Program::add_object(const clang::ASTContext& context, clang::QualType type, ir::StaticObject object,
                                 bool is_constant) {
  const Scalar element = element_of(context, type);
  object.bytes = std::max<int64_t>(bytes_of(context, type), size_of(element));
  object.alignment = std::max(object.alignment, alignment_of(context, type));
  const ir::BufferId id = add_buffer({.name = object.name,
                                      .space = is_constant ? Space::Constant : Space::Global,
                                      .element = element,
                                      .bytes = is_constant ? object.bytes : 0,
                                      .alignment = std::max(object.alignment, size_of(element))});
  objects[id] = {std::move(object)};
  return id;
}

void Program::initialize(ir::BufferId id, const clang::ASTContext& context, clang::QualType type,
                         const clang::APValue& value) {
  ConstantWriter writer(*this, context);
  writer.write(type, value, 0);
  ir::Buffer& buffer = module.buffers[id];
  if (!writer.relocations.empty()) buffer.space = Space::Global;
  if (buffer.space == Space::Constant) (buffer.contents = writer.bytes).resize(buffer.bytes);
  objects[id].object.contents = std::move(writer.bytes);
  objects[id].object.relocations = std::move(writer.relocations);
}

ir::BufferId Program::buffer_for(const clang::VarDecl& variable, ir::Span span) {
  const clang::VarDecl* definition = variable.getDefinition();
  if (definition == nullptr) variable.getAnyInitializer(definition);
  const bool is_shared = variable.hasAttr<clang::CUDASharedAttr>();
  const bool is_dynamic = is_shared && definition == nullptr;
  const std::string key = is_dynamic                   ? ""
                          : variable.hasLocalStorage() ? cat(reinterpret_cast<uintptr_t>(&variable))
                                                       : key_of(variable);
  if (const auto found = named_buffers_.find(key); found != named_buffers_.end()) return found->second;
  if (definition == nullptr && exported_.contains(key)) definition = dyn_cast<clang::VarDecl>(exported_[key]);
  if (definition == nullptr && !is_dynamic)
    throw Unsupported(
        cat("the variable '", full_name(variable),
            "' has no definition in this file's device code; if another file has it, compile both with -rdc=true"));

  const clang::VarDecl& defined = is_dynamic ? variable : *definition;
  const clang::ASTContext& context = defined.getASTContext();
  const clang::QualType type = defined.getType();
  const auto alignment = static_cast<int>(context.getDeclAlign(&defined).getQuantity());
  if (is_shared) {
    const Scalar element = element_of(context, type);
    return named_buffers_[key] =
               add_buffer({.name = defined.getNameAsString(),
                           .space = Space::Shared,
                           .element = element,
                           .bytes = is_dynamic ? 0 : std::max<int64_t>(bytes_of(context, type), size_of(element)),
                           .alignment = is_dynamic ? 1024 : std::max(alignment, 16),
                           .is_dynamic = is_dynamic,
                           .span = span});
  }
  const clang::APValue* value = starts_as_zero(defined) ? nullptr : defined.evaluateValue();
  if (value == nullptr && !starts_as_zero(defined))
    throw Unsupported(cat("the device variable '", full_name(variable), "' needs an initializer that is a constant"));
  const bool is_constant = value != nullptr &&
                           (type->isReferenceType() || clang::QualType(type).isConstantStorage(context, true, false)) &&
                           !context.getBaseElementType(type).isVolatileQualified();
  const std::string symbol =
      defined.hasLocalStorage() ? cat(".constant.", objects.size()) : registered_symbol_of(defined);
  const ir::BufferId id = named_buffers_[key] =
      add_object(context, type,
                 {.symbol = symbol,
                  .name = defined.isLocalVarDecl() ? defined.getNameAsString() : full_name(defined),
                  .kind = kind_of(defined),
                  .alignment = alignment},
                 is_constant);
  if (value != nullptr) initialize(id, context, type, *value);
  return id;
}

ir::BufferId Program::buffer_for_text(const clang::StringLiteral& text) {
  const std::string bytes = text.getBytes().str() + std::string(text.getCharByteWidth(), '\0');
  const auto [entry, is_new] = named_buffers_.try_emplace(cat('"', text.getCharByteWidth(), bytes));
  if (!is_new) return entry->second;
  const auto alignment = static_cast<int>(text.getCharByteWidth());
  entry->second = add_buffer({.name = "text",
                              .space = Space::Constant,
                              .element = unsigned_of_size(alignment),
                              .bytes = std::ssize(bytes),
                              .alignment = alignment,
                              .contents = bytes});
  objects[entry->second] = {
      {cat(".text.", entry->second), "text", ir::StaticObject::Kind::Constant, std::ssize(bytes), alignment, bytes}};
  return entry->second;
}

ir::BufferId Program::buffer_for_constant(const void* key, const clang::ASTContext& context, clang::QualType type,
                                          const clang::APValue& value) {
  if (const auto found = other_buffers_.find(key); found != other_buffers_.end()) return found->second;
  const ir::BufferId id = other_buffers_[key] = add_object(
      context, type,
      {.symbol = cat(".constant.", objects.size()), .name = "constant", .kind = ir::StaticObject::Kind::Constant},
      true);
  initialize(id, context, type, value);
  return id;
}

}  // namespace lanewise::frontend::cuda
