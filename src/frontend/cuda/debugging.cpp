// What a function's build for the debugger adds: a mark before each statement, and one for each named object.
#include <clang/AST/ASTLambda.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/JSON.h>

#include "frontend/cuda/function.h"

namespace lanewise::frontend::cuda {

using namespace ir;

namespace {

namespace json = llvm::json;

/// Behind more pointers than this, a structure has only its name.
constexpr int kMostIndirections = 3;

/// Describes as `codegen/llvm/debug/cpp_types.h` reads.
class TypeDescriber {
 public:
  explicit TypeDescriber(const clang::ASTContext& context) : context_(context) {}

  json::Value describe(clang::QualType written, int indirections = 0) {
    const clang::QualType type = written.getCanonicalType().getUnqualifiedType();
    if (type->isPointerType() || type->isReferenceType())
      return json::Object{{"pointee", describe(type->getPointeeType(), indirections + 1)}};
    if (const clang::ArrayType* array = context_.getAsArrayType(type)) {
      const auto* sized = llvm::dyn_cast<clang::ConstantArrayType>(array);
      return json::Object{{"element", describe(array->getElementType(), indirections)},
                          {"count", sized != nullptr ? sized->getSExtSize() : 0}};
    }
    if (type->isIncompleteType() || type->isFunctionType()) return nullptr;
    json::Object described{{"name", json::fixUTF8(type.getAsString(context_.getPrintingPolicy()))},
                           {"bytes", context_.getTypeSizeInChars(type).getQuantity()}};
    if (const clang::RecordDecl* record = type->getAsRecordDecl()) {
      if (const auto outer = std::ranges::find(open_, record); outer != open_.end())
        return json::Object{{"outer", outer - open_.begin()}};
      json::Array members;
      open_.push_back(record);
      if (indirections < kMostIndirections) add_members(*record, 0, indirections, members);
      open_.pop_back();
      described["members"] = std::move(members);
      return described;
    }
    described["kind"] = type->isBooleanType()                      ? "bool"
                        : type->isRealFloatingType()               ? "float"
                        : type->isCharType()                       ? "character"
                        : type->isSignedIntegerOrEnumerationType() ? "signed"
                                                                   : "unsigned";
    if (const auto* enumeration = type->getAs<clang::EnumType>()) {
      json::Array values;
      for (const clang::EnumConstantDecl* each : enumeration->getDecl()->enumerators()) {
        values.push_back(json::Object{{"name", each->getNameAsString()},
                                      {"value", each->getInitVal().extOrTrunc(64).getSExtValue()}});
      }
      described["values"] = std::move(values);
      described["scoped"] = enumeration->getDecl()->isScoped() ? 1 : 0;
    }
    return described;
  }

 private:
  void add_members(const clang::RecordDecl& record, int64_t start_bits, int indirections, json::Array& members) {
    if (const auto* derived = llvm::dyn_cast<clang::CXXRecordDecl>(&record); derived && derived->getNumVBases() == 0) {
      for (const clang::CXXBaseSpecifier& base : derived->bases()) {
        add_members(*base.getType()->getAsRecordDecl(), start_bits + 8 * offset_of_base(*derived, base), indirections,
                    members);
      }
    }
    for (const clang::FieldDecl* field : record.fields()) {
      members.push_back(json::Object{{"name", field->getNameAsString()},
                                     {"offset", start_bits + static_cast<int64_t>(context_.getFieldOffset(field))},
                                     {"width", field->isBitField() ? field->getBitWidthValue(context_) : 0},
                                     {"type", describe(field->getType(), indirections)}});
    }
  }

  const clang::ASTContext& context_;
  std::vector<const clang::RecordDecl*> open_;  ///< Those whose members are being described, outermost first.
};

}  // namespace

bool FunctionLowering::is_debugged() const {
  return program_.module.options.debuggable && function_.span.line != 0 &&
         !context_.getSourceManager().isInSystemHeader(declaration_.getLocation());
}

void FunctionLowering::mark_line() {
  if (is_debugged() && span_.line != 0 && is_reachable()) emit(Perform{Op::Line});
}

void FunctionLowering::show(const std::string& name, clang::QualType type, const Expr& address, bool is_parameter) {
  if (!is_debugged() || name.empty() || !is_reachable()) return;
  std::string description;
  llvm::raw_string_ostream(description) << TypeDescriber(context_).describe(type.getNonReferenceType());
  perform(Op::Show, {buffer(passes::kMemory), address, boolean(is_parameter)}, std::nullopt,
          program_.add_site({span_, name, {description}}));
}

void FunctionLowering::show_parameters() {
  if (!is_debugged()) return;
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&declaration_);
  if (method != nullptr && clang::isLambdaCallOperator(method)) {
    for (const clang::LambdaCapture& capture : method->getParent()->captures()) {
      const auto found = capture.capturesVariable() ? captures_.find(capture.getCapturedVar()) : captures_.end();
      if (found == captures_.end()) continue;
      const clang::QualType type = found->second->getType();
      const Value field = member({this_}, *found->second);
      show(found->first->getNameAsString(), type, type->isReferenceType() ? load(Scalar::Int64, field) : field.expr);
    }
  } else if (this_) {
    const Expr copy = add_object(method->getThisType(), "this");
    store({copy}, this_);
    show("this", method->getThisType(), copy, true);
  }
  for (const clang::ParmVarDecl* parameter : declaration_.parameters())
    show(parameter->getNameAsString(), parameter->getType(), locals_.at(parameter), true);
}

}  // namespace lanewise::frontend::cuda
