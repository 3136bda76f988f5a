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

json::Value describe_type(const clang::ASTContext& context, clang::QualType type, int indirections);

void describe_members(const clang::ASTContext& context, const clang::RecordDecl& record, int64_t start_bits,
                      int indirections, json::Array& members) {
  if (const auto* derived = llvm::dyn_cast<clang::CXXRecordDecl>(&record); derived && derived->getNumVBases() == 0) {
    for (const clang::CXXBaseSpecifier& base : derived->bases()) {
      describe_members(context, *base.getType()->getAsRecordDecl(), start_bits + 8 * offset_of_base(*derived, base),
                       indirections, members);
    }
  }
  for (const clang::FieldDecl* field : record.fields()) {
    members.push_back(json::Object{{"name", field->getNameAsString()},
                                   {"offset", start_bits + static_cast<int64_t>(context.getFieldOffset(field))},
                                   {"width", field->isBitField() ? field->getBitWidthValue(context) : 0},
                                   {"type", describe_type(context, field->getType(), indirections)}});
  }
}

/// As `codegen/llvm/debug/cpp_types.h` reads it.
json::Value describe_type(const clang::ASTContext& context, clang::QualType written, int indirections) {
  const clang::QualType type = written.getCanonicalType().getUnqualifiedType();
  if (type->isPointerType() || type->isReferenceType())
    return json::Object{{"pointee", describe_type(context, type->getPointeeType(), indirections + 1)}};
  if (const clang::ArrayType* array = context.getAsArrayType(type)) {
    const auto* sized = llvm::dyn_cast<clang::ConstantArrayType>(array);
    return json::Object{{"element", describe_type(context, array->getElementType(), indirections)},
                        {"count", sized != nullptr ? sized->getSExtSize() : 0}};
  }
  if (type->isIncompleteType() || type->isFunctionType()) return nullptr;
  json::Object described{{"name", json::fixUTF8(type.getAsString(context.getPrintingPolicy()))},
                         {"bytes", context.getTypeSizeInChars(type).getQuantity()}};
  if (const clang::RecordDecl* record = type->getAsRecordDecl()) {
    json::Array members;
    if (indirections < kMostIndirections) describe_members(context, *record, 0, indirections, members);
    described["members"] = std::move(members);
  } else {
    described["kind"] = type->isBooleanType()                      ? "bool"
                        : type->isRealFloatingType()               ? "float"
                        : type->isCharType()                       ? "character"
                        : type->isSignedIntegerOrEnumerationType() ? "signed"
                                                                   : "unsigned";
  }
  return described;
}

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
  llvm::raw_string_ostream(description) << describe_type(context_, type.getNonReferenceType(), 0);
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
