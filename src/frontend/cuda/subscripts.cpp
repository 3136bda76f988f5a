// Subscripts. Those of a declared array keep its extents, so that the checker can test each axis.
#include <clang/AST/ASTContext.h>

#include "frontend/cuda/function.h"

namespace lanewise::frontend::cuda {

using namespace ir;

namespace {

/// The array that is subscripted, if its type has a size that programs keep to. A last member `data[1]` has none.
const clang::Expr* declared_array(const clang::ASTContext& context, const clang::ArraySubscriptExpr& subscript) {
  const auto* decay = llvm::dyn_cast<clang::ImplicitCastExpr>(subscript.getLHS());
  if (decay == nullptr || decay->getCastKind() != clang::CK_ArrayToPointerDecay) return nullptr;
  const clang::Expr* array = decay->getSubExpr()->IgnoreParens();
  const clang::ConstantArrayType* type = context.getAsConstantArrayType(array->getType());
  return type != nullptr && type->getZExtSize() > (llvm::isa<clang::MemberExpr>(array) ? 1 : 0) ? array : nullptr;
}

}  // namespace

Value FunctionLowering::subscript(const clang::ArraySubscriptExpr& node) {
  if (is_wide(node.getIdx()->getType())) throw Unsupported::feature("an '__int128' as an index");
  if (!node.getBase()->getType()->isPointerType()) throw Unsupported::feature("a vector type of the compiler's");
  const clang::Expr* array = span_of(node.getSourceRange()).line != 0 ? declared_array(context_, node) : nullptr;
  if (array == nullptr || bytes(node.getType()) == 0) {
    const Value first = evaluate(node.getLHS()), second = evaluate(node.getRHS());
    const bool is_usual = node.getBase() == node.getLHS();
    return {step((is_usual ? first : second).expr, node.getType(), (is_usual ? second : first).expr), &node, nullptr,
            first.is_packed || second.is_packed};
  }

  std::vector<const clang::ArraySubscriptExpr*> axes = {&node};
  while (const auto* outer = llvm::dyn_cast<clang::ArraySubscriptExpr>(array)) {
    const clang::Expr* larger = declared_array(context_, *outer);
    if (larger == nullptr) break;
    axes.insert(axes.begin(), outer);
    array = larger;
  }
  const Value whole = evaluate(array);
  const int64_t unit = bytes(node.getType());
  std::vector<Expr> operands = {int64(0)};
  for (int64_t outer_bytes = bytes(array->getType()); const clang::ArraySubscriptExpr* axis : axes) {
    const int64_t stride = bytes(axis->getType());
    // An unsigned index does not count from the end.
    operands.insert(operands.end(), {convert(value_of(axis->getIdx()), Scalar::UInt64),
                                     int64(std::exchange(outer_bytes, stride) / stride), int64(stride / unit)});
  }
  Value place = {nullptr, &node, nullptr, whole.is_packed};
  place.expr = step(whole.expr, node.getType(), passes::fold_element(element(std::move(operands), site_for(place))));
  return place;
}

}  // namespace lanewise::frontend::cuda
